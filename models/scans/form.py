"""Takes a whole sheet apart: its print, ruled lines and border, and the marks that are left.

Lengths are in heights of the sheet's own tall letters, about 2.3 mm, since a file's stated
resolution is often wrong.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from models.arrays import Bools, Floats, Pixels
from models.scans.lettering import Lettering, lettering_in
from models.scans.marks import marks_over_pattern
from models.scans.pieces import Pieces, PixelBox
from models.scans.ruling import erase_rules
from models.scans.tracing import pen_width_px

# Several times what a page of small print has.
MAX_MARKS = 20_000

_SKEWS, _FINE_SKEWS = np.arange(-15, 15.1, 0.3), np.arange(-0.3, 0.31, 0.03)
_POINTS_FOR_SKEW = 8_000
# Print makes a form from this many lines and letters. A signature may hold a little by chance.
_FORM_LINES, _FORM_LETTERS = 2, 12
# The height of a letter where there is none to measure, and its bounds, as shares of the width.
_USUAL_LETTER, _LETTER_RANGE = 1 / 45, (1 / 110, 1 / 25)
_SPECK, _CUT_OFF, _SMALL_PRINT = 0.3, 8, 4
_SHORTEST_RULE, _SHORTEST_SIDE, _CORNER = 8, 2, 1.8
_BORDER_DEPTH, _BORDER_STEP, _LEAST_BORDER = 4, 1.7, 0.9
_LONG_EDGE = 25
# The turns that bring the left, top, right and foot to the top.
_QUARTERS = (3, 0, 1, 2)
_LEAST_EMBLEM, _WIDEST_PEN, _LEAST_SYMMETRY = 2, 0.7, 0.93


@dataclass(frozen=True, eq=False)
class Levelled:
    """A sheet's marks, turned level. `turn` takes the picture's pixels to these."""

    darkness: Floats
    pieces: Pieces
    lettering: list[Lettering]
    turn: Floats

    @property
    def is_form(self) -> bool:
        letters = [line.letters for line in self.lettering if line.sure]
        return len(letters) >= _FORM_LINES and sum(letters) >= _FORM_LETTERS


@dataclass(frozen=True, eq=False)
class Form:
    """The parts of a level sheet. `written` says which of the pieces may be by hand.

    `fields` are the rules that can be written on: not a border, or the top of a box.
    """

    sheet: PixelBox
    letter_px: float
    lettering: list[Lettering]
    rules: list[PixelBox]
    fields: list[PixelBox]
    pieces: Pieces
    written: Bools


def may_be_a_form(darkness: Floats) -> bool:
    """A quick look, which spares most signatures the search for print."""
    return cv2.connectedComponents(_darkest(darkness))[0] > _FORM_LETTERS


def _darkest(darkness: Floats) -> Pixels:
    marks: Pixels = (darkness > darkness.max() / 3).view(np.uint8)
    return marks


def levelled(darkness: Floats) -> Levelled:
    level = _turned(darkness, _skew_degrees(_darkest(darkness)))
    # Without print or rules, the slope that was found is only that of the handwriting.
    if any(line.sure for line in level.lettering):
        return level
    ruled = erase_rules(level.pieces.marks(level.pieces.area > 0), len(darkness.T) / 2)
    return level if ruled else _turned(darkness, 0)


def _turned(darkness: Floats, degrees: float) -> Levelled:
    size = darkness.shape[::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1)
    if degrees:
        darkness = np.asarray(cv2.warpAffine(darkness, turn, size))
    pieces = Pieces.of(marks_over_pattern(darkness))
    lettering = lettering_in(pieces) if len(pieces) <= MAX_MARKS else []
    return Levelled(darkness, pieces, lettering, np.asarray(turn))


def _skew_degrees(marks: Pixels) -> float:
    """The slope at which the undersides of the marks fall in the fewest rows."""
    y, x = np.divmod(np.flatnonzero(marks[:-1] > marks[1:]), len(marks.T))
    if not len(x):
        return 0.0
    some = np.random.default_rng(0).permutation(len(x))[:_POINTS_FOR_SKEW]
    x, y = x[some], y[some] + len(marks.T)

    def sharpness(degrees: float) -> float:
        rows = np.bincount((2 * (y - x * np.tan(np.radians(degrees)))).astype(np.intp))
        return float(np.square(np.convolve(rows, [1, 2, 2, 1])).sum())

    return round(float(max(max(_SKEWS, key=sharpness) + _FINE_SKEWS, key=sharpness)), 2)


def form_of(level: Levelled) -> Form | None:
    """None if nothing is marked."""
    pieces, width_px = level.pieces, len(level.darkness.T)
    printed = [line for line in level.lettering if line.sure]
    usual_px = np.median([line.letter_px for line in printed] or _USUAL_LETTER * width_px)
    letter_px = float(np.clip(usual_px, *np.multiply(_LETTER_RANGE, width_px)))
    if not (large := pieces.extent > letter_px / 2).any():
        return None
    sheet = pieces.box(large)
    marks = pieces.marks(~_in_print(pieces, printed))
    rules = erase_rules(marks, _SHORTEST_RULE * letter_px)
    sides = _erase_sides(marks, rules, letter_px)
    inner = _erase_border(marks, pieces, sheet, letter_px)

    pieces = Pieces.of(marks)
    # Letters that touched a rule stand free now.
    lettering = [
        replace(line, sure=line.sure or _is_small_print(line, letter_px))
        for line in (*printed, *lettering_in(pieces))
        if line.box.rows_shared(inner) > line.box.height / 2
    ]
    written = (pieces.extent >= _SPECK * letter_px) & pieces.centred_in(inner)
    written &= ~_in_print(pieces, [line for line in lettering if line.sure])
    for line in (*rules, *sides):
        written &= ~pieces.within(line.grown(2, 2))
    written &= ~_rest_of_boxes(pieces, rules, letter_px)
    _drop_emblems(pieces, written, letter_px)
    fields = [rule for rule in rules if _is_field(rule, rules, sides, sheet, letter_px)]
    return Form(sheet, letter_px, lettering, rules, fields, pieces, written)


def _in_print(pieces: Pieces, lines: list[Lettering]) -> Bools:
    """With the dots, accents and stops around each line."""
    printed = np.zeros(len(pieces), bool)
    for line in lines:
        printed |= pieces.within(line.box.grown(1.5 * line.letter_px, 0.4 * line.letter_px))
        # A stroke that crosses the line cuts its last letters off from it.
        beyond = pieces.within(line.box.grown(_CUT_OFF * line.letter_px, 1))
        printed |= beyond & (np.abs(pieces.foot - line.foot) <= 1)
    return printed


def _erase_sides(marks: Pixels, rules: list[PixelBox], letter_px: float) -> list[PixelBox]:
    """A tall letter can be as straight as print, so a side must run from one rule to another."""
    reach = _CORNER * letter_px

    def joins_rules(turned: PixelBox) -> bool:
        x, ends = turned.middle[1], (turned.left, turned.right)
        rows = [rule.top for rule in rules if rule.left - reach < x < rule.right + reach]
        above, below = ([row for row in rows if abs(row - end) < reach] for end in ends)
        if turned.width < 4 * letter_px:  # too short to be sure of, unless it meets both
            above, below = ([row for row in rows if abs(row - end) < 6] for end in ends)
        return turned.width > len(marks) / 1.5 or bool(above and below)

    turned = np.ascontiguousarray(marks.T)
    sides = erase_rules(turned, _SHORTEST_SIDE * letter_px, joins_rules, dashed=False)
    marks[:] = turned.T
    return [PixelBox(top, left, foot, right) for left, top, right, foot in sides]


def _rest_of_boxes(pieces: Pieces, rules: list[PixelBox], letter_px: float) -> Bools:
    """Round corners, and sides too pale to be found whole: they are in line with rules' ends."""
    slight = (pieces.width < letter_px / 2) | (pieces.height < 1.3 * letter_px)
    rest = np.zeros(len(pieces), bool)
    for x in {end for rule in rules for end in (rule.left, rule.right)}:
        rows = [r.top for r in rules if min(abs(r.left - x), abs(r.right - x)) < letter_px]
        if len(rows) > 1:
            rest |= pieces.within(PixelBox(x, min(rows), x, max(rows)).grown(1.2 * letter_px, 4))
    return rest & slight


def _is_small_print(line: Lettering, letter_px: float) -> bool:
    """Its letters may have run together, but no hand writes so small and so long in line."""
    return line.letter_px < 1.1 * letter_px and line.box.width > _SMALL_PRINT * line.letter_px


def _is_field(
    rule: PixelBox, rules: list[PixelBox], sides: list[PixelBox], sheet: PixelBox, letter_px: float
) -> bool:
    reach = _CORNER * letter_px
    beside = [side for side in sides if side.columns_shared(rule) > -reach]
    starts, ends = ([abs(side[end] - rule.top) < reach for side in beside] for end in (1, 3))
    is_lid = any(starts) and not any(ends)
    in_line_px = sum(each.width for each in rules if abs(each.top - rule.top) < letter_px / 2)
    is_border = in_line_px > 0.85 * sheet.width and not (
        sheet.top + reach < rule.top < sheet.foot - reach
    )
    return not (is_lid or is_border)


def _erase_border(marks: Pixels, pieces: Pieces, sheet: PixelBox, letter_px: float) -> PixelBox:
    """Erases bands along the edges that are inked from end to end. Returns what is inside."""
    depth, step = round(_BORDER_DEPTH * letter_px), max(round(_BORDER_STEP * letter_px), 1)
    depths, sides = [], 0
    strips = [np.rot90(marks[sheet.window], quarter)[:depth] for quarter in _QUARTERS]
    for quarter, strip in zip(_QUARTERS, strips, strict=True):
        whole = np.rot90(pieces.labels[sheet.window], quarter)[:depth] > 0
        near = cv2.dilate(np.ascontiguousarray(whole).view(np.uint8), np.ones((3, 1), np.uint8))
        inked = np.maximum.reduceat(near, np.arange(0, len(strip.T), step), axis=1).mean(axis=1)
        rows = np.flatnonzero(inked >= _LEAST_BORDER)
        # A rule further in, with blank paper outside it, is no part of the border.
        rows = rows[np.cumsum(np.diff(rows, prepend=0) > 1.5 * letter_px) == 0]
        sides += bool(len(rows))
        # A plain rule is gone already, and the strokes that crossed it must stay.
        ornate = len(rows) and (
            len(rows) > letter_px / 3 + 5 or strip[rows].any(axis=0).mean() > 0.3
        )
        depths.append(int(rows[-1]) + 3 if ornate else 0)
    for side, strip in enumerate(strips):
        # Writing can fill a short edge too.
        if sides < 4 and len(strip.T) < _LONG_EDGE * letter_px:
            depths[side] = 0
        strip[: depths[side]] = 0
    left, top, right, foot = depths
    return PixelBox(sheet.left + left, sheet.top + top, sheet.right - right, sheet.foot - foot)


def _drop_emblems(pieces: Pieces, written: Bools, letter_px: float) -> None:
    """Logos and rings, which are solid or symmetrical, with the letters in them."""
    large = written & (np.minimum(pieces.width, pieces.height) > _LEAST_EMBLEM * letter_px)
    for piece in np.flatnonzero(large)[:, None]:
        box = pieces.box(piece)
        marks = pieces.marks(piece, box)
        near = np.asarray(cv2.dilate(marks, np.ones((3, 3), np.uint8)), np.uint8)
        mirrored = max(np.count_nonzero(marks & np.flip(near, axis)) for axis in (0, 1, None))
        pen_px, area = pen_width_px(marks), np.count_nonzero(marks)
        # A single stroke is symmetrical too.
        is_drawn = area / pen_px > 2 * np.hypot(*marks.shape) and mirrored > _LEAST_SYMMETRY * area
        if is_drawn or pen_px > _WIDEST_PEN * letter_px:
            written[piece] = False
            written &= ~(pieces.within(box) & (pieces.height < _LEAST_EMBLEM * letter_px))
