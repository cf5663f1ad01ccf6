"""How large ink is, and a size for ink that has none."""

from dataclasses import replace

import numpy as np

from models.ink.ink import Ink

# That of a signature some 50 mm wide.
USUAL_RADIUS_MM = 15.0


def radius_mm(ink: Ink) -> float:
    return float(np.hypot(*ink.deviation_mm))


def at_radius(ink: Ink, radius: float) -> Ink:
    """A dot, which no scale can give a radius, comes back as it is."""
    if not ink.extent_mm.any() or not (own := radius_mm(ink)):
        return ink
    x_mm, y_mm = ((ink.xy_mm - ink.written_mm.mean(axis=0)) / own * radius).T
    return replace(ink, x_mm=x_mm, y_mm=y_mm, true_size=False)


def with_a_size(ink: Ink) -> Ink:
    """Ink with a true size as it is, and any other at the usual size."""
    return ink if ink.true_size else at_radius(ink, USUAL_RADIUS_MM)
