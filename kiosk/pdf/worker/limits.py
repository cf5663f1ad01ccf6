"""The time and memory that a worker may take. Past them, the kernel ends it."""

import os
import resource
import signal
from contextlib import suppress
from pathlib import Path

from kiosk.host import keep_out_of_swap

_MEMORY_BYTES = 768 * 1024 * 1024
_REQUEST_S = 60
_PAGE_CPU_S = 10
_IDLE_S = 15 * 60
# The pen's ink must be drawn first.
_NICENESS = 5


def limit_this_process() -> None:
    for kind, limit in (
        (resource.RLIMIT_AS, _MEMORY_BYTES),
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_FSIZE, 0),
    ):
        with suppress(ValueError):  # It is lower already.
            resource.setrlimit(kind, (limit, limit))
    os.nice(_NICENESS)
    keep_out_of_swap()
    # When the board runs out of memory, the kernel ends this process and not the kiosk.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    for timer in (signal.SIGALRM, signal.SIGPROF):
        signal.signal(timer, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def start_waiting() -> None:
    signal.alarm(_IDLE_S)


def start_request() -> None:
    signal.alarm(_REQUEST_S)


def start_page() -> None:
    signal.setitimer(signal.ITIMER_PROF, _PAGE_CPU_S)


def end_page() -> None:
    signal.setitimer(signal.ITIMER_PROF, 0)
