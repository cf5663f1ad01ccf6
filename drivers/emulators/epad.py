"""An ePadLink ePad."""

from drivers.emulators.device import Device, units
from drivers.pen import PenSample
from drivers.protocols.epad import CONTACT, MM_PER_UNIT, REACH, REPORT


class EpadDevice(Device):
    """An emulated ePad."""

    kind = "epad"
    period_s = 1 / 89

    def __init__(self) -> None:
        self._position = (895, 148)
        self._touching = False

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        was_touching, self._touching = self._touching, bool(pen and pen.touching)
        # One comes before each stroke, still with the last one's position, and one after.
        lifted = REPORT.pack(0, *self._position, 0) if was_touching != self._touching else b""
        if not (pen and pen.touching):
            return lifted
        per_mm = 1 / MM_PER_UNIT
        self._position = units(pen.x_mm, per_mm, REACH[0]), units(pen.y_mm, per_mm, REACH[1])
        return lifted + REPORT.pack(CONTACT, *self._position, units(pen.pressure or 0, 127, 127))
