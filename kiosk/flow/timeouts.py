"""How long a screen waits for someone who does nothing."""

import math

from drivers.pen import PenSample
from kiosk.flow.states import AT_REST, STAFF_ONLY, State

WARNING_S = 10
RESULT_S = 10
# With someone else's request waiting, a result stays only long enough to be read.
HURRIED_RESULT_S = 3
# Any other screen with no visit then outlasts only a pause in typing, or a teller's look up.
HURRIED_S = 5
HURRIED_STAFF_S = 20
FAILSAFE_S = 5
_BRIEF_WARNING_S = 3
# A pen left lying on the pad trembles by less than this.
_MOVED_MM = 2.0


def allowed_with_till_waiting_s(state: State, has_typed: bool) -> float:
    """How long a screen that serves no visit waits for someone, while a request waits for it."""
    if state is State.ASK_ID and not has_typed:
        return 0  # Nothing is lost, and the tap on Start may have been a stray one.
    if state is State.RESULT:
        return HURRIED_RESULT_S
    return HURRIED_STAFF_S if state in STAFF_ONLY else HURRIED_S


class Patience:
    def __init__(self, timeout_s: int) -> None:
        self._timeout_s = timeout_s
        self._active_s = 0.0
        self._pen: PenSample | None = None

    def renew(self, now_s: float) -> None:
        self._active_s = now_s

    def notice(self, pen: PenSample, now_s: float) -> None:
        last = self._pen or pen
        moved = math.hypot(pen.x_mm - last.x_mm, pen.y_mm - last.y_mm) > _MOVED_MM
        if pen.touching or moved or self._pen is None:
            self._pen = pen
            self.renew(now_s)

    def left_s(self, state: State, at_most_s: float, now_s: float) -> float:
        if state in AT_REST:
            return math.inf
        allowed_s = {State.RESULT: RESULT_S, State.FAILSAFE: FAILSAFE_S}.get(state, self._timeout_s)
        return self._active_s + min(allowed_s, at_most_s) - now_s

    def warning_s(self, state: State, at_most_s: float, now_s: float) -> int | None:
        """The whole seconds to count down, once it is time to."""
        # A hurried result would be all countdown.
        left_s = self.left_s(state, math.inf if state is State.RESULT else at_most_s, now_s)
        warn_at_s = _BRIEF_WARNING_S if state is State.RESULT else WARNING_S
        if left_s > warn_at_s:
            return None
        return max(1, math.ceil(left_s))
