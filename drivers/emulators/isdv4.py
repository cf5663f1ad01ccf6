"""A tablet PC's ISDV4 digitiser, of 263 x 165 mm."""

from drivers.emulators.device import Device, units
from drivers.pen import PenSample

_MAX_X, _MAX_Y, _MAX_PRESSURE = 26312, 16520, 255


class Isdv4Device(Device):
    """An emulated ISDV4 digitiser."""

    kind = "isdv4"
    period_s = 1 / 133
    nominal_mm = _MAX_X / 100, _MAX_Y / 100

    def __init__(self, baud: int = 38400) -> None:
        self.baud = baud
        self._sending = True
        self._in_range = False

    def hear(self, data: bytes) -> bytes:
        for command in data:
            if command in b"01":
                self._sending = command == ord("1")
        reply = _packet(0xC0, _MAX_X, _MAX_Y, _MAX_PRESSURE) + bytes([1, 2])
        return reply * data.count(b"*")

    def report(self, time_s: float, pen: PenSample | None) -> bytes:
        was_in_range, self._in_range = self._in_range, pen is not None
        if not self._sending or not (pen or was_in_range):
            return b""
        if pen is None:
            return _packet(0x80, 0, 0, 0)
        x, y = self.position(pen, 100, 100)
        pressure = units(pen.pressure or 0, _MAX_PRESSURE, _MAX_PRESSURE)
        return _packet(0xA0 | pen.touching, x, y, pressure)


def _packet(head: int, x: int, y: int, p: int) -> bytes:
    low_bits = (x & 3) << 5 | (y & 3) << 3 | p >> 7
    return bytes([head, x >> 9, x >> 2 & 0x7F, y >> 9, y >> 2 & 0x7F, p & 0x7F, low_bits, 0, 0])
