"""numba's `njit`, loaded without SciPy's linear algebra.

numba imports that only to see whether it is there, which costs a terminal 20 MiB and an eighth of
its start. A kernel that used `@` or `np.linalg` would load it after all, so none does.
"""

import sys
from importlib import import_module

from numba import njit
from numba.core import event

__all__ = ["njit"]

_BLAS = "scipy.linalg.cython_blas"


class _Notice(event.Listener):
    """The first use after an install takes many seconds, and must not look like a hang."""

    given = False

    def on_start(self, event: event.Event) -> None:
        if not self.given and sys.stderr and sys.stderr.isatty():
            self.given = True
            print("Compiling for this machine, which happens only once...", file=sys.stderr)

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())  # type: ignore[no-untyped-call]

if _BLAS not in sys.modules:
    sys.modules[_BLAS] = None  # type: ignore[assignment]  # Python then refuses to import it.
    try:
        import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]
