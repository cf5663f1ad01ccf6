"""How the interpreter is set for a process that draws."""

import ctypes
import gc
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Python's own 5 ms would let the worker hold up each of a frame's drawing calls that long.
_SWITCH_INTERVAL_S = 0.0005
# Unless these are set, glibc raises them until it keeps all that a PIN check or a long ink took.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def prepare_process(stop: Callable[[], None]) -> None:
    def on_signal(number: int, _: object) -> None:
        # A clean stop waits for the worker, which may be compiling. A second Ctrl-C does not.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        stop()

    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    _if_glibc("mallopt", _M_MMAP_THRESHOLD, 512 * 1024)
    _if_glibc("mallopt", _M_TRIM_THRESHOLD, 2048 * 1024)


def give_back_memory() -> None:
    """What was freed in the middle of the heap."""
    _if_glibc("malloc_trim", 0)


def _if_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


@contextmanager
def freeze_gc_after() -> Iterator[None]:
    """For libraries and models: the collector, which stops every thread, never walks them.

    Only for what happens once, since a cycle that exists at the end of it is never freed.
    """
    gc.disable()
    try:
        yield
    finally:
        if gc.isenabled():  # by compiling, whose garbage must not be kept
            gc.collect()
        gc.freeze()
        gc.enable()
