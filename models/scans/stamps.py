"""Finds stamps by their exact outline, and lifts those of another colour off the writing."""

import cv2
import numpy as np

from models.arrays import Floats, Ints, Pixels
from models.scans.pieces import Pieces, PixelBox

# Shares of the picture's longer side.
_SMALLEST, _LARGEST, _BREAKS = 0.04, 0.7, (0, 0.008, 0.025)
_COARSE = 4
# This share of an exact outline has ink within that share of its length.
_LEAST_INKED, _ON_OUTLINE = 0.7, 0.012
_INSIDE, _MOST_INSIDE = (0.9, 0.8, 0.7), 0.6
_LEAST_ROUNDNESS = 0.25
# A box this close to level is the form's own, unless it has this share of all that is in its
# colour, and this many letters.
_LEVEL_DEGREES, _OWN_COLOUR, _LETTERS = 4, 0.9, 10
_LEAST_DARKNESS, _LEAST_SATURATION = 0.15, 0.3
_HUES, _SAME_HUE = 36, np.radians(22)
_MOST_COLOURS, _LEAST_PIXELS = 4, 150
_PRIMARIES = np.exp(2j * np.pi * np.arange(3) / 3).astype(np.complex64)


def _outline(points: Ints, marks: Pixels) -> Ints | None:
    """The exact ellipse or oblong that encloses those points, if the marks draw one."""
    hull = cv2.convexHull(points)
    centre, size, degrees = cv2.minAreaRect(hull)
    if len(hull) < 5 or max(size) > min(min(size) / _LEAST_ROUNDNESS, _LARGEST * max(marks.shape)):
        return None
    (x, y), (width, height), turn = cv2.fitEllipse(hull)
    outlines = []
    if 0 < width <= height < 1.2 * max(size):
        axes = round(width / 2), round(height / 2)
        outlines.append(
            np.asarray(cv2.ellipse2Poly((round(x), round(y)), axes, round(turn), 0, 360, 5))
        )
    left, top, across, down = cv2.boundingRect(hull)
    own = np.ascontiguousarray(marks[top : top + down, left : left + across])
    is_alone = own.sum() > _OWN_COLOUR * marks.sum() and cv2.connectedComponents(own)[0] > _LETTERS
    if is_alone or _LEVEL_DEGREES < degrees % 90 < 90 - _LEVEL_DEGREES:
        corners = cv2.boxPoints((centre, size, degrees))
        outlines.append(np.linspace(corners, np.roll(corners, -1, 0), 20, axis=1).reshape(-1, 2))
    reach = max(round(_ON_OUTLINE * max(size)), 2)

    def inked(outline: Ints) -> float:
        near = (PixelBox(x, y, x + 1, y + 1).grown(reach, reach) for x, y in outline.tolist())
        return float(np.mean([marks[box.window].any() for box in near]))

    best = max((np.rint(each).astype(np.int32) for each in outlines), key=inked, default=None)
    if best is None or inked(best) < _LEAST_INKED:
        return None
    # Any line through a block of print or a dense signature is inked, but a stamp is clear inside.
    inner = (np.rint(centre + (best - centre) * share).astype(np.int32) for share in _INSIDE)
    return best if min(map(inked, inner)) < _MOST_INSIDE * inked(best) else None


def without_stamps(darkness: Floats, colour: Pixels) -> Floats:
    """The same darkness, less what each coloured stamp adds to it."""
    at = np.flatnonzero(darkness > _LEAST_DARKNESS)
    paper = np.median(colour[::8, ::8], axis=(0, 1)).astype(np.float32).clip(1)
    taken = _density(colour.reshape(-1, 3)[at], paper)
    tint = taken @ _PRIMARIES
    coloured = np.abs(tint) > _LEAST_SATURATION * taken.max(axis=1, initial=0.1)
    at, taken, tint = at[coloured], taken[coloured], tint[coloured]
    for _ in range(_MOST_COLOURS):
        if len(at) < _LEAST_PIXELS:
            break
        counts, edges = np.histogram(np.angle(tint), _HUES, (-np.pi, np.pi))
        hue = np.exp(1j * (edges[counts.argmax()] + np.pi / _HUES))
        alike = np.abs(np.angle(tint / hue)) < _SAME_HUE
        layer = np.zeros(darkness.shape, np.uint8)
        layer.flat[at[alike]] = 1
        for outline in _outlines(layer):
            inside = np.zeros_like(layer)
            cv2.fillConvexPoly(inside, outline, 1)
            cv2.polylines(inside, [outline], True, 1, 9 + np.ptp(outline, axis=0).max() // 25)
            if (own := alike & inside.ravel()[at].view(bool)).any():
                darkness = _lifted(darkness, colour, paper, inside, np.median(taken[own], axis=0))
        at, taken, tint = at[~alike], taken[~alike], tint[~alike]
    return darkness


def _density(colours: Pixels | Floats, paper: Floats) -> Floats:
    """How much red, green and blue is absorbed. Inks that lie on each other add up in this."""
    return np.asarray(np.log((paper + 20) / (colours + np.float32(20))).clip(0))


def _outlines(layer: Pixels) -> list[Ints]:
    """The pen breaks a stamp's outline where it crosses, so ever wider gaps are bridged."""
    coarse = cv2.dilate(layer, np.ones((_COARSE, _COARSE), np.uint8))[::_COARSE, ::_COARSE]
    points = np.asarray(cv2.findNonZero(layer), np.int32).reshape(-1, 2)
    columns, rows = (points // _COARSE).T
    outlines, free = [], np.ones(len(points), bool)
    for share in _BREAKS:
        reach = round(share * max(coarse.shape)) + 1
        blobs = Pieces.of(np.asarray(cv2.dilate(coarse, np.ones((reach, reach), np.uint8))))
        large = np.minimum(blobs.width, blobs.height) - reach > _SMALLEST * max(coarse.shape)
        blob_of = blobs.labels[rows, columns] - 1
        for blob in np.flatnonzero(large):
            own = free & (blob_of == blob)
            if own.sum() > _LEAST_PIXELS and (outline := _outline(points[own], layer)) is not None:
                outlines.append(outline)
                free &= ~own
    return outlines


def _lifted(darkness: Floats, colour: Pixels, paper: Floats, inside: Pixels, ink: Floats) -> Floats:
    left, top, width, height = cv2.boundingRect(inside)
    window = slice(top, top + height), slice(left, left + width)
    taken = _density(np.asarray(cv2.GaussianBlur(colour[window], (0, 0), 0.8), np.uint8), paper)
    # The stamp lets most of one primary through, so whatever takes that away is another ink.
    clear, dense = int(ink.argmin()), int(ink.argmax())
    leak = min(ink[clear] / ink[dense], 0.6)
    other = (taken[..., clear] - leak * taken[..., dense]) / (1 - leak)
    left_over = np.minimum(1 - np.exp(-other.clip(0)), darkness[window])
    darkness = darkness.copy()
    darkness[window] = np.where(inside[window], left_over, darkness[window])
    return darkness
