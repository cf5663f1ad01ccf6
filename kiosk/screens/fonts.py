"""Finds a font for each character: the bundled Inter, or one of the system's Noto fonts."""

from dataclasses import dataclass
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path

import pygame
import pygame.freetype
from fontTools import unicodedata

_BUNDLED = Path(__file__).with_name("typefaces")
_GENERAL = ("notosans", "notosanscjksc", "notosanssymbols", "notosanssymbols2", "notosansmath")
_SCRIPTLESS = ("Zyyy", "Zinh", "Zzzz")


@dataclass(frozen=True)
class Face:
    """A font file, and the script whose rules shape the text in it."""

    path: str
    script: str = "Latn"

    @property
    def right_to_left(self) -> bool:
        return bool(unicodedata.script_horizontal_direction(self.script, "LTR") == "RTL")


@lru_cache(maxsize=4096)
def face_for(character: str, bold: bool) -> Face:
    bundled = Face(str(_BUNDLED / f"Inter-{'SemiBold' if bold else 'Regular'}.otf"))
    if character.isascii() or _has(bundled.path, character):
        return bundled
    script = unicodedata.script(character)
    if script in _SCRIPTLESS:
        script = min(unicodedata.script_extension(character))
    name = unicodedata.script_name(script).replace(" ", "").lower()
    for family in (f"notosans{name}", f"notoserif{name}", *_GENERAL):
        path = pygame.font.match_font(family, bold=bold)
        if path and _has(path, character):
            # Digits and signs run left to right, even those of Arabic.
            shaped = character.isalpha() and script not in _SCRIPTLESS
            return Face(path, script if shaped else "Latn")
    return bundled


def find_faces(text: str) -> None:
    """Does the part of drawing a text that waits for the disk, on any thread."""
    for character in set(text):
        for bold in (False, True):
            face_for(character, bold)


@lru_cache(maxsize=128)
def font(face: Face, size_px: int) -> pygame.Font:
    pygame.font.init()
    # From memory, so that no frame waits for the card. The system's fonts are too large for that.
    bundled = Path(face.path).parent == _BUNDLED
    loaded = pygame.Font(BytesIO(_contents(face.path)) if bundled else face.path, size_px)
    loaded.set_script(face.script)
    loaded.set_direction(pygame.DIRECTION_RTL if face.right_to_left else pygame.DIRECTION_LTR)
    return loaded


@cache
def _contents(path: str) -> bytes:
    return Path(path).read_bytes()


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
