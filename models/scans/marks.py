"""A picture's ink, told from its paper."""

import cv2
import numpy as np

from models.arrays import Floats, Pixels

# Paper is looked for within this share of the picture's longer side: more than any stroke's width.
_PAPER_REACH = 1 / 14
# Anything wide that is darker than this share of the brightest paper is the desk, or a blot.
_DIMMEST_PAPER = 0.22
_LEAST_DARKNESS = 0.04
_NOISE_DEVIATIONS = 5
# A stroke ends where it has faded to this share of its own middle, be that faint or black.
_EDGE = 0.5
_EDGE_REACH = 1 / 120
# A mark is this much darker than a pattern that shows in most of so many tiles across the sheet,
# and has this share of the darkest ink's darkness.
_OVER_PATTERN, _TILES, _LEAST_OF_INK = 1.3, 40, 0.22


def darkness_of(grey: Pixels) -> Floats:
    """The share of the nearby paper's light that each pixel takes away."""
    if np.median(grey[::4, ::4]) < 40 and grey.max() > 200:  # a negative, as microfilm gives
        grey = 255 - grey
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.8)
    # Padding keeps a shadow that deepens toward the edge from passing for a stroke.
    reach = int(max(grey.shape) * _PAPER_REACH / 2) + 2
    padded = cv2.copyMakeBorder(smooth, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, _square(reach))
    paper = closed[reach:-reach, reach:-reach]
    darkness = cv2.subtract(paper, smooth) / np.maximum(paper, 40, dtype=np.float32)
    darkness -= np.median(darkness[::4, ::4])
    if paper.min() < (off_the_sheet := _DIMMEST_PAPER * paper.max()):
        darkness[cv2.erode(paper, _square(reach)) < off_the_sheet] = 0
    return np.asarray(darkness, np.float32)


def marks_in(darkness: Floats, least: float = _LEAST_DARKNESS) -> Pixels:
    """1 wherever something darker than the paper's grain lies."""
    grain = 1.5 * float(np.median(np.abs(darkness[::4, ::4])))
    middle = cv2.dilate(darkness, _square(int(max(darkness.shape) * _EDGE_REACH / 2) + 2))
    floor = max(least, _NOISE_DEVIATIONS * grain)
    marks: Pixels = (darkness > np.maximum(_EDGE * middle, floor)).view(np.uint8)
    return marks


def marks_over_pattern(darkness: Floats) -> Pixels:
    """As `marks_in`, less a security pattern: the darkest thing in the emptier parts of a sheet."""
    side = max(max(darkness.shape) // _TILES, 2)
    peaks = cv2.dilate(darkness, np.ones((side, side), np.uint8))[::side, ::side]
    pattern, ink = np.percentile(peaks, (30, 97))
    least = np.clip(_OVER_PATTERN * pattern, _LEAST_OF_INK * ink, _EDGE * ink)
    return marks_in(darkness, max(float(least), _LEAST_DARKNESS))


def _square(reach: int) -> Pixels:
    return np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
