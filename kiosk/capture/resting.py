"""Where there is no button to press, writing ends when the pen has rested."""

import math
import time
from collections.abc import Iterator

from drivers.pen import PenEvent, PenSample
from kiosk.capture.pads import Listener

DEFAULT_REST_S = 2.5


def until_rested(listener: Listener, rest_s: float, most_s: float = math.inf) -> Iterator[PenEvent]:
    """Events until the pen has touched, and then kept off the pad for `rest_s`."""
    lifted_s: float | None = None
    touching = False
    deadline_s = time.monotonic() + most_s
    while time.monotonic() < deadline_s:
        event = listener.next(timeout_s=0.1)
        if event:
            yield event
        if isinstance(event, PenSample):
            if touching or event.touching:
                lifted_s = None if event.touching else time.monotonic()
            touching = event.touching
        if lifted_s is not None and time.monotonic() - lifted_s >= rest_s:
            return
