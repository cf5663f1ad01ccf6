"""Sets text of any script and direction into lines, in a font that has each character."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import pygame
from bidi.algorithm import get_base_level, get_display

from kiosk.locale import signs
from kiosk.screens.drawing.fonts import Face, face_for, font, is_box, is_named
from kiosk.screens.drawing.theme import Colour
from kiosk.service.text import JOINERS, visible

LINE_HEIGHT = 1.3
# Right-to-left letters, each of which stands for one word while a line is put in order. There are
# two kinds, since a date reads one way after Arabic (AL) and the other way after Hebrew (R).
_FIRST_STAND_IN = {"AL": 0xFBD3, "R": 0x1E800}
_MARKS = {"L": "\u200e", "R": "\u200f", "AL": "\u061c"}
# By category: gaps, and characters that are newer than this Python and so have no direction.
_DRAWN_AS = dict.fromkeys(("Cc", "Cs", "Zl", "Zp", "Zs"), " ") | {"Cn": "\ufffd"}
_MARGIN = " " * 8  # Wider than any mark stands out of its word.


@dataclass(frozen=True)
class Style:
    """The size and weight of a text."""

    size_px: int
    bold: bool = False


@dataclass(frozen=True)
class Line:
    """One line of a paragraph, with what its order depends on.

    `right_to_left` is the paragraph's direction, and `follows` that of the letter before the line.
    """

    text: str
    right_to_left: bool = False
    follows: str = ""


@lru_cache(maxsize=256)
def wrap(text: str, style: Style, width_px: int) -> tuple[Line, ...]:
    lines: list[Line] = []
    for paragraph in map(_printable, text.splitlines()):
        right_to_left = bool(get_base_level(paragraph))
        line, used_px, follows = "", 0, ""
        for word in re.findall(r"[^ ]+ *", paragraph):
            whole = _advance_px(word.rstrip(" "), style) <= width_px
            for piece in [word] if whole else _clusters(word):
                if line and used_px + _advance_px(piece.rstrip(" "), style) > width_px:
                    lines.append(Line(line.rstrip(" "), right_to_left, follows))
                    line, used_px, follows = "", 0, _direction_after(line, follows)
                line += piece
                used_px += _advance_px(piece, style)
        lines.append(Line(line.rstrip(" "), right_to_left, follows))
    return tuple(lines)


def one_line(text: str) -> Line:
    printable = _printable(text)
    return Line(printable, bool(get_base_level(printable)))


def width_px(line: Line, style: Style) -> int:
    return _advance_px(line.text, style)


def draw(
    surface: pygame.Surface, line: Line, style: Style, colour: Colour, x_px: int, baseline_px: int
) -> None:
    # A line with a number in it seldom comes twice, and page numbers alone would fill the cache.
    has_number = len(line.text) > 1 and any(map(str.isdigit, line.text))
    for image, ascent_px in (_images if has_number else _cached_images)(line, style, colour):
        surface.blit(image, (x_px, baseline_px - ascent_px))
        x_px += image.width


def visual_runs(line: Line, bold: bool) -> list[tuple[Face, str]]:
    """The line from left to right, in pieces that one font can shape, each in reading order."""
    directions = {line.follows, *map(unicodedata.bidirectional, line.text)}
    if not line.right_to_left and directions.isdisjoint(("R", "AL", "AN")):
        return _runs(line.text, bold)
    words: dict[str, tuple[Face, str]] = {}
    outline = _MARKS.get(line.follows, "")
    for face, run in _runs(line.text, bold):
        if face.right_to_left:
            first = _FIRST_STAND_IN["AL" if _direction_after(run, "R") == "AL" else "R"]
            words[stand_in := chr(first + len(words))] = face, run
            outline += stand_in
        else:
            outline += run
    ordered = visible(get_display(outline, base_dir="R" if line.right_to_left else "L"))
    runs: list[tuple[Face, str]] = []
    for is_word, group in groupby(ordered, key=words.__contains__):
        piece = "".join(group)
        runs += [words[key] for key in piece] if is_word else _runs(piece, bold)
    return runs


def _images(line: Line, style: Style, colour: Colour) -> list[tuple[pygame.Surface, int]]:
    images = []
    for face, run in visual_runs(line, style.bold):
        sized = font(face, style.size_px)
        if sized.size(run)[0]:
            image = sized.render(run, True, colour)
            for box in _boxes(run, face, sized):
                pygame.draw.rect(image, colour, box, max(1, style.size_px // 16))
            moved_px = _moved_down_px(run, sized) if image.height > sized.get_height() else 0
            ascent_px = sized.get_ascent() + moved_px
            # Only a pile of marks rises further, and it would cover the line above.
            top_px = max(0, ascent_px - math.ceil(LINE_HEIGHT * style.size_px))
            image = image.subsurface(0, top_px, image.width, image.height - top_px)
            images.append((image, ascent_px - top_px))
    return images


def _moved_down_px(run: str, sized: pygame.Font) -> int:
    """How far SDL_ttf moves a text down to make room for its marks. Only its underline tells."""
    sized.underline = True
    images = [sized.render(f"{_MARGIN}{one}{_MARGIN}", True, "black") for one in (run, "")]
    sized.underline = False
    moved, plain = (one.subsurface(0, 0, 1, one.height).get_bounding_rect() for one in images)
    return moved.top - plain.top


def _boxes(run: str, face: Face, sized: pygame.Font) -> Iterator[pygame.Rect]:
    """One for each letter that no font has. The bundled typeface would leave only a gap."""
    if run.isascii() or not face.is_bundled:
        return
    for at, character in enumerate(run):
        if is_box(character, face):
            left_px, right_px = (sized.size(run[:end])[0] for end in (at, at + 1))
            height_px = round(0.75 * sized.point_size)
            box = pygame.Rect(
                left_px, sized.get_ascent() - height_px, right_px - left_px, height_px
            )
            yield box.inflate(-box.width // 4, 0)


_cached_images = lru_cache(maxsize=512)(_images)


@lru_cache(maxsize=4096)
def _advance_px(text: str, style: Style) -> int:
    return sum(font(face, style.size_px).size(run)[0] for face, run in _runs(text, style.bold))


def _runs(text: str, bold: bool) -> list[tuple[Face, str]]:
    if text.isascii():
        return [(face_for(" ", bold), text)]
    by_face = groupby(_clusters(text), key=lambda cluster: face_for(cluster[0], bold))
    return [(face, "".join(clusters)) for face, clusters in by_face]


def _clusters(text: str) -> list[str]:
    """Each letter with its accents and joiners. A space has none, as it ends a word."""
    clusters: list[str] = []
    for character in text:
        is_mark = character in JOINERS or unicodedata.category(character)[0] == "M"
        if is_mark and clusters and clusters[-1] != " ":
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _printable(text: str) -> str:
    """The text as the service signs it, in characters that can be drawn."""
    # The narrow no-break space holds a number together, which a plain one would not.
    text = unicodedata.normalize("NFC", visible(text)).replace("\u202f", "\xa0")
    return "".join(
        character
        if character == "\xa0"
        else _DRAWN_AS.get(unicodedata.category(character), character)
        for character in _with_signs_named(text)
    )


def _with_signs_named(text: str) -> str:
    """With its name, in brackets, for each sign that no font has."""
    names = {one: signs.name_of(one) for one in set(text) if is_named(one)}
    if not names or {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, text)):
        return text.translate(str.maketrans(names))
    # The marks keep a name's Latin letters from turning the paragraph, or a date that follows.
    pieces, follows = [], "R" if get_base_level(text) else "L"
    for one in text:
        follows = _direction_after(one, follows)
        outer, inner = _MARKS[follows], _MARKS["L"]
        pieces.append(f"{outer}{inner}{names[one]}{inner}{outer}" if one in names else one)
    return "".join(pieces)


def _direction_after(text: str, before: str) -> str:
    """The direction of the last letter, if the text has one."""
    directions = map(unicodedata.bidirectional, reversed(text))
    return next((one for one in directions if one in _MARKS), before)
