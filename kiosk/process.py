"""Settings that hold for a whole process: signals, the allocator, the garbage collector, numba.

A program calls these as it starts. No import of ours changes any of them.
"""

import ctypes
import gc
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

# Python's own 5 ms would let the worker hold up each of a frame's drawing calls that long.
_SWITCH_INTERVAL_S = 0.0005
# Unless these are set, glibc raises them until it keeps all that a PIN check or a long ink took.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# About how many a verdict uses.
_KERNELS = 11
_MADV_DONTNEED = 4
# A read-only mapping of that library in which the loader has changed no page.
_CLEAN_LLVM = (
    rb"(?m)^(\w+)-(\w+) r-[x-]p .*/libllvmlite\.so\n(?:(?!Anonymous).*\n)*Anonymous: +0 kB"
)
_SCIPY_BLAS = "scipy.linalg.cython_blas"


def prepare_process(stop: Callable[[], None]) -> None:
    """Sets up a process that draws. SIGTERM and Ctrl-C then call `stop`."""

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
    """Returns to the system the memory that was freed in the middle of the heap."""
    _if_glibc("malloc_trim", 0)


def unload_compiler() -> None:
    """Lets go of the 60 MiB of LLVM's own code that loading the kernels has read in.

    They are unchanged pages of its file, so any that is needed again is simply read again.
    """
    maps = Path("/proc/self/smaps")
    for mapping in re.finditer(_CLEAN_LLVM, maps.read_bytes() if maps.exists() else b""):
        start, end = (int(address, 16) for address in mapping.groups())
        _if_glibc("madvise", ctypes.c_void_p(start), ctypes.c_size_t(end - start), _MADV_DONTNEED)


def _if_glibc(name: str, *arguments: object) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


class Compiling:
    """The compiling that a first start needs: how far it is, and a second process to share it."""

    def __init__(self) -> None:
        self._depth = self._finished = 0
        self._to_share: str | None = None
        self._other: subprocess.Popen[bytes] | None = None

    @property
    def percent(self) -> int | None:
        """Roughly, by kernels. None if nothing has had to be compiled."""
        return min(100 * self._finished // _KERNELS, 95) if self._depth or self._finished else None

    def begin(self) -> None:
        self._depth += 1
        if (module := self._to_share) and (os.cpu_count() or 1) > 1:
            self._to_share = None
            with suppress(OSError):  # This process then compiles it all.
                self._other = subprocess.Popen(
                    [sys.executable, "-Pc", f"import {module}; {module}.warm_up()"],
                    env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])},
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )

    def end(self) -> None:
        self._depth -= 1
        self._finished += not self._depth

    @contextmanager
    def alongside(self, module: str) -> Iterator[None]:
        """If the block has to compile, another core fills the cache with that module's kernels."""
        self._to_share = module
        try:
            yield
        finally:
            self._to_share = None
            if self._other:
                self._other.wait()


compiling = Compiling()


@cache
def prepare_numba() -> None:
    """Loads numba, so that it takes less time and memory. Call it before any model is used.

    numba loads its whole compiler before it reads a kernel from its cache, which costs a quarter
    of a command's time and 30 MiB. Here it loads that only when it has something to compile.
    It also imports SciPy's linear algebra only to see whether it is there, which costs 20 MiB more.
    A kernel that used `@` or `np.linalg` would need it, so none does.
    """
    # Deferred: most commands need no model.
    from numba.core import caching, event
    from numba.core.runtime import nrt

    class WhileCompiling(event.Listener):
        """Compiling leaves 40 MiB of cycles, so it overrules `freeze_gc_after`."""

        def on_start(self, event: event.Event) -> None:
            gc.enable()
            compiling.begin()

        def on_end(self, event: event.Event) -> None:
            compiling.end()

    def load_without_compiler(cache: Any, signature: object, context: object) -> object:
        nrt.rtsys.initialize(context)
        with cache._guard_against_spurious_io_errors():
            return cache._load_overload(signature, context)

    event.register("numba:compile", WhileCompiling())  # type: ignore[no-untyped-call]
    caching.Cache.load_overload = load_without_compiler  # type: ignore[method-assign]
    if _SCIPY_BLAS not in sys.modules:
        sys.modules[_SCIPY_BLAS] = None  # type: ignore[assignment]  # Python then refuses it.
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[_SCIPY_BLAS]


@contextmanager
def freeze_gc_after() -> Iterator[None]:
    """Turns the garbage collector off while libraries load, and then has it ignore them for ever.

    A collection stops every thread, for longer the more objects it walks. Use this only for what
    happens once, since a cycle that exists at the end of it is never freed.
    """
    gc.disable()
    try:
        yield
    finally:
        if gc.isenabled():  # by compiling, whose garbage must not be kept
            gc.collect()
        gc.freeze()
        gc.enable()
