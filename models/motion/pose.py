"""The pen's route with time taken out, and the tilt between two signatures."""

import cmath
import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats
from models.ink.ink import Ink
from models.motion.warping import costs_along, warping_path

MAX_TILT = math.radians(15)
_SKETCH_POINTS = 96


def route(ink: Ink, count: int) -> Floats:
    """`count` points evenly spaced along the strokes and the jumps between them, in mm."""
    xy = _as_complex(ink.written_mm)
    along = np.zeros(len(xy))
    np.abs(xy[1:] - xy[:-1]).cumsum(out=along[1:])
    stops = np.arange(count) * (along[-1] / (count - 1))
    points: Floats = np.interp(stops, along, xy).view(float).reshape(-1, 2)
    return points


def sketch(ink: Ink) -> Floats:
    """A coarse route with neither place nor size: x, y and the direction of travel."""
    points = _as_complex(route(ink, _SKETCH_POINTS))
    points -= points.sum() / _SKETCH_POINTS
    points /= math.sqrt(np.vdot(points, points).real / _SKETCH_POINTS) + 1e-9
    # np.gradient gives the same, and takes a third of a sketch's time.
    beyond = np.concatenate([2 * points[:1] - points[1], points, 2 * points[-1:] - points[-2]])
    steps = beyond[2:] - beyond[:-2]
    steps /= np.abs(steps).sum() / _SKETCH_POINTS + 1e-9
    return np.column_stack([points, steps]).view(float)


def sketch_distance(one: Floats, other: Floats) -> float:
    """The mean log cost of warping one sketch onto another."""
    costs, _ = costs_along(one.astype(np.float32), other.astype(np.float32), 0.1)
    return float(np.log(costs + 0.05).sum()) / len(costs)


def cut_short(ink: Ink) -> Ink:
    """The first three quarters of what touched the pad."""
    touching = ink.down.nonzero()[0]
    return ink.select(slice(touching[len(touching) * 3 // 4] + 1))


def tilt(probe: Floats, anchor: Floats) -> float:
    """The turn, within MAX_TILT, that best lays one sketch on another."""
    ours, theirs = probe.view(complex), anchor.view(complex)[:, 0]
    angle = 0.0
    # Warping absorbs some of a tilt, so a second round starts from the first one's answer.
    for _ in range(2):
        pairs = warping_path((ours * cmath.rect(1, angle)).view(float), anchor)
        one, other = ours[:, 0][pairs[:, 0]], theirs[pairs[:, 1]]
        best = cmath.phase(np.vdot(one - one.sum() / len(one), other))
        angle = min(max(best, -MAX_TILT), MAX_TILT)
    return angle


def turned(ink: Ink, angle: float) -> Ink:
    xy = ink.x_mm + 1j * ink.y_mm
    centre = xy.sum() / len(xy)
    xy = centre + (xy - centre) * cmath.rect(1, angle)
    return replace(ink, x_mm=xy.real, y_mm=xy.imag)


def _as_complex(xy: Floats) -> NDArray[np.complex128]:
    return np.ascontiguousarray(xy, float).view(complex)[:, 0]
