"""The palette. Every pair that is drawn as text on a ground meets WCAG AA."""

from dataclasses import dataclass

from pygame import Color

from kiosk.flow.view import Tone

Colour = tuple[int, int, int]

WHITE: Colour = (255, 255, 255)
GROUND: Colour = (244, 246, 249)
TEXT: Colour = (22, 30, 44)
QUIET_TEXT: Colour = (82, 93, 110)
RULE: Colour = (219, 224, 232)
OUTLINE: Colour = (128, 139, 155)
KEY: Colour = (226, 231, 239)
INK: Colour = (18, 38, 104)
STAFF_HEADER: Colour = (30, 41, 59)

AA_CONTRAST = 4.5

_TONES = {
    Tone.PLAIN: QUIET_TEXT,
    Tone.GOOD: (17, 115, 72),
    Tone.CAUTION: (146, 84, 0),
    Tone.BAD: (179, 38, 45),
}


@dataclass(frozen=True)
class Theme:
    brand: Colour

    def strong(self, tone: Tone) -> Colour:
        """A ground for white text, and a text colour on white, on the page and on its tint."""
        return _TONES.get(tone, self.brand)

    def tint(self, tone: Tone) -> Colour:
        return _tint(self.strong(tone))


def theme_for(colour: str) -> Theme:
    """The owner's colour, darkened no more than legibility needs."""
    brand = _mix(Color(colour), WHITE, 0)
    while contrast(brand, _tint(brand)) < AA_CONTRAST:
        brand = _mix(Color(brand), (0, 0, 0), 0.04)
    return Theme(brand)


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
