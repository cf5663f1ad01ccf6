"""numba's `njit`, with a word to the user when it compiles.

No kernel uses `@` or `np.linalg`, which would load SciPy's BLAS at a cost of 20 MiB.
"""

import sys

from numba import njit
from numba.core import event

__all__ = ["njit"]


class _OnCompiling(event.Listener):
    """Says once that it is compiling, which takes many seconds and must not look like a hang."""

    has_told = False

    def on_start(self, event: event.Event) -> None:
        if not self.has_told and sys.stderr and sys.stderr.isatty():
            self.has_told = True
            print("Compiling for this machine, which happens only once...", file=sys.stderr)

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _OnCompiling())  # type: ignore[no-untyped-call]
