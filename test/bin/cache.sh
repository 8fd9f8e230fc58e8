# shellcheck shell=bash
# The folder for everything that is slow to get, and the conda-forge programs in it.
PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export OPERATOR_CACHE=${OPERATOR_CACHE:-/var/tmp/opensearch-job-operator-$UID}

fail() { echo "$*" >&2; exit 1; }
need() { command -v "$1" >/dev/null || fail "Missing prerequisite: $1 ($2)."; }
need_package() { need "$1" "on Debian or Ubuntu, run: sudo apt-get install $2"; }

mkdir -p "$OPERATOR_CACHE/programs"
# Programs are run from here, and anyone may create a folder in /var/tmp.
[ -O "$OPERATOR_CACHE" ] || fail "$OPERATOR_CACHE belongs to another user: set OPERATOR_CACHE to a folder of your own."

# program NAME prints the prefix that holds NAME, and installs it on first use.
# KUBERNETES_VERSION, such as 1.30, chooses what `kubernetes` stands for.
program() {
  local folder packages
  case $1 in
    node) folder=node-24 packages=(nodejs=24) ;;
    kubernetes) program "kubernetes-${KUBERNETES_VERSION:-1.34.3}"; return ;;
    kubernetes-1.[0-9][0-9] | kubernetes-1.[0-9][0-9].[0-9]*) folder=$1 packages=(kubernetes-{client,node,server}"=${1#kubernetes-}" etcd) ;;
    helm) program helm-4; return ;;
    helm-[34]) folder=$1 packages=("kubernetes-helm=${1#helm-}") ;;
    cosign) folder=cosign-3 packages=(cosign=3) ;;
    skopeo | syft) folder=$1 packages=("$1") ;;
    traefik) folder=traefik-3.7 packages=(traefik=3.7) ;;
    coredns) folder=coredns packages=(coredns) ;;
    jdk) folder=jdk-21 packages=(openjdk=21) ;; # OpenSearch 2.19 does not start on Java 25.
    opensearch-*) folder=$1 packages=(--no-deps "opensearch=${1#opensearch-}") ;;
    *) fail "Unknown program: $1" ;;
  esac
  local prefix=$OPERATOR_CACHE/programs/$folder
  if [ ! -f "$prefix/.installed" ]; then
    need micromamba "it installs ${packages[*]}; to get it, run: bash <(curl -L https://micro.mamba.pm/install.sh)"
    need_package flock util-linux
  fi
  [ -f "$prefix/.installed" ] || (
    flock 9
    [ ! -f "$prefix/.installed" ] || exit 0
    echo "Installing $folder from conda-forge"
    rm -rf "$prefix"
    micromamba create -qy -p "$prefix" --override-channels -c conda-forge "${packages[@]}" && touch "$prefix/.installed"
  ) >&2 9>"$prefix.lock" || exit 1
  echo "$prefix"
}

# unpacked NAME... prints a prefix whose usr/bin holds these programs, each from the distribution's package of its name
# unless an earlier package has brought it. To unpack a package needs no root, and starts no service.
unpacked() {
  local prefix=$OPERATOR_CACHE/programs/$1
  # After `||`, bash would ignore `set -e` in the subshell.
  if [ ! -f "$prefix/.installed" ]; then (
    set -e
    flock 9
    [ ! -f "$prefix/.installed" ] || exit 0
    echo "Unpacking $1"
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
    mkdir -p lists/partial
    # The system's package lists may be absent or old, and only root can update those.
    apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    rm -rf "$prefix"
    for name; do
      [ ! -x "$prefix/usr/bin/$name" ] || continue
      "${apt[@]}" download "$name"
      dpkg-deb --extract "$name"_*.deb "$prefix"
    done
    touch "$prefix/.installed"
  ) >&2 9>"$prefix.lock"; fi
  [ -f "$prefix/.installed" ] || fail "Could not unpack $1."
  echo "$prefix"
}
