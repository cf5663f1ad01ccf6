"""Topaz pads: serial, BSB (a serial port over USB) and HSB (the same packets in HID reports).

They answer no question, so the model is part of the kind's name.
"""

from dataclasses import dataclass

from drivers.links.link import SerialLink
from drivers.pen import MM_PER_INCH, PadInfo
from drivers.protocols.decoder import FramedDecoder, Replies

HSB_REPORT_BYTES = 8

_PACKET_BYTES = 5
_POSITION_TYPES = (0, 1, 4)
_PRESSURE_TYPE = 7
_CLEAR_THEN_KEEP_INK = b"\x04\x14"


@dataclass(frozen=True)
class TopazModel:
    """The facts about one model of Topaz pad."""

    name: str
    reach: tuple[int, int, int, int]  # left, top, right, bottom
    baud: int = 19200
    lines_per_inch: int = 410
    has_screen: bool = False  # one that we can wipe
    # Discovery gives this kind to larger pads too, since they have the same USB id.
    is_a_guess: bool = False


# What a pen reaches on every variant in the profiles of banerjta/e_signature_pad_solution. For the
# other models there are only the windows of Topaz's SDK, which have margins that no pen reaches.
_1X5, _4X3, _5X7 = (500, 450, 2280, 975), (700, 710, 2430, 1640), (400, 490, 2240, 1810)
# In a 1x5's millimetres, the pads that are taken for one begin at 15.5. This leaves a margin.
LARGER_MODELS_TOP_MM = 13.0

SERIAL_MODELS = {
    "topaz": TopazModel("Topaz 1x5", _1X5),
    "topaz-lcd": TopazModel("Topaz LCD 1x5", _1X5, has_screen=True, is_a_guess=True),
    "topaz-4x3": TopazModel("Topaz LCD 4x3", _4X3, 38400, has_screen=True),
    "topaz-4x3-se": TopazModel("Topaz LCD 4x3 SE", _4X3, 115200, has_screen=True),
    "topaz-4x5": TopazModel("Topaz 4x5", (500, 700, 2650, 2100)),
    "topaz-lcd-4x5": TopazModel("Topaz LCD 4x5", (500, 500, 2600, 2100), 38400, has_screen=True),
    "topaz-4x5-se": TopazModel("Topaz LCD 4x5 SE", (620, 625, 2475, 2000), 115200, has_screen=True),
    "topaz-clipgem": TopazModel("Topaz ClipGem", (485, 170, 2800, 3200), 9600, lines_per_inch=275),
    "topaz-5x7": TopazModel("Topaz Color 5x7", _5X7, 115200, has_screen=True),
}
# No open driver writes to an HSB pad, so how to wipe one's screen is unknown.
HSB_MODELS = {
    "topaz-hsb": TopazModel("Topaz HSB 1x5", _1X5, is_a_guess=True),
    "topaz-hsb-4x3": TopazModel("Topaz HSB 4x3", _4X3),
    "topaz-hsb-5x7": TopazModel("Topaz HSB 5x7", _5X7, 115200),
}
MODELS = SERIAL_MODELS | HSB_MODELS

# By identity: how far right and down a corner lies from the one in 0.1.0's calibrations.
# In sixteenths, so that rounding cannot shorten a side that has just the least length.
CORNER_MOVED_MM = {
    f"{kind} {MODELS[kind].name}": (6.1875, 8.6875 if kind == "topaz-5x7" else 6.1875)
    for kind in ("topaz", "topaz-lcd", "topaz-hsb", "topaz-5x7")
}


def clear_screen(model: TopazModel, link: SerialLink) -> None:
    if model.has_screen:
        link.write(_CLEAR_THEN_KEEP_INK)


class TopazDecoder(FramedDecoder):
    """The decoder for Topaz packets on a serial line."""

    def __init__(self, kind: str, replies: Replies) -> None:
        model = MODELS[kind]
        self._left, self._top, right, bottom = model.reach
        self._mm_per_line = MM_PER_INCH / model.lines_per_inch
        super().__init__(
            PadInfo(
                kind,
                model.name,
                (right - self._left) * self._mm_per_line,
                (bottom - self._top) * self._mm_per_line,
                has_pressure=False,
                rate_hz=min(377, model.baud / 11 / _PACKET_BYTES),
                has_screen=model.has_screen,
                area_is_guessed=model.is_a_guess,
                may_keep_ink=kind in HSB_MODELS,
            )
        )
        self._pressure: float | None = None
        self._unconfirmed_pressure: float | None = None

    def _lengths(self, start: bytes) -> tuple[int, ...]:
        return (_PACKET_BYTES,)

    def _packet(self, b: bytes) -> None:
        packet_type = b[0] >> 2 & 7
        if packet_type == _PRESSURE_TYPE:
            self._unconfirmed_pressure = ((b[4] & 7) << 7 | b[3]) / 1023
        if packet_type not in _POSITION_TYPES:
            return
        # Noise can look like a pressure packet, and must not give pressure to a pad with none.
        if self._unconfirmed_pressure is not None and not self._junk_bytes:
            self._pressure = self._unconfirmed_pressure
        self._unconfirmed_pressure = None

        x, y = b[2] << 7 | b[1], b[4] << 7 | b[3]
        touching = b[0] & 0x41 == 0x41
        has_position = max(x, y) <= 0xFFF and not x == y == 0xFFF
        if has_position and b[0] & 0x40:
            x_mm, y_mm = (x - self._left) * self._mm_per_line, (y - self._top) * self._mm_per_line
            self._pen(x_mm, y_mm, touching, self._pressure)
        elif touching:
            self._skip(len(b))
        else:
            self._leave()


class TopazHsbDecoder(TopazDecoder):
    """The decoder for Topaz packets in HID reports."""

    def _decode(self, data: bytes, arrival_s: float) -> None:
        for start in range(0, len(data), HSB_REPORT_BYTES):
            count = min(data[start], HSB_REPORT_BYTES - 1)
            super()._decode(data[start + 1 : start + 1 + count], arrival_s)
