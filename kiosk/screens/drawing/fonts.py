"""Finds and opens the font that has each character, and tells which characters have none."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path

import pygame
import pygame.freetype

from kiosk.locale import signs

_BUNDLED = Path(__file__).parents[1] / "typefaces"
_GENERAL = ("notosans", "notosanscjksc", "notosanssymbols", "notosanssymbols2", "notosansmath")
# Unicode gives the baht sign no script, and only this font has it.
_BAHT = "notosansthai"
_SCRIPTLESS = ("Zyyy", "Zinh", "Zzzz")
# With no font, letters, digits, currency signs and private characters are boxes, for which nobody
# signs. Other signs are named, so that a tick differs from a cross.
_BOXED = ("L", "N", "Sc", "Co")


@dataclass(frozen=True)
class Face:
    """A font file, and the script whose rules shape the text in it."""

    path: str
    script: str = "Latn"
    right_to_left: bool = False

    @property
    def is_bundled(self) -> bool:
        return Path(self.path).parent == _BUNDLED


@lru_cache(maxsize=4096)
def face_for(character: str, bold: bool) -> Face:
    bundled = Face(str(_BUNDLED / f"Inter-{'SemiBold' if bold else 'Regular'}.otf"))
    if character.isascii() or _has(bundled.path, character):
        return bundled
    from fontTools import unicodedata as scripts  # Deferred: the first screen rarely needs it.

    script = scripts.script(character)
    if script in _SCRIPTLESS:
        script = min(scripts.script_extension(character))
    name = scripts.script_name(script).replace(" ", "").lower()
    for family in (f"notosans{name}", f"notoserif{name}", *_GENERAL, _BAHT):
        path = pygame.font.match_font(family, bold=bold)
        if path and _has(path, character):
            # Digits and signs run left to right, even those of Arabic.
            if not character.isalpha() or script in _SCRIPTLESS:
                return Face(path)
            direction = scripts.script_horizontal_direction(script, "LTR")
            return Face(path, script, direction == "RTL")
    return bundled


def load_fonts(text: str) -> set[str]:
    """Reads the fonts that a text needs, on any thread, so that drawing it waits for no disk.

    Gives the characters that cannot be shown.
    """
    faces = {(one, face_for(one, bold)) for one in set(text) for bold in (False, True)}
    return {one for one, face in faces if is_box(one, face) or unicodedata.category(one) == "Cn"}


def is_box(character: str, face: Face) -> bool:
    return unicodedata.category(character).startswith(_BOXED) and _lacks(face, character)


def is_named(character: str) -> bool:
    if not signs.name_of(character):
        return False
    # A mark, such as a stroke through a price, would be drawn in its letter's font, and so be lost.
    is_mark = unicodedata.category(character).startswith("M")
    return is_mark or _lacks(face_for(character, False), character)


def _lacks(face: Face, character: str) -> bool:
    return not character.isascii() and not _has(face.path, character)


def font(face: Face, size_px: int) -> pygame.Font:
    """The font at that size, valid until the next call.

    One font is resized, which takes a fifth of the time of opening another.
    """
    loaded = _opened(face)
    if loaded.point_size != size_px:
        loaded.point_size = size_px
    return loaded


@lru_cache(maxsize=32)
def _opened(face: Face) -> pygame.Font:
    pygame.font.init()
    # From memory, so that no frame waits for the card. The system's fonts are too large for that.
    path = Path(face.path)
    loaded = pygame.Font(BytesIO(path.read_bytes()) if face.is_bundled else path)
    loaded.set_script(face.script)
    loaded.set_direction(pygame.DIRECTION_RTL if face.right_to_left else pygame.DIRECTION_LTR)
    return loaded


def _has(path: str, character: str) -> bool:
    # pygame.font gives the metrics of the "missing" box here; only pygame.freetype gives None.
    return _outlines(path).get_metrics(character)[0] is not None


@cache
def _outlines(path: str) -> pygame.freetype.Font:
    # FreeType would hold up every thread while it read. This leaves the file in the page cache.
    with Path(path).open("rb") as file:
        while file.read(1 << 20):
            pass
    pygame.freetype.init()
    return pygame.freetype.Font(path, 10)
