"""Where an installed terminal keeps things. The files in systemd/ name the same places."""

from pathlib import Path

USER = "sigkiosk"
GROUPS = ("video", "render", "input", "dialout")

SERVICE = "sigkiosk.service"
KEY_SERVICE = "sigkiosk-key.socket"
TIMERS = ("sigkiosk-backup.timer", "sigkiosk-retention.timer")

PROGRAM = Path("/opt/sigkiosk")
DATA = Path("/var/lib/sigkiosk")
BACKUPS = Path("/mnt/sigkiosk-backup")
KEY_SOCKET = Path("/run/sigkiosk-key.socket")
KEY_STICK = Path("/dev/disk/by-label/SIGKEY")
TPM = Path("/dev/tpmrm0")
ENVIRONMENT = Path("/etc/sigkiosk/environment")
COMMAND = Path("/usr/local/bin/sigkiosk")
UNITS = Path("/etc/systemd/system")
UDEV_RULES = Path("/etc/udev/rules.d")

LET_HUB_IN = (
    "With `sudo systemctl edit sigkiosk`, give IPAddressAllow= the addresses of the hub and of the"
    " name server, keep the hub's certificate in /etc/sigkiosk for all to read, and restart it"
)

# In a release: compiled kernels and font lists, made at install time.
CACHE = "cache"

# SDL loads these by name. Without libOpenGL it reports no error, and the screen stays black.
DISPLAY_LIBRARIES = {
    "libdrm2": "libdrm.so.2",
    "libgbm1": "libgbm.so.1",
    "libegl1": "libEGL.so.1",
    "libgles2": "libGLESv2.so.2",
    "libopengl0": "libOpenGL.so.0",
}
SYSTEM_PACKAGES = (*DISPLAY_LIBRARIES, "libgl1-mesa-dri")
# It brings the libraries that systemd-creds loads, whose own names differ between releases.
TPM_PACKAGES = ("tpm2-tools",)


def is_terminal_folder(data: Path) -> bool:
    """True during the first install too, before any release is in use."""
    return data.resolve() == DATA.resolve()


def is_installed_store(data: Path) -> bool:
    return is_terminal_folder(data) and (PROGRAM / "current").exists()
