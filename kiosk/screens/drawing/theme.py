"""The palette and the icons. Text meets WCAG AA on its ground, and AAA in high contrast."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO

import pygame
from pygame import Color

from kiosk.flow.view import Icon, Move, Tone

Colour = tuple[int, int, int]

WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)
GROUND: Colour = (244, 246, 249)
TEXT: Colour = (22, 30, 44)
QUIET_TEXT: Colour = (82, 93, 110)
RULE: Colour = (219, 224, 232)
OUTLINE: Colour = (128, 139, 155)
KEY: Colour = (226, 231, 239)
DESK: Colour = (203, 210, 221)
INK: Colour = (18, 38, 104)
STAFF_HEADER: Colour = (30, 41, 59)

AA_CONTRAST = 4.5
AAA_CONTRAST = 7.0

_IN_HIGH_CONTRAST = {GROUND: WHITE, TEXT: BLACK, QUIET_TEXT: BLACK, OUTLINE: BLACK, RULE: OUTLINE}

_TONES = {
    Tone.PLAIN: QUIET_TEXT,
    Tone.GOOD: (17, 115, 72),
    Tone.CAUTION: (146, 84, 0),
    Tone.BAD: (179, 38, 45),
}


@dataclass(frozen=True)
class Theme:
    """The colour of each tone, given the owner's brand colour."""

    tones: Mapping[Tone, Colour]
    high_contrast: bool

    @property
    def brand(self) -> Colour:
        return self.tones[Tone.BRAND]

    def strong(self, tone: Tone) -> Colour:
        """A ground for white text, and a text colour on white, on the page and on its tint."""
        return self.tones[tone]

    def tint(self, tone: Tone) -> Colour:
        return _tint(self.strong(tone))

    def shade(self, colour: Colour) -> Colour:
        """What this theme draws for one of the palette's greys."""
        return _IN_HIGH_CONTRAST.get(colour, colour) if self.high_contrast else colour


@lru_cache(maxsize=4)
def theme_for(colour: str, high_contrast: bool = False) -> Theme:
    """The owner's colour and ours, darkened no more than legibility needs."""
    least = AAA_CONTRAST if high_contrast else AA_CONTRAST
    tones = {**_TONES, Tone.BRAND: _mix(Color(colour), WHITE, 0)}
    for tone in tones:
        while contrast(tones[tone], _tint(tones[tone])) < least:
            tones[tone] = _mix(Color(tones[tone]), BLACK, 0.04)
    return Theme(tones, high_contrast)


def contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    red, green, blue = (
        level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4
        for level in (channel / 255 for channel in colour)
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _tint(colour: Colour) -> Colour:
    return _mix(Color(colour), WHITE, 0.86)


def _mix(colour: Color, other: Colour, share: float) -> Colour:
    mixed = colour.lerp(other, share)
    return mixed.r, mixed.g, mixed.b


def _ring(x: float, y: float, radius: float) -> str:
    half = f"a{radius} {radius} 0 1 0"
    return f"M{x - radius} {y}{half} {2 * radius} 0{half} {-2 * radius} 0z"


_SHEET = "M5 2.5h9.5l4.5 4.5v14.5h-14z"
_LENS = _ring(10.5, 10.5, 7) + "M15.7 15.7l5.3 5.3"
_PATHS: dict[Icon | Move, str] = {
    Icon.PEN: "M5 16l1-4 9-9 3 3-9 9z M13 5l3 3 M4 21c3-3 4 1 7-1s4 1 9-.5",
    Icon.TICK: "M5 12.5l5 5 9-10.5",
    Icon.CROSS: "M6.5 6.5l11 11 M17.5 6.5l-11 11",
    Icon.PERSON: _ring(12, 7.5, 3.7) + "M5 20.5c0-8 14-8 14 0",
    Icon.VOUCHED: _ring(9, 7.5, 3.5) + "M3 20c0-7.5 12-7.5 12 0 M15.5 11l2.3 2.3 4-4.8",
    Icon.SAVED: "M6 3h8l4.5 4.5v13.5h-12.5z M14 3v4.5h4.5 M9 16.5c2-5 2 1 3.5-1s1.5 1 3 .5",
    Icon.LOCK: "M5.5 10.5h13v10h-13z M8.5 10.5v-3a3.5 3.5 0 0 1 7 0v3 M12 14.5v2",
    Icon.CLOCK: _ring(12, 12, 8.5) + "M12 7.5v4.8l3 2",
    Icon.QUESTION: "M8 8.5c0-5.5 8-5.5 8 0 0 3-4 3-4 6 M12 19v.2",
    Icon.PLUG: "M9 3v5 M15 3v5 M6 8h12v3a6 6 0 0 1-12 0z M12 17v4.5",
    Icon.WARNING: "M12 3.5l9.5 16h-19z M12 9.5v4 M12 16.5v.2",
    Icon.HIDE: "M2.5 12c5-8.5 14-8.5 19 0-5 8.5-14 8.5-19 0z" + _ring(12, 12, 2.6) + "M5 20l14-16",
    Icon.STOP: _ring(12, 12, 8.5) + "M8 12h8",
    Icon.BIN: "M4.5 7h15 M9.5 7v-3h5v3 M6.5 7l1 13.5h9l1-13.5 M10.3 11v5.5 M13.7 11v5.5",
    Icon.BACKSPACE: "M8.5 5.5h13v13h-13l-6-6.5z M12 9.5l5 5 M17 9.5l-5 5",
    Icon.SHIFT: "M12 4l8 8.5h-4.5v7h-7v-7h-4.5z",
    Icon.GLOBE: _ring(12, 12, 9) + "M3 12h18 M12 3c-5.5 5-5.5 13 0 18 5.5-5 5.5-13 0-18",
    Icon.LETTERS: "M1.5 18l3.5-8 3.5 8 M2.8 15.5h4.4 M11 18l5.7-13 5.7 13 M13 13.7h7.4",
    Move.UP: "M5.5 15l6.5-6.5 6.5 6.5",
    Move.DOWN: "M5.5 9l6.5 6.5 6.5-6.5",
    Move.LEFT: "M15 5.5l-6.5 6.5 6.5 6.5",
    Move.RIGHT: "M9 5.5l6.5 6.5-6.5 6.5",
    Move.FIRST_PAGE: "M5 6v12 M20 12h-11 M13.5 7.5l-4.5 4.5 4.5 4.5",
    Move.PREVIOUS_PAGE: _SHEET + "M15.5 13h-7 M11.5 10l-3 3 3 3",
    Move.NEXT_PAGE: _SHEET + "M8.5 13h7 M12.5 10l3 3-3 3",
    Move.LAST_PAGE: "M19 6v12 M4 12h11 M10.5 7.5l4.5 4.5-4.5 4.5",
    Move.ZOOM_IN: _LENS + "M7.5 10.5h6 M10.5 7.5v6",
    Move.ZOOM_OUT: _LENS + "M7.5 10.5h6",
}


@lru_cache(maxsize=64)
def icon_image(icon: Icon | Move, size_px: int, colour: Colour) -> pygame.Surface:
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24" viewBox="0 0 24 24">'
        f'<path d="{_PATHS[icon]}" fill="none" stroke="#{bytes(colour).hex()}" stroke-width="1.9"'
        ' stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    return pygame.image.load_sized_svg(BytesIO(svg.encode()), (size_px, size_px))
