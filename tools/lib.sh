# shellcheck shell=bash disable=SC2034
# Settings and functions that every script here sources. Works with bash 3.2.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/tools/versions.sh"

# Tests run PostgreSQL as an unprivileged user, who cannot read root's home.
if [[ $EUID == 0 ]]; then
  cache=/var/cache/windlass
else
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/windlass
fi

# deploy/kind has a definition for each cluster name.
cluster=${WINDLASS_CLUSTER:-windlass}
cluster_context=kind-$cluster
cluster_kubeconfig=$cache/$cluster.kubeconfig
system_namespace=windlass-system

# One set of Go flags everywhere, so that one build cache serves images, tests and linters.
# The tag leaves out the parts of Google's storage client that only its gRPC transport needs.
export CGO_ENABLED=0 GOFLAGS='-buildvcs=false -trimpath -tags=disable_grpc_modules'
export PATH=$cache/bin:$PATH

say() { echo "==> $*" >&2; }
die() { echo "error: $*" >&2; exit 1; }

# need PROGRAM ADVICE
need() { command -v "$1" >/dev/null || die "$1 is missing: $2"; }

# checksum_of PATH...: a short digest of the contents of those files and folders.
checksum_of() {
  local file
  find "$@" -type f | LC_ALL=C sort | while read -r file; do cat "$file"; done | cksum | cut -d ' ' -f 1
}

# components: every component has a chart of its name.
components() {
  local values
  for values in "$root"/deploy/charts/*/values.yaml; do
    basename "$(dirname "$values")"
  done
}

# require_component NAME
require_component() {
  [[ -n $1 && -f $root/deploy/charts/$1/values.yaml ]] || die "set COMPONENT to one of: $(components | xargs)"
}

# module_of COMPONENT: the folder of its Go module.
module_of() {
  case $1 in
    webhooks) echo webhooks ;;
    explorer) echo operators/bitcoin-network/explorer ;;
    *) echo "operators/$1" ;;
  esac
}

# program_of COMPONENT: the name of its main program, Deployment and image.
program_of() { if [[ $1 == webhooks || $1 == explorer ]]; then echo "$1"; else echo "$1-operator"; fi; }

# modules: the folders of the workspace's modules.
modules() { sed -n 's|^[[:space:]]*\./||p' "$root/go.work"; }

engine_answers() { docker info >/dev/null 2>&1; }
have_image() { docker image inspect "$1" >/dev/null 2>&1; }

cluster_kubectl() { kubectl --kubeconfig "$cluster_kubeconfig" --context "$cluster_context" "$@"; }
cluster_nodes() { docker ps --all --filter "label=io.x-k8s.kind.cluster=$cluster" --format '{{.Names}}'; }
cluster_is_offline() { [[ $(docker inspect --format '{{.Config.Image}}' "$cluster-control-plane") == offline.local/* ]]; }

# choose_context: sets $context to the one named in $CONTEXT, or else to the kind cluster's. Never to the current one.
choose_context() {
  context=${CONTEXT:-$cluster_context}
  if [[ $context == "$cluster_context" ]]; then
    [[ -f $cluster_kubeconfig ]] || die "there is no kind cluster: run make up, or name a kubectl context in CONTEXT="
    export KUBECONFIG=$cluster_kubeconfig
  fi
}

# helm without its notice about the link to the shared chart.
helm() { { command helm "$@" 2>&1 >&3 | sed '/found symbolic link in path/d' >&2; } 3>&1; }

# build_image NAME ARGUMENTS...: docker build, silent unless it fails.
build_image() {
  local output
  output=$(docker build --quiet --tag "$@" 2>&1) || die "building $1 failed: $output"
}

# make_scratch: sets $scratch to a folder that is removed when the script ends.
make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}
