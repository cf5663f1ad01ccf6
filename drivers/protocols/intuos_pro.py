"""The pen report of the Intuos Pro M, for its hid-recorder files. Live, it is an evdev pad."""

from drivers.pen import PadInfo
from drivers.protocols.decoder import Decoder, Replies

USB_ID = (0x056A, 0x0357)

_PEN_REPORT = 0x10
_TIP, _ERASER_END, _IN_RANGE = 0x01, 0x18, 0x20
_UNITS_PER_MM = 200


class IntuosProDecoder(Decoder):
    """The decoder for an Intuos Pro's pen reports."""

    def __init__(self, replies: Replies) -> None:
        super().__init__(PadInfo("intuos-pro", "Wacom Intuos Pro M", 224, 148, True, 200))

    def _decode(self, data: bytes, arrival_s: float) -> None:
        if len(data) < 10 or data[0] != _PEN_REPORT:
            return
        self._time_s = arrival_s
        if data[1] & _ERASER_END or not data[1] & _IN_RANGE:
            self._leave()
            return
        x, y, pressure = (int.from_bytes(data[a:b], "little") for a, b in ((2, 5), (5, 8), (8, 10)))
        force = min(pressure / 8191, 1)
        self._pen(x / _UNITS_PER_MM, y / _UNITS_PER_MM, bool(data[1] & _TIP), force)
