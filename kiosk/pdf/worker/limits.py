"""The time and memory that a worker may take. Past them, the kernel ends it."""

import resource
import signal
from contextlib import suppress

from kiosk.host import become_worker

_MEMORY_BYTES = 768 * 1024 * 1024
_REQUEST_S = 60
_PAGE_CPU_S = 10
_IDLE_S = 15 * 60
# The pen's ink must be drawn first.
_NICENESS = 5


def limit_this_process() -> None:
    for kind, limit in (
        (resource.RLIMIT_AS, _MEMORY_BYTES),
        (resource.RLIMIT_FSIZE, 0),
    ):
        with suppress(ValueError):  # It is lower already.
            resource.setrlimit(kind, (limit, limit))
    become_worker(_NICENESS)


def start_waiting() -> None:
    signal.alarm(_IDLE_S)


def start_request() -> None:
    signal.alarm(_REQUEST_S)


def start_page() -> None:
    signal.setitimer(signal.ITIMER_PROF, _PAGE_CPU_S)


def end_page() -> None:
    signal.setitimer(signal.ITIMER_PROF, 0)
