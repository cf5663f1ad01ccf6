"""What kind of disk a path is on, by Linux's own tables."""

import os
import re
from pathlib import Path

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
