"""The ePadLink ePad: six-byte HID reports, with no hovering."""

import struct

from drivers.pen import MM_PER_INCH, PadInfo
from drivers.protocols.decoder import Decoder, Replies

REPORT = struct.Struct("<BHHB")
CONTACT = 0x20
# What a pen can reach, which is far less than the pad declares.
REACH = (1098, 569)
# Unchecked: it makes that reach 93 x 48 mm, about the size of the pad's face.
MM_PER_UNIT = MM_PER_INCH / 300

_DECLARED = (2896, 1370)


class EpadDecoder(Decoder):
    """The decoder for an ePad's HID reports."""

    def __init__(self, replies: Replies) -> None:
        width_mm, height_mm = (side * MM_PER_UNIT for side in REACH)
        super().__init__(
            PadInfo("epad", "ePadLink ePad", width_mm, height_mm, True, 89, size_is_guessed=True)
        )

    def _decode(self, data: bytes, arrival_s: float) -> None:
        self._time_s = arrival_s
        if len(data) % REPORT.size:
            self._skip(len(data))
            return
        for flags, x, y, pressure in REPORT.iter_unpack(data):
            if not flags & CONTACT:
                self._leave()
            elif x > _DECLARED[0] or y > _DECLARED[1]:
                self._skip(REPORT.size)
            else:
                self._pen(x * MM_PER_UNIT, y * MM_PER_UNIT, True, (pressure & 0x7F) / 127)
