"""How the interpreter is set for a process that draws."""

import ctypes
import gc
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Python's own 5 ms would let the worker hold up each of a frame's drawing calls that long.
_SWITCH_INTERVAL_S = 0.0005


def prepare_process(stop: Callable[[], None]) -> None:
    def on_signal(number: int, _: object) -> None:
        # A clean stop waits for the worker, which may be compiling. A second Ctrl-C does not.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        stop()

    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)


def give_back_memory() -> None:
    """glibc would keep for good what the longest signature ever took."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def loading_for_good() -> Iterator[None]:
    """For libraries and models: the collector, which stops every thread, never walks them.

    Only for what happens once, since a cycle that exists at the end of it is never freed.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
