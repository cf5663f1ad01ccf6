"""Finds a font for each character: the bundled Inter, or one of the system's Noto fonts."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path

import pygame
import pygame.freetype

_BUNDLED = Path(__file__).with_name("typefaces")
_GENERAL = ("notosans", "notosanscjksc", "notosanssymbols", "notosanssymbols2", "notosansmath")
# Unicode gives the baht sign no script, and only this font has it.
_BAHT = "notosansthai"
_SCRIPTLESS = ("Zyyy", "Zinh", "Zzzz")


@dataclass(frozen=True)
class Face:
    """A font file, and the script whose rules shape the text in it."""

    path: str
    script: str = "Latn"
    right_to_left: bool = False


@lru_cache(maxsize=4096)
def face_for(character: str, bold: bool) -> Face:
    bundled = Face(str(_BUNDLED / f"Inter-{'SemiBold' if bold else 'Regular'}.otf"))
    if character.isascii() or _has(bundled.path, character):
        return bundled
    from fontTools import unicodedata as scripts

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


def find_faces(text: str) -> set[str]:
    """Does the part of drawing a text that waits for the disk, on any thread.

    Gives the letters, digits and currency signs that no font has, which would be empty boxes.
    """
    faces = {(one, face_for(one, bold)) for one in set(text) for bold in (False, True)}
    return {
        one
        for one, face in faces
        if not one.isascii()
        and (one.isalnum() or unicodedata.category(one) == "Sc")
        and not _has(face.path, one)
    }


def font(face: Face, size_px: int) -> pygame.Font:
    """Valid until the next call: one font is resized, in a fifth of the time of opening another."""
    loaded = _opened(face)
    if loaded.point_size != size_px:
        loaded.point_size = size_px
    return loaded


@lru_cache(maxsize=32)
def _opened(face: Face) -> pygame.Font:
    pygame.font.init()
    # From memory, so that no frame waits for the card. The system's fonts are too large for that.
    path = Path(face.path)
    loaded = pygame.Font(BytesIO(path.read_bytes()) if path.parent == _BUNDLED else path)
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
