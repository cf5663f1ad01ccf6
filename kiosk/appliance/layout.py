"""Where an installed terminal keeps things. The files in systemd/ name the same places."""

from pathlib import Path

USER = "sigkiosk"
GROUPS = ("video", "render", "input", "dialout")

SERVICE = "sigkiosk.service"
TIMERS = ("sigkiosk-backup.timer", "sigkiosk-retention.timer")

PROGRAM = Path("/opt/sigkiosk")
DATA = Path("/var/lib/sigkiosk")
BACKUPS = Path("/mnt/sigkiosk-backup")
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


def is_installed_store(data: Path) -> bool:
    return data.resolve() == DATA.resolve() and (PROGRAM / "current").exists()
