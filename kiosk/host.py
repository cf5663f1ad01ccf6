"""The machine that the kiosk runs on: where an installed terminal keeps things, and on what disks.

The files in systemd/ name the same places. The installer uses this before any library is there,
so it imports none.
"""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from kiosk.errors import CannotRunError

USER = "sigkiosk"
GROUPS = ("video", "render", "input", "dialout", "audio")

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

HOW_TO_ALLOW_HUB = (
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


def require_access(data: Path) -> None:
    if is_installed_store(data) and data.exists() and not os.access(data, os.R_OK):
        raise CannotRunError(
            f"only the kiosk's own user can open {data}: run the command with sudo,"
            " or name another folder with --data"
        )


# An overlay root keeps its changes in memory.
_FORGETFUL = ("overlay", "tmpfs", "ramfs")


def is_lost_at_reboot(path: Path, table: Path = Path("/proc/self/mounts")) -> bool:
    if not table.exists():
        return False
    kinds = {}
    for line in table.read_text(errors="surrogateescape").splitlines():
        _, point, kind, *_ = line.split(" ")
        kinds[Path(re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), point))] = kind
    path = path.resolve()
    return next((kinds[one] for one in (path, *path.parents) if one in kinds), "") in _FORGETFUL


def on_same_disk(one: Path, other: Path) -> bool:
    """Two partitions of one card fail together, so they count as the same."""
    return _disk(one) == _disk(other)


def _disk(path: Path) -> object:
    device = path.stat().st_dev
    if os.name != "posix":
        return device
    block = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve()
    return block.parent if (block / "partition").exists() else block


_MCL_CURRENT, _MCL_FUTURE, _MCL_ONFAULT = 1, 2, 4


def keep_out_of_swap() -> None:
    """Keeps this process's keys and ink out of swap, which on a Pi is a file on the card.

    Root and our units may lift the limit on locked memory. Nobody else can open the store.
    """
    # Only an installed terminal calls this, and Windows has no `resource`.
    import ctypes
    import resource

    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (resource.RLIM_INFINITY,) * 2)
        ctypes.CDLL(None).mlockall(_MCL_CURRENT | _MCL_FUTURE | _MCL_ONFAULT)


def become_worker(niceness: int) -> None:
    """Sets up a process that reads someone else's files, so that it gives way to the kiosk."""
    import resource
    import signal

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.nice(niceness)
    keep_out_of_swap()
    # When the board runs out of memory, the kernel ends this process and not the kiosk.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    for timer in (signal.SIGALRM, signal.SIGPROF):
        signal.signal(timer, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


@cache
def version() -> str:
    """The installed release of sigkiosk."""
    # Deferred, since it is slow to load and few commands ask.
    from importlib import metadata

    return metadata.version("sigkiosk")
