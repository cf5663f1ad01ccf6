"""Seven numbers that describe a signature's image (Da Sacco, Garzia and Cusani, section 4)."""

import cv2
import numpy as np

from models.arrays import Floats, Pixels
from models.image.grey import binarise, render_grey
from models.image.render import Image
from models.ink.ink import Ink

FEATURE_NAMES = (
    "height / width",
    "ink / width (mm)",
    "mean x from the left (mm)",
    "mean y from the top (mm)",
    "left / right of the centroid",
    "above / below the centroid",
    "area (mm²)",
)

# By pattern: 1 is the top-left pixel, 2 top-right, 4 bottom-left and 8 bottom-right.
_PATTERN_AREA = np.array([0, 2, 2, 4, 2, 4, 6, 7, 2, 6, 4, 7, 4, 7, 7, 8]) / 8


def features_of(ink: Ink) -> Floats:
    return seven_features(binarise(render_grey(ink)))


def seven_features(binary: Image) -> Floats:
    """All are above zero: distances run to the outer edge of the outermost pixel."""
    left, top, width, height = cv2.boundingRect(binary.pixels)
    pixels = binary.pixels[top : top + height, left : left + width]
    count, mean_x, mean_y = _mass(pixels)
    _, centroid_x, centroid_y = _mass(_envelope(pixels))
    mm = binary.mm_per_px
    return np.array(
        [
            height / width,
            count / width * mm,
            mean_x * mm,
            mean_y * mm,
            centroid_x / (width - centroid_x),
            centroid_y / (height - centroid_y),
            pattern_area(pixels) * mm**2,
        ]
    )


def pattern_area(pixels: Pixels) -> float:
    """The area in pixels, summed over every 2 x 2 window that touches the ink."""
    bits = cv2.copyMakeBorder((pixels > 0).view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    pairs = bits[:, :-1] + 2 * bits[:, 1:]
    patterns = pairs[:-1] + 4 * pairs[1:]
    return float(np.bincount(patterns[patterns > 0], minlength=16) @ _PATTERN_AREA)


def _envelope(pixels: Pixels) -> Pixels:
    """The ink with everything that its outline encloses."""
    outlines, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    filled = np.zeros_like(pixels)
    cv2.fillPoly(filled, outlines, (1,))
    return filled


def _mass(pixels: Pixels) -> tuple[float, float, float]:
    """How many pixels are set, and their mean distance from the left and the top edge."""
    moments = cv2.moments(pixels, binaryImage=True)
    count = moments["m00"]
    return count, moments["m10"] / count + 0.5, moments["m01"] / count + 0.5
