"""Wacom protocol IV: Digitizer II, ArtPad, PenPartner, Graphire and the serial Cintiqs."""

from drivers.links.link import SerialLink
from drivers.pen import MM_PER_INCH, PadInfo
from drivers.protocols import wacom_commands as commands
from drivers.protocols.decoder import MOST_REACH, EraserSwitch, FramedDecoder, Replies
from drivers.protocols.wacom_commands import WacomModel

# By the start of the model's name, first match. Other models are asked.
_FIXED_LINES_PER_INCH = {"CT": 1000, "ET": 1016, "PL-710": 2540, "PL": 508, "DT": 508}
_NINE_BIT_MODELS = ("ET", "PL-550", "PL-800", "PL-710")
_GRAPHIRE_SIZE = (5103, 3711)
_PENPARTNER_SIZE = (5040, 3780)
_LARGEST_SIZE = (0xFFFF, 0xFFFF)
_SIZE_REPLY_LINES_PER_INCH = 1270


def greet(link: SerialLink) -> Replies:
    replies = {"model": commands.reset_and_identify(link, "wacom4")}
    model = commands.parse_model(replies["model"])
    if fixed_lines_per_inch(model) is None:
        replies["settings"] = commands.ask_settings(link)
    if model.prefix != "ET":
        replies["size"] = commands.ask_size(link)
    # PH1 turns on a PenPartner's pressure; ~M1 keeps a customer off the menu strip's set-up key.
    commands.send(link, "PH1" if model.prefix == "CT" else "~M1")
    # Origin top left, nothing suppressed, a report every 2 x 5 ms while in range, start.
    commands.send(link, "OC1", "IN0", "SU0", "IT2", "SR", "ST")
    return replies


def fixed_lines_per_inch(model: WacomModel) -> int | None:
    fixed = _FIXED_LINES_PER_INCH.items()
    return next((lines for start, lines in fixed if model.name.startswith(start)), None)


def pressure_bits(model: WacomModel) -> int:
    if model.name.startswith(_NINE_BIT_MODELS):
        return 9
    return 7 if model.prefix in ("UD", "KT") and model.rom and model.rom < (1, 2) else 8


class Wacom4Decoder(FramedDecoder):
    """The decoder for Wacom's protocol IV."""

    def __init__(self, replies: Replies) -> None:
        model = commands.parse_model(replies["model"])
        fixed = fixed_lines_per_inch(model)
        told = (
            (fixed, fixed) if fixed else commands.parse_lines_per_inch(replies.get("settings", ""))
        )
        x_lines, y_lines = told or (1270, 1270)
        self._mm_per_x, self._mm_per_y = MM_PER_INCH / x_lines, MM_PER_INCH / y_lines

        known = {"ET": _GRAPHIRE_SIZE, "CT": _PENPARTNER_SIZE}.get(model.prefix)
        size = commands.parse_size(replies.get("size", ""))
        max_x, max_y = size or known or _LARGEST_SIZE
        scaled_x = max_x * x_lines / _SIZE_REPLY_LINES_PER_INCH
        scaled_y = max_y * y_lines / _SIZE_REPLY_LINES_PER_INCH
        # Wacom's manual scales the size reply and Linux does not. Only what is off the pad by
        # both readings counts as noise.
        self._limit_x, self._limit_y = (
            MOST_REACH * max(max_x, scaled_x),
            MOST_REACH * max(max_y, scaled_y),
        )
        units = known or ((max_x, max_y) if fixed else (scaled_x, scaled_y))
        width_mm, height_mm = units[0] * self._mm_per_x, units[1] * self._mm_per_y
        if not (size or known):
            width_mm = height_mm = 12 * MM_PER_INCH

        super().__init__(
            PadInfo(
                "wacom4",
                model.name,
                width_mm,
                height_mm,
                has_pressure=True,
                rate_hz=100,
                overlays_display=model.prefix in ("PL", "DT"),
                size_is_guessed=not (told and (size or known)),
            )
        )
        self._pressure_bits = pressure_bits(model)
        self._has_eraser_bit = model.prefix == "ET"
        self._eraser = EraserSwitch()

    def _lengths(self, start: bytes) -> tuple[int, ...]:
        return 7, 9  # two more with tilt, which we do not use

    def _packet(self, b: bytes) -> None:
        if not b[0] & 0x40:  # out of range, or a key of the menu strip
            self._eraser.leave()
            return self._leave()
        if not b[0] & 0x20:  # the puck
            return None
        x = (b[0] & 3) << 14 | b[1] << 7 | b[2]
        y = (b[3] & 3) << 14 | b[4] << 7 | b[5]
        if x > self._limit_x or y > self._limit_y:
            return self._skip(len(b))
        if self._has_eraser_bit:
            erasing = bool(b[3] & 0x40)
        else:
            erasing = self._eraser.is_eraser(bool(b[3] & 0x20), self._time_s)
        if erasing:
            return self._leave()
        # Signed, with its two finest bits in the other bytes on the models that have them.
        nine_bits = (b[6] ^ 0x40) << 2 | (b[3] & 4) >> 1 | (b[0] & 4) >> 2
        pressure = (nine_bits >> (9 - self._pressure_bits)) / ((1 << self._pressure_bits) - 1)
        return self._pen(x * self._mm_per_x, y * self._mm_per_y, bool(b[3] & 0x08), pressure)
