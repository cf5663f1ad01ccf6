"""Where the ink of a picture lies."""

from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Floats, Pixels
from models.image.render import INK


@dataclass(frozen=True)
class Spread:
    """How many pixels' worth of ink there is, its centre and its standard deviation, as (x, y)."""

    pixels: float
    centre: Floats
    deviation: Floats


def spread_of(picture: Pixels | Floats) -> Spread:
    moments = cv2.moments(picture)
    x, y, across, down = (moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu02"))
    return Spread(moments["m00"] / INK, np.array([x, y]), np.sqrt(np.abs([across, down])))
