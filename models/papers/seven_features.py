"""Seven numbers that describe a signature's image (Da Sacco, Garzia and Cusani, section 4)."""

import cv2
import numpy as np

from models.arrays import Floats, Pixels
from models.image.grey import binarise, render_grey
from models.image.render import Image, spread_of
from models.ink.ink import Ink

_OUTSIDE = 128


def features_of(ink: Ink) -> Floats:
    return seven_features(binarise(render_grey(ink)))


def seven_features(binary: Image) -> Floats:
    """All are above zero: distances run to the outer edge of the outermost pixel."""
    left, top, width, height = cv2.boundingRect(binary.pixels)
    pixels = binary.pixels[top : top + height, left : left + width]
    ink = spread_of(pixels)
    mean_x, mean_y = ink.centre + 0.5
    centroid_x, centroid_y = spread_of(_envelope(pixels)).centre - 0.5
    mm = binary.mm_per_px
    return np.array(
        [
            height / width,
            ink.pixels / width * mm,
            mean_x * mm,
            mean_y * mm,
            centroid_x / (width - centroid_x),
            centroid_y / (height - centroid_y),
            pattern_area(pixels) * mm**2,
        ]
    )


def pattern_area(pixels: Pixels) -> float:
    """The area in pixels, summed over every 2 x 2 window that touches the ink.

    A window counts a quarter for each pixel of ink, an eighth more if it has three, and a quarter
    more if it has a diagonal pair alone.
    """
    framed = _framed(pixels)
    # With the rows end to end, the pixel below is a fixed way on. The frame keeps rows apart.
    ink, down = (framed.ravel() > 0).view(np.uint8), framed.shape[1]
    falling, rising = ink[: -down - 1] + ink[down + 1 :], ink[1:-down] + ink[down:-1]
    threes, diagonals = falling + rising == 3, falling ^ rising == 2
    return np.count_nonzero(ink) + np.count_nonzero(threes) / 8 + np.count_nonzero(diagonals) / 4


def _envelope(pixels: Pixels) -> Pixels:
    """The ink with everything that its outline encloses, in a frame of one pixel."""
    flooded = _framed(pixels)
    cv2.floodFill(flooded, None, (0, 0), (_OUTSIDE,))
    return np.asarray(flooded != _OUTSIDE).view(np.uint8)


def _framed(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.copyMakeBorder(pixels, 1, 1, 1, 1, cv2.BORDER_CONSTANT), np.uint8)
