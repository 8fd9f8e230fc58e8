# shellcheck shell=bash
# Building images without a daemon, and handing them to containerd.
builder() { buildah --root "$OPERATOR_CACHE/buildah" --runroot "$OPERATOR_CACHE/buildah-run" --storage-driver overlay "$@"; }

# build_image NAME [buildah options] CONTEXT
build_image() {
  local log=$OPERATOR_CACHE/build-$BASHPID.log
  if ! builder bud --isolation chroot --pull-never -t "$@" >"$log" 2>&1; then
    tail -n 40 "$log" >&2
    fail "Could not build $1."
  fi
  rm "$log"
}

export_image() { builder push -q --disable-compression "$1" "oci:$LAYOUT:$1"; }

index_entry() {
  jq -ce --arg name "$1" '.manifests[] | select(.annotations."org.opencontainers.image.ref.name" == $name)
    | .annotations."io.containerd.image.name" = $name' "$LAYOUT/index.json"
}

blobs_of() {
  local manifest
  manifest=$(index_entry "$1" | jq -r .digest)
  { echo "$manifest"; jq -r '.config.digest, .layers[].digest' "$LAYOUT/blobs/${manifest/://}"; } | sed 's,:,/,; s,^,blobs/,' | sort -u
}

# import_image SOCKET NAME [BASE]: leaving out the layers of a base that containerd holds makes this take no time.
import_image() {
  local index
  index=$(mktemp -d)
  index_entry "$2" | jq '{ schemaVersion: 2, manifests: [.] }' >"$index/index.json"
  comm -23 <(blobs_of "$2") <([ -z "${3:-}" ] || blobs_of "$3") |
    tar -c -C "$index" index.json -C "$LAYOUT" oci-layout -T - |
    ctr -a "$1" -n k8s.io images import - >/dev/null
  rm -r "$index"
}
