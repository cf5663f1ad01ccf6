"""Shapes and text in design units, in which every screen is at least 720 x 480 or 480 x 720."""

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import pygame
from pygame import FRect, Rect

from kiosk.flow.view import Icon, Move
from kiosk.locale.phrases import Words, translate
from kiosk.screens.drawing import text
from kiosk.screens.drawing.text import LINE_HEIGHT, Line, Style
from kiosk.screens.drawing.theme import TEXT, WHITE, Colour, Theme, icon_image

SMALLEST_TEXT = 16
_SHRINK = 0.9
# Three steps of shrinking, so that a large text which lacks room comes down to its usual size.
_LARGE = _SHRINK**-3
# How far a line may stand out of its box, for rounding and kerning.
_OVERHANG = 6
_SHORT_SIDE, _LONG_SIDE = 480, 720
# Inter's capitals are this tall, in em.
_CAP_HEIGHT = 0.73


class Align(Enum):
    """Where a line stands in its box. START is the right, for right-to-left text."""

    START = 0.0
    CENTRE = 0.5
    END = 1.0


@dataclass(frozen=True)
class DrawnText:
    """A text as it came out, so that tests can check its fit and its contrast."""

    text: str
    rect: Rect
    colour: Colour
    ground: Colour
    cut: bool
    size: float


class Canvas:
    """A surface to draw on in design units, with the theme and the language to draw in.

    With `large_text`, `write` makes a text up to `text_scale` times its size, as its box allows.
    """

    def __init__(
        self, surface: pygame.Surface, theme: Theme, language: str, large_text: bool = False
    ) -> None:
        self.surface = surface
        self.theme = theme
        self.language = language
        self.large_text = large_text
        self.text_scale = _LARGE if large_text else 1.0
        short_px, long_px = sorted(surface.size)
        self.unit_px = min(short_px / _SHORT_SIDE, long_px / _LONG_SIDE)
        self.box = FRect(0, 0, surface.width / self.unit_px, surface.height / self.unit_px)
        self.portrait = surface.height > surface.width
        self.written: list[DrawnText] = []

    def px(self, box: FRect) -> Rect:
        unit_px = self.unit_px
        left, top = round(box.left * unit_px), round(box.top * unit_px)
        return Rect(left, top, round(box.right * unit_px) - left, round(box.bottom * unit_px) - top)

    def length_px(self, units: float) -> int:
        return max(1, round(units * self.unit_px))

    def fill(self, box: FRect, colour: Colour) -> None:
        rect = self.px(box)
        rect.size = max(rect.width, 1), max(rect.height, 1)
        self.surface.fill(self.theme.shade(colour), rect)

    def panel(
        self,
        box: FRect,
        colour: Colour,
        radius: float = 14,
        edge: Colour | None = None,
        edge_width: float = 1.4,
    ) -> None:
        rect, radius_px = self.px(box), self.length_px(radius)
        if edge:
            edge_px = self.length_px(edge_width)
            _rounded(self.surface, rect, self.theme.shade(edge), radius_px)
            rect, radius_px = rect.inflate(-2 * edge_px, -2 * edge_px), radius_px - edge_px
        _rounded(self.surface, rect, self.theme.shade(colour), radius_px)

    def disc(self, centre: tuple[float, float], diameter: float, colour: Colour) -> None:
        # Always even, so that discs with one centre are concentric to the pixel.
        image = disc_image(2 * self.length_px(diameter / 2), self.theme.shade(colour))
        self.surface.blit(image, image.get_rect(center=self.px(FRect(centre, (0, 0))).topleft))

    def icon(
        self, icon: Icon | Move, centre: tuple[float, float], size: float, colour: Colour
    ) -> None:
        image = icon_image(icon, self.length_px(size), self.theme.shade(colour))
        self.surface.blit(image, image.get_rect(center=self.px(FRect(centre, (0, 0))).topleft))

    def width(self, words: Words, size: float, bold: bool = False) -> float:
        line = text.one_line(translate(words, self.language))
        return text.width_px(line, Style(self.length_px(size), bold)) / self.unit_px

    def lines(
        self, words: Words, size: float, width: float, bold: bool = False
    ) -> tuple[Line, ...]:
        style = Style(self.length_px(size), bold)
        return text.wrap(translate(words, self.language), style, int(width * self.unit_px))

    def height(self, words: Words, size: float, width: float, bold: bool = False) -> float:
        return len(self.lines(words, size, width, bold)) * size * LINE_HEIGHT

    def fits(self, words: Words, box: FRect, size: float, bold: bool = False) -> bool:
        return self.height(words, size, box.width, bold) <= box.height + 1

    def write(
        self,
        words: Words,
        box: FRect,
        size: float,
        colour: Colour = TEXT,
        *,
        bold: bool = False,
        align: Align = Align.CENTRE,
        may_cut: bool = True,
    ) -> None:
        """Wraps and shrinks to fit the box.

        What does not fit at `SMALLEST_TEXT` ends in an ellipsis if `may_cut`, or shrinks further.
        """
        if words == "":
            return
        size *= self.text_scale
        longest = max(translate(words, self.language).split(), key=len, default="")
        while size > SMALLEST_TEXT and (
            not self.fits(words, box, size, bold) or self.width(longest, size, bold) > box.width
        ):
            size = max(size * _SHRINK, SMALLEST_TEXT)
        while not may_cut and size > 1 and not self.fits(words, box, size, bold):
            size *= _SHRINK
        lines = self.lines(words, size, box.width, bold)
        room = max(1, int((box.height + 1) / (size * LINE_HEIGHT)))
        if cut := len(lines) > room:
            last = lines[room - 1]
            kept = self.lines(last.text, size, box.width - size * 1.2, bold) or (last,)
            lines = (*lines[: room - 1], Line(kept[0].text + "…", last.right_to_left))
        top = box.centery - len(lines) * size * LINE_HEIGHT / 2
        self.write_lines(lines, FRect(box.left, top, box.width, 0), size, colour, bold, align, cut)

    def write_whole(self, words: Words, box: FRect, size: float) -> None:
        """One bold line, as small as it takes: for an amount, which must never be cut."""
        size = max(size, min(size * self.text_scale, box.height / LINE_HEIGHT))
        while size > 1 and self.width(words, size, bold=True) > box.width:
            size *= 0.94
        # Left to right even beside an Arabic currency sign, or a minus would change sides.
        line = Line(text.one_line(translate(words, self.language)).text)
        place = FRect(box.left, box.centery - size * LINE_HEIGHT / 2, box.width, 0)
        self.write_lines((line,), place, size, TEXT, True, Align.CENTRE)

    def write_lines(
        self,
        lines: tuple[Line, ...],
        box: FRect,
        size: float,
        colour: Colour,
        bold: bool = False,
        align: Align = Align.START,
        cut: bool = False,
    ) -> None:
        pitch, colour = size * LINE_HEIGHT, self.theme.shade(colour)
        for index, line in enumerate(lines):
            row = self.px(FRect(box.left, box.top + index * pitch, box.width, pitch))
            line_size = self._size_within(line, row.width, size, bold)
            style = Style(self.length_px(line_size), bold)
            width_px = text.width_px(line, style)
            share = 1 - align.value if line.right_to_left else align.value
            rect = Rect(row.left + (row.width - width_px) * share, row.top, width_px, row.height)
            middle = Rect(rect.center, (1, 1)).clamp(self.surface.get_rect())
            ground = self.surface.get_at(middle.topleft)
            self.written.append(
                DrawnText(line.text, rect, colour, (ground.r, ground.g, ground.b), cut, line_size)
            )
            # This centres the capitals.
            baseline_px = round(row.top + row.height / 2 + _CAP_HEIGHT / 2 * style.size_px)
            text.draw(self.surface, line, style, colour, rect.left, baseline_px)

    def _size_within(self, line: Line, width_px: int, size: float, bold: bool) -> float:
        """Wrapping adds up the pieces of a line, which can be wider once they are joined."""
        most_px = width_px + self.length_px(_OVERHANG)
        while size > 1 and text.width_px(line, Style(self.length_px(size), bold)) > most_px:
            size *= _SHRINK
        return size


def columns(box: FRect, weights: list[float], gap: float) -> list[FRect]:
    share = (box.width - gap * (len(weights) - 1)) / sum(weights)
    return [
        FRect(box.left + sum(weights[:i]) * share + i * gap, box.top, weight * share, box.height)
        for i, weight in enumerate(weights)
    ]


def rows(box: FRect, weights: list[float], gap: float) -> list[FRect]:
    turned = columns(FRect(box.top, box.left, box.height, box.width), weights, gap)
    return [FRect(part.top, part.left, part.height, part.width) for part in turned]


def off_top(box: FRect, height: float, gap: float = 0) -> tuple[FRect, FRect]:
    """A strip of that height, and what is left under it."""
    rest = FRect(box.left, box.top + height + gap, box.width, box.height - height - gap)
    return FRect(box.topleft, (box.width, height)), rest


def off_bottom(box: FRect, height: float, gap: float = 0) -> tuple[FRect, FRect]:
    """A strip of that height, and what is left above it."""
    rest, strip = off_top(box, box.height - height - gap, gap)
    return strip, rest


def off_left(box: FRect, width: float, gap: float = 0) -> tuple[FRect, FRect]:
    rest = FRect(box.left + width + gap, box.top, box.width - width - gap, box.height)
    return FRect(box.topleft, (width, box.height)), rest


def off_right(box: FRect, width: float, gap: float = 0) -> tuple[FRect, FRect]:
    rest, strip = off_left(box, box.width - width - gap, gap)
    return strip, rest


def scaled_on_white(picture: pygame.Surface, size_px: tuple[int, int]) -> pygame.Surface:
    whole = pygame.Surface(picture.size)
    whole.fill(WHITE)
    whole.blit(picture)
    scaled = pygame.transform.smoothscale(whole, size_px)
    # Its rounding leaves white a faint, striped grey.
    scaled.fill((4, 4, 4), special_flags=pygame.BLEND_RGB_ADD)
    return scaled


@lru_cache(maxsize=128)
def disc_image(diameter_px: int, colour: Colour) -> pygame.Surface:
    """Centred between pixels when the diameter is even, which pygame.draw cannot do."""
    large = pygame.Surface((diameter_px * 3,) * 2, pygame.SRCALPHA)
    large.fill((*colour, 0))
    pygame.draw.ellipse(large, colour, large.get_rect())
    return pygame.transform.smoothscale(large, (diameter_px,) * 2)


def _rounded(surface: pygame.Surface, rect: Rect, colour: Colour, radius_px: int) -> None:
    radius_px = max(1, min(radius_px, rect.width // 2, rect.height // 2))
    corner = disc_image(2 * radius_px, colour)
    for left in (rect.left, rect.right - corner.width):
        for top in (rect.top, rect.bottom - corner.height):
            surface.blit(corner, (left, top))
    surface.fill(colour, rect.inflate(-2 * radius_px, 0))
    for left in (rect.left, rect.right - radius_px):
        surface.fill(colour, (left, rect.top + radius_px, radius_px, rect.height - 2 * radius_px))
