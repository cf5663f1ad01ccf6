"""Thins strokes to lines one pixel wide, by Zhang and Suen's algorithm (CACM 27, 1984).

Stored scans were thinned in this way. Another algorithm's lines lie half a pixel off, and
Guo and Hall's cost a genuine signature a point of its score against them.
"""

import cv2
import numpy as np

from models.arrays import Bools, Pixels

# Each neighbour's bit in a pixel's code, going round from the one to its right.
_BITS = np.array([[8, 4, 2], [16, 0, 1], [32, 64, 128]], np.float32)


def _kept_by_code(first: int) -> Pixels:
    """For each code, whether the pixel outlasts a pass that peels from neighbour `first`'s side."""
    around = np.roll(np.arange(256) >> np.arange(8)[:, None] & 1, -first, axis=0).astype(bool)
    count, runs = around.sum(axis=0), (~around & np.roll(around, -1, axis=0)).sum(axis=0)
    is_on_that_side = ~(around[0] & around[6] & (around[2] | around[4]))
    # With only two neighbours it stays, or diagonal lines would be eaten from their ends.
    is_peeled = (runs == 1) & (count >= 3) & (count <= 6) & is_on_that_side
    return np.asarray(~is_peeled, np.uint8)


_PASSES = _kept_by_code(0), _kept_by_code(4)


def thinned(marks: Bools) -> Bools:
    left, before = marks.astype(np.uint8), -1
    while before != (before := cv2.countNonZero(left)):
        for kept in _PASSES:
            codes = cv2.filter2D(left, -1, _BITS, borderType=cv2.BORDER_CONSTANT)
            left &= np.asarray(cv2.LUT(codes, kept), np.uint8)
    # A round dot can shrink to a square of four, which one pass takes whole.
    count, pieces, _, centres = cv2.connectedComponentsWithStats(marks.astype(np.uint8))
    lines = left.astype(bool)
    x, y = centres[np.setdiff1d(np.arange(1, count), pieces[lines])].astype(int).T
    lines[y, x] = True
    return lines
