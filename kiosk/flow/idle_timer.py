"""The time since anybody did anything, which the screens' timeouts count from."""

import math
from collections.abc import Callable

from drivers.pen import PenSample

# A pen left lying on the pad trembles by less than this.
_MOVED_MM = 2.0


class IdleTimer:
    """Measures how long it is since anybody did anything."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._active_s = 0.0
        self._pen: PenSample | None = None

    @property
    def idle_s(self) -> float:
        return self._clock() - self._active_s

    def restart(self) -> None:
        self._active_s = self._clock()

    def restart_if_used(self, pen: PenSample) -> None:
        last = self._pen or pen
        moved = math.hypot(pen.x_mm - last.x_mm, pen.y_mm - last.y_mm) > _MOVED_MM
        if pen.touching or moved or self._pen is None:
            self._pen = pen
            self.restart()
