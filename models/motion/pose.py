"""The pen's route with time taken out, and the tilt between two signatures."""

from dataclasses import replace

import numpy as np

from models.arrays import Floats
from models.ink.ink import Ink
from models.motion.warping import warping_path

MAX_TILT = np.radians(15)
_SKETCH_POINTS = 96


def route(ink: Ink, count: int) -> Floats:
    """`count` points evenly spaced along the strokes and the jumps between them, in mm."""
    xy = ink.xy_mm[ink.down]
    along = np.append(0, np.cumsum(np.hypot(*np.diff(xy, axis=0).T)))
    stops = np.linspace(0, along[-1], count)
    return np.column_stack([np.interp(stops, along, axis) for axis in xy.T])


def sketch(ink: Ink) -> Floats:
    """A coarse route with neither place nor size: x, y and the direction of travel."""
    points = route(ink, _SKETCH_POINTS)
    points -= points.mean(axis=0)
    points /= np.sqrt(np.square(points).sum(axis=1).mean()) + 1e-9
    steps = np.gradient(points, axis=0)
    return np.column_stack([points, steps / (np.hypot(*steps.T).mean() + 1e-9)])


def tilt(probe: Floats, anchor: Floats) -> float:
    """The turn, within MAX_TILT, that best lays one sketch on another."""
    ours, theirs = probe.view(complex), anchor.view(complex)[:, 0]
    angle = 0.0
    # Warping absorbs some of a tilt, so a second round starts from the first one's answer.
    for _ in range(2):
        pairs = warping_path((ours * np.exp(1j * angle)).view(float), anchor)
        paired = ours[pairs[:, 0], 0], theirs[pairs[:, 1]]
        best = np.angle(np.vdot(*(points - points.mean() for points in paired)))
        angle = float(np.clip(best, -MAX_TILT, MAX_TILT))
    return angle


def turned(ink: Ink, angle: float) -> Ink:
    xy = ink.xy_mm @ [1, 1j]
    centre = xy.mean()
    xy = centre + (xy - centre) * np.exp(1j * angle)
    return replace(ink, x_mm=xy.real, y_mm=xy.imag)
