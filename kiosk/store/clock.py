"""What the board can say about time. Everything else gets its clock passed in."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Reading:
    """`wall_ms` may be anything. `uptime_ms` never jumps, and is the same for all processes."""

    wall_ms: int
    uptime_ms: int
    boot: str
    synchronised: bool


Clock = Callable[[], Reading]


def system_clock() -> Reading:
    wall_ms = time.time_ns() // 1_000_000
    if sys.platform != "linux":
        return Reading(wall_ms, time.monotonic_ns() // 1_000_000, "", False)
    uptime_ms = time.clock_gettime_ns(time.CLOCK_BOOTTIME) // 1_000_000
    return Reading(wall_ms, uptime_ms, _boot_id(), _kernel_is_synchronised())


@cache
def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def _kernel_is_synchronised() -> bool:
    """With no modes set, adjtimex only reads. It gives TIME_ERROR (5) until NTP is in step."""
    import ctypes

    return bool(0 <= _adjtimex()(ctypes.create_string_buffer(512)) < 5)


@cache
def _adjtimex() -> Callable[[object], int]:
    import ctypes

    return ctypes.CDLL(None).adjtimex
