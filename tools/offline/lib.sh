# shellcheck shell=bash
# Functions that the scripts of the offline path share.
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

apt_install() {
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# debian_mirror: the Debian archive that this machine uses.
debian_mirror() {
  local codename
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016 # apt-get expands $(REPO_URI).
  apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $codename" 'Component: main' | sed -n 1p
}

# debian_root SUITE TARGET [OPTIONS...]: a minimal Debian root file system without documentation.
debian_root() {
  command -v mmdebstrap >/dev/null || apt_install mmdebstrap
  mmdebstrap --quiet --variant=minbase --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' "${@:3}" "$1" "$2" "$(debian_mirror)"
}

# is_current IMAGE DIGEST: whether the image was built from the definition with that digest.
is_current() { [[ $(docker image inspect --format '{{index .Config.Labels "windlass.dev/definition"}}' "$1" 2>/dev/null) == "$2" ]]; }

umask 022
export DOCKER_BUILDKIT=0 # Debian's engine has no buildx.
