"""An ePadLink ePad."""

import struct

from drivers.emulators.device import Device, units
from drivers.pen import PenSample

# From the hardware notes of epad-signature-pad-hid-driver, which give no true size.
_REPORT, _CONTACT = struct.Struct("<BHHB"), 0x20
_PER_MM = 300 / 25.4


class EpadDevice(Device):
    """An emulated ePad."""

    kind = "epad"
    period_s = 1 / 89
    nominal_mm = 1098 / _PER_MM, 569 / _PER_MM

    def __init__(self) -> None:
        self._position = (895, 148)
        self._touching = False

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        was_touching, self._touching = self._touching, bool(pen and pen.touching)
        # One comes before each stroke, still with the last one's position, and one after.
        lifted = _REPORT.pack(0, *self._position, 0) if was_touching != self._touching else b""
        if not (pen and pen.touching):
            return lifted
        self._position = self.position(pen, _PER_MM, _PER_MM)
        return lifted + _REPORT.pack(_CONTACT, *self._position, units(pen.pressure or 0, 127, 127))
