# shellcheck shell=bash disable=SC2034,SC2206
# Paths and addresses that the sandbox's scripts share.
SANDBOX=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
. "$SANDBOX/../bin/cache.sh"
umask 022

STATE=$OPERATOR_CACHE/state     # Everything that belongs to one run. `up` empties it.
STORE=$OPERATOR_CACHE/store     # A containerd root with the stand-in images. Each node starts from a copy.
LAYOUT=$OPERATOR_CACHE/images   # An OCI layout through which images pass from buildah to containerd.
PLUGINS=$OPERATOR_CACHE/plugins

OPENSEARCH_VERSIONS=(2.19.1 3.5.0 ${EXTRA_OPENSEARCH:-}) # An extra one comes from Maven Central, and has no plugin.
NODE_IMAGE=docker.io/library/node:24-slim
PAUSE_IMAGE=docker.io/library/busybox:latest
GATEWAY=10.77.0.1 # The API server, DNS, and whatever a test serves to pods.
POD_NETWORK=10.77.0.0/16
SERVICE_NETWORK=10.78.0.0/16
PATH=$PATH:/usr/sbin:/sbin

# Reads text from the arguments' files and folders, relative to the project, and prints one digest of it all.
digest() { (cd "$PROJECT" && find "$@" -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum | cut -c1-16); }

# within SECONDS COMMAND...: repeats a command until it succeeds.
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || fail "Gave up after $1 s on: ${*:2}. The logs are in $STATE/log."
    sleep 0.3
  done
}
