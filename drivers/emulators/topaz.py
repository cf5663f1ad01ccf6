"""Topaz pads, which send only while they are written on."""

from drivers.emulators.device import Device, units
from drivers.pen import MM_PER_INCH, PenSample
from drivers.protocols.topaz import HSB_REPORT_BYTES, MODELS


class TopazDevice(Device):
    """An emulated Topaz pad."""

    def __init__(self, kind: str = "topaz") -> None:
        self.kind = kind
        self.clears = 0
        self._model = MODELS[kind]
        self.baud = self._model.baud
        self.period_s = max(1 / 377, 5 * 11 / self.baud)
        self._position: bytes | None = None

    def hear(self, data: bytes) -> bytes:
        self.clears += data.count(0x04)
        return b""

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        if pen and pen.touching:
            left, top, right, bottom = self._model.window
            per_mm = self._model.lines_per_inch / MM_PER_INCH
            x = left + units(pen.x_mm, per_mm, right - left)
            y = top + units(pen.y_mm, per_mm, bottom - top)
            self._position = bytes([x & 0x7F, x >> 7, y & 0x7F, y >> 7])
            packet = b"\xc1" + self._position
        elif self._position:
            packet, self._position = b"\x80" + self._position, None
        else:
            return b""
        if self.kind == "topaz-hsb":
            return (bytes([len(packet)]) + packet).ljust(HSB_REPORT_BYTES, b"\x4c")
        return packet
