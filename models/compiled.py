"""numba's `njit`, loaded without SciPy's linear algebra.

numba imports that only to see whether it is there, which costs a terminal 20 MiB and an eighth of
its start. A kernel that used `@` or `np.linalg` would load it after all, so none does.
"""

import gc
import sys
from importlib import import_module

from numba import njit
from numba.core import event

__all__ = ["njit"]

_BLAS = "scipy.linalg.cython_blas"


class _OnCompiling(event.Listener):
    """The first use after an install takes many seconds, and must not look like a hang."""

    has_told = False

    def on_start(self, event: event.Event) -> None:
        gc.enable()  # A kiosk loads with the collector off, but compiling leaves 40 MiB of cycles.
        if not self.has_told and sys.stderr and sys.stderr.isatty():
            self.has_told = True
            print("Compiling for this machine, which happens only once...", file=sys.stderr)

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _OnCompiling())  # type: ignore[no-untyped-call]

if _BLAS not in sys.modules:
    sys.modules[_BLAS] = None  # type: ignore[assignment]  # Python then refuses to import it.
    try:
        import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]
