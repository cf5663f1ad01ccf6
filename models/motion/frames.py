"""The sequences that alignment experts compare. None depends on place, size or pressure level."""

import numpy as np

from models.arrays import Floats
from models.ink.specimen import Specimen
from models.motion.pose import route
from models.motion.series import rate_of, standardised
from models.motion.track import grip_of, track_of

_ROUTE_POINTS_PER_RADIUS = 10
_ROUTE_POINTS = (64, 500)
_GRIP_WEIGHT = 0.6
# A direction in which a signature hardly moves is mostly noise, so it is not raised all the way.
_WHITENING_FLOOR = 0.1


def time_functions(specimen: Specimen) -> Floats:
    """The small, quick changes of force that a practised hand repeats and a forger cannot see."""
    track, grip = track_of(specimen), grip_of(specimen)
    turning = standardised(-track.swerve)
    channels = [
        (0.5, standardised(track.xy_mm)),
        (1.4, track.heading),
        (0.6, standardised(track.acceleration)),
        (1.0, turning),
        (0.7, _tamed(rate_of(turning, 1.0))),
        (1.0, standardised(track.jerk)),
        (0.8, standardised(rate_of(track.jerk, 1.2))),
    ]
    frames = _whitened(np.column_stack([weight * values for weight, values in channels]))
    if grip is None:
        return frames
    return _of_unit_length(np.column_stack([frames, _GRIP_WEIGHT * _tamed(rate_of(grip, 1.4))]))


def route_shape(specimen: Specimen) -> Floats:
    """Direction and bend along the line, in even steps of length: no timing enters."""
    ink = specimen.ink
    radius_mm = route(ink, _ROUTE_POINTS[0]).view(complex).std()
    count = _ROUTE_POINTS_PER_RADIUS * ink.drawn_length_mm / radius_mm
    points = route(ink, int(min(max(count, _ROUTE_POINTS[0]), _ROUTE_POINTS[1])))
    direction = rate_of(points, 1.0)
    direction /= np.hypot(*direction.T).mean() + 1e-9
    return np.column_stack([standardised(points) / 2, direction, 3 * rate_of(direction, 1.5)])


def _tamed(values: Floats) -> Floats:
    """Spikes at touch-down are flattened, or they would drown the rest."""
    return standardised(np.tanh(values / (1.5 * np.abs(values).mean() + 1e-9)))


def _whitened(frames: Floats) -> Floats:
    """Without the channels' correlation: the main swing, which any forger copies, is in several."""
    frames = frames - frames.mean(axis=0)
    variances, axes = np.linalg.eigh(frames.T @ frames)
    gains = (variances + _WHITENING_FLOOR * variances.mean() + 1e-9) ** -0.5
    return _of_unit_length(frames @ ((axes * gains) @ axes.T))


def _of_unit_length(frames: Floats) -> Floats:
    result: Floats = frames / (np.sqrt(np.vdot(frames, frames) / len(frames)) + 1e-9)
    return result
