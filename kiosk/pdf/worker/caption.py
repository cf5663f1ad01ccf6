"""A line of a caption as the outlines of its letters.

Outlines look the same in every reader and need no embedded font, so PDF/A stays PDF/A.
"""

import subprocess
import unicodedata
from functools import cache
from pathlib import Path

import uharfbuzz as harfbuzz
from fontTools.pens.basePen import BasePen

from kiosk.pdf.messages import Shape
from kiosk.pdf.pages import Size

_TYPEFACE = Path(__file__).parents[2] / "screens" / "typefaces" / "Inter-Regular.otf"
_EM, _BASELINE, _LINE = 200, 190, 250
_MAX_LETTERS = 300

Point = tuple[float, float]


@cache
def lettering(text: str) -> Shape | None:
    """The line's shape. There is none if it is very long, or if no font has one of its letters."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if not 0 < len(text) <= _MAX_LETTERS or (runs := _runs(text)) is None:
        return None
    pen = _PathPen()
    x = 0
    for font, run in runs:
        letters = harfbuzz.Buffer()
        letters.add_str(run)
        letters.guess_segment_properties()
        harfbuzz.shape(font, letters)
        for glyph, position in zip(letters.glyph_infos, letters.glyph_positions, strict=True):
            pen.origin = x + position.x_offset, _BASELINE - position.y_offset
            font.draw_glyph_with_pen(glyph.codepoint, pen)
            x += position.x_advance
    return Shape(b"".join(pen.operators), Size(x, _LINE)) if x else None


def _runs(text: str) -> list[tuple[harfbuzz.Font, str]] | None:
    """The text in pieces of one font each, from left to right."""
    runs: list[tuple[harfbuzz.Font, str]] = []
    for index, letter in enumerate(text):
        # A space or a joiner between two words of one font stays in their run.
        is_between = letter == " " or unicodedata.category(letter) == "Cf"
        deciding = text[index + 1 : index + 2] if is_between else letter
        if runs and _continues(runs[-1][0], deciding or " "):
            runs[-1] = runs[-1][0], runs[-1][1] + letter
        elif font := _font_for(" " if is_between else letter):
            runs.append((font, letter))
        else:
            return None
    directions = map(unicodedata.bidirectional, text)
    first = next((one for one in directions if one in ("L", "R", "AL")), "L")
    return runs if first == "L" else runs[::-1]


def _continues(font: harfbuzz.Font, letter: str) -> bool:
    own = _font(_TYPEFACE)
    return font is own if _has(own, letter) else _has(font, letter)


def _font_for(letter: str) -> harfbuzz.Font | None:
    """The terminal's own typeface, or else one of the system's that has the letter."""
    if _has(font := _font(_TYPEFACE), letter):
        return font
    command = ["fc-match", "--format=%{file}", f"sans-serif:charset={ord(letter):x}"]
    try:
        # The worker may write no file, and fontconfig must outlive its try to write a cache.
        path = subprocess.check_output(command, text=True, restore_signals=False)
    except (OSError, subprocess.CalledProcessError):
        return None
    return font if path and _has(font := _font(Path(path)), letter) else None


def _has(font: harfbuzz.Font, letter: str) -> bool:
    return bool(font.get_nominal_glyph(ord(letter)))


@cache
def _font(path: Path) -> harfbuzz.Font:
    font = harfbuzz.Font(harfbuzz.Face(harfbuzz.Blob.from_file_path(path)))
    font.scale = _EM, _EM
    return font


class _PathPen(BasePen):  # type: ignore[misc]
    """A fontTools pen that writes a PDF's path operators, with y downward from `origin`."""

    def __init__(self) -> None:
        super().__init__()
        self.origin = 0, 0
        self.operators: list[bytes] = []

    def _add(self, operator: bytes, *points: Point) -> None:
        left, baseline = self.origin
        self.operators += [b"%.1f %.1f " % (left + x, baseline - y) for x, y in points]
        self.operators.append(operator)

    def _moveTo(self, point: Point) -> None:  # noqa: N802
        self._add(b"m\n", point)

    def _lineTo(self, point: Point) -> None:  # noqa: N802
        self._add(b"l\n", point)

    def _curveToOne(self, *points: Point) -> None:  # noqa: N802
        self._add(b"c\n", *points)
