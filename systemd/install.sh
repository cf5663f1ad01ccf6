#!/bin/sh
# Installs, upgrades or removes sigkiosk, from a bundle or from a checkout. Try --help.
set -eu
here=$(dirname "$(readlink -f "$0")")

if [ -f "$here/SHA256SUMS" ]; then
    (cd "$here" && sha256sum --check --quiet SHA256SUMS) || {
        echo "Error: the bundle is damaged, so nothing was changed. Copy it again." >&2
        exit 3
    }
    code=$(echo "$here"/wheels/sigkiosk-*.whl)
else
    code=$here/..
    case " $* " in
    *" --remove "* | *" --purge "* | *" --help "* | *" -h "*) ;;
    *)
        # A checkout has no wheels, so first make a bundle for this board alone.
        [ "$(id -u)" = 0 ] || { echo "Error: run this with sudo" >&2; exit 3; }
        # Not uname: 32-bit Raspberry Pi OS boots a 64-bit kernel on a Pi 4.
        [ "$(getconf LONG_BIT)" = 64 ] ||
            { echo "Error: this system is 32-bit: use the 64-bit Raspberry Pi OS Lite" >&2; exit 3; }
        work=$(mktemp -d -p /var/tmp)
        trap 'rm -rf "$work"' EXIT
        /usr/bin/python3 -c 'import ensurepip' 2>/dev/null ||
            { apt-get update && apt-get install --yes python3-venv; }
        /usr/bin/python3 -m venv "$work/tools"
        "$work/tools/bin/pip" install --quiet --constraint "$here/pins.txt" uv
        PYTHONPATH=$code "$work/tools/bin/python" -PBm kiosk.appliance.bundle "$work/bundle" \
            --machine "$(uname -m)" --python "$(py3versions -dv)"
        sh "$work/bundle/install.sh" "$@"
        exit
        ;;
    esac
fi
PYTHONPATH=$code exec /usr/bin/python3 -PBsm kiosk.appliance.installer "$here" "$@"
