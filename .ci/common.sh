# What the stages share. Each is for Debian, as root, and can be run alone.
set -euo pipefail
cd "$(dirname "$0")/.."
cache=${GAELM_CI_CACHE:-$HOME/.cache/gaelm-ci}
mkdir -p "$cache"

need_debian() {
  if ! dpkg --status "$@" >/dev/null 2>&1; then
    apt-get update -qq
    # At run level 1, no package starts its service.
    RUNLEVEL=1 DEBIAN_FRONTEND=noninteractive apt-get install -y -qq ${APT_OPTIONS:-} "$@" >/dev/null
  fi
}

uv() {
  if [ ! -x "$cache/uv/bin/uv" ]; then
    python3 -m venv "$cache/uv"
    "$cache/uv/bin/pip" -qq install uv
  fi
  UV_HTTP_TIMEOUT=180 "$cache/uv/bin/uv" "$@"
}

# Ray asks outside addresses who it is, and stops processes by name. So whatever may start it gets a network with
# only loopback, and a process table of its own, which ends with the command.
isolated() {
  need_debian iproute2
  unshare --net --pid --fork --kill-child --mount-proc bash -c 'ip link set lo up && "$@"; exit' isolated "$@"
}
