"""The sequences that alignment experts compare. None depends on place, size or pressure level."""

import numpy as np

from models.arrays import Floats, as_complex, lengths_of, mean_of
from models.ink.specimen import Specimen
from models.motion.pose import route
from models.motion.series import rate_of, squashed, standardised
from models.motion.track import grip_of, track_of

_ROUTE_POINTS_PER_RADIUS = 10
_ROUTE_POINTS = (64, 500)
# Of heading, place, acceleration, swerve and its change, and jerk and its change.
_WEIGHTS = np.repeat([1.4, 0.5, 0.6, 1.0, 0.7, 1.0, 0.8], [2, 2, 2, 1, 1, 2, 2])
_GRIP_WEIGHT = 0.6
# A direction in which a signature hardly moves is mostly noise, so it is not raised all the way.
_WHITENING_FLOOR = 0.1


def time_functions(specimen: Specimen) -> Floats:
    """The small, quick changes of force that a practised hand repeats and a forger cannot see."""
    track, grip = track_of(specimen), grip_of(specimen)
    channels = [track.heading, track.xy_mm, track.acceleration, track.swerve]
    channels += [squashed(track.swerve_change), track.jerk, rate_of(track.jerk, 1.2)]
    frames = standardised(np.column_stack(channels))
    frames[:, :2] = track.heading - mean_of(track.heading)  # it has a scale of its own
    frames = _whitened(frames * _WEIGHTS)
    if grip is None:
        return frames
    change = standardised(squashed(rate_of(grip, 1.4)))
    return _of_unit_length(np.column_stack([frames, _GRIP_WEIGHT * change]))


def route_shape(specimen: Specimen) -> Floats:
    """Direction and bend along the line, in even steps of length: no timing enters."""
    ink = specimen.ink
    coarse = as_complex(route(ink, _ROUTE_POINTS[0]))
    radius_mm = np.sqrt(mean_of(np.abs(coarse - mean_of(coarse)) ** 2))
    count = _ROUTE_POINTS_PER_RADIUS * ink.drawn_length_mm / radius_mm
    points = route(ink, int(min(max(count, _ROUTE_POINTS[0]), _ROUTE_POINTS[1])))
    direction = rate_of(points, 1.0)
    direction /= mean_of(lengths_of(direction)) + 1e-9
    return np.column_stack([standardised(points) / 2, direction, 3 * rate_of(direction, 1.5)])


def _whitened(frames: Floats) -> Floats:
    """Without the channels' correlation: the main swing, which any forger copies, is in several.

    Each channel's mean must be 0.
    """
    variances, axes = np.linalg.eigh(frames.T @ frames)
    gains = (variances + _WHITENING_FLOOR * mean_of(variances) + 1e-9) ** -0.5
    return _of_unit_length(frames @ ((axes * gains) @ axes.T))


def _of_unit_length(frames: Floats) -> Floats:
    result: Floats = frames / (np.sqrt(np.vdot(frames, frames) / len(frames)) + 1e-9)
    return result
