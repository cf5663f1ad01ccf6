"""Finds the lines of print on a level sheet: letters of type share their feet and their heads."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from models.arrays import Floats, Ints
from models.scans.pieces import Pieces, PixelBox

_LOWEST_PX = 4
# A share of the sheet's width.
_TALLEST = 0.07
_NEIGHBOURS = 6
# In heights of a letter.
_WIDEST_SPACE, _WIDEST_WORD, _IN_LINE = 1.3, 12, 0.04
_MOST_TALLER, _FIGURE_HEIGHT, _FIGURE_WIDTH = 2.1, 0.85, 0.8
# Dots and dashes fill more of their boxes than letters do.
_MOST_COVER = 0.78
# A line is surely print with this many letters in line, if they are this share of its pieces.
_SURE_LETTERS, _SURE_SHARE = 5, 0.6
# Small letters run together. Then this share of the columns ends on the line's foot, and as many
# on its head, over this many heights.
_SMALL_PX, _FLAT_SHARE, _FLAT_LENGTH = 36, 0.45, 4


@dataclass(frozen=True)
class Lettering:
    """Pieces in a row. Unless it is `sure`, they are so few that a hand may have aligned them.

    `letters` is how many stand on its foot, `hanging` how many hang from one head, and `figures`
    how many stand at its full height, as capitals and digits do.
    """

    box: PixelBox
    foot: float
    letter_px: float
    letters: int
    hanging: int
    figures: int
    sure: bool


def lettering_in(pieces: Pieces) -> list[Lettering]:
    height = pieces.height
    fits = (height >= _LOWEST_PX) & (height <= _TALLEST * len(pieces.labels.T))
    letters = np.flatnonzero(fits & (pieces.width <= _WIDEST_WORD * height))
    if len(letters) < 2:
        return []
    left, right, top, foot = (
        each[letters] for each in (pieces.left, pieces.right, pieces.top, pieces.foot)
    )
    # Rows count for more, so that the nearest are in the same line and not the next.
    ends, starts = (np.column_stack([x, 1.5 * (top + foot)]) for x in (right, left))
    other = KDTree(starts).query(ends, min(_NEIGHBOURS, len(letters)))[1]
    one = np.broadcast_to(np.arange(len(letters))[:, None], other.shape)
    low, high = np.sort([(foot - top)[one], (foot - top)[other]], axis=0)
    out_of_line = np.minimum(np.abs(foot[one] - foot[other]), np.abs(top[one] - top[other]))
    linked = (out_of_line <= _slack_px(high)) & (high <= _MOST_TALLER * low)
    linked &= np.abs(left[other] - right[one]) <= _WIDEST_SPACE * high
    links = coo_array((linked[linked], (one[linked], other[linked])), shape=(len(letters),) * 2)
    row_of = connected_components(links, directed=False)[1]
    rows = np.split(letters[np.argsort(row_of)], np.cumsum(np.bincount(row_of))[:-1])
    return [line for row in rows if (line := _lettering(pieces, row))]


def _slack_px(height: Ints | int) -> Floats:
    return np.asarray(np.maximum(_IN_LINE * height, 1.0))


def _lettering(pieces: Pieces, row: Ints) -> Lettering | None:
    if len(row) == 1 and pieces.width[row[0]] < _FLAT_LENGTH * pieces.height[row[0]]:
        return None
    box, top, foot = pieces.box(row), pieces.top[row], pieces.foot[row]
    height = foot - top
    if pieces.area[row].sum() > _MOST_COVER * (height * pieces.width[row]).sum():
        return None
    letter_px = float(np.sort(height)[len(row) * 9 // 10])
    slack = float(_slack_px(int(letter_px)))
    base = _commonest(foot, slack)
    standing = np.abs(foot - base) <= slack
    heads = top[standing]
    tall = np.abs(heads - _commonest(heads, slack)) <= slack
    rest = heads[~tall]
    short = int((np.abs(rest - _commonest(rest, slack)) <= slack).sum()) if len(rest) > 1 else 0
    in_line = int(tall.sum()) + short * (short > 1)
    sure = in_line >= max(_SURE_LETTERS, _SURE_SHARE * len(row)) or _is_flat(pieces, row, slack)
    if not sure and (standing.sum() < 2 or in_line < _SURE_SHARE * len(row) - 1):
        return None
    hanging = int((np.abs(top - _commonest(top, slack)) <= slack).sum())
    # Figures that run together count by their width.
    widths = pieces.width[row][standing & (height > _FIGURE_HEIGHT * letter_px)]
    figures = int(np.rint(widths / letter_px / _FIGURE_WIDTH).clip(1).sum())
    return Lettering(box, base, letter_px, int(standing.sum()), hanging, figures, sure)


def _commonest(rows: Ints, slack_px: float) -> float:
    """The middle of the band, twice the slack wide, that holds most of them."""
    lowest, reach = rows.min(), int(slack_px)
    counts = np.convolve(np.bincount(rows - lowest), [1] * reach + [1.01] + [1] * reach)
    return float(lowest + counts.argmax() - reach)


def _is_flat(pieces: Pieces, row: Ints, slack_px: float) -> bool:
    box = pieces.box(row)
    if box.width < _FLAT_LENGTH * box.height or box.height > _SMALL_PX:
        return False
    marks = pieces.marks(row, box)
    marks = marks[:, marks.any(axis=0)]
    heads, feet = marks.argmax(axis=0), len(marks) - marks[::-1].argmax(axis=0)
    # An underline or a box is flat too, but letters fill their line with upright strokes.
    uprights = np.count_nonzero(np.diff(marks[len(marks) // 2])) / 2
    if np.median(feet - heads) < 0.45 * box.height or uprights < box.width / box.height:
        return False
    shares = [np.mean(np.abs(x - _commonest(x, slack_px)) <= slack_px) for x in (heads, feet)]
    return bool(min(shares) >= _FLAT_SHARE)
