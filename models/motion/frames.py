"""The sequences that alignment experts compare. None depends on place, size or pressure level."""

import numpy as np

from models.arrays import Floats
from models.ink.specimen import Specimen
from models.motion.pose import route
from models.motion.series import rate_of, standardised
from models.motion.track import grip_of, track_of

_ROUTE_POINTS_PER_RADIUS = 10
_ROUTE_POINTS = (64, 500)


def time_functions(specimen: Specimen) -> Floats:
    """The small, quick changes of force that a practised hand repeats and a forger cannot see."""
    track, grip = track_of(specimen), grip_of(specimen)
    turning = standardised(-track.swerve)
    channels = [
        (0.5, standardised(track.xy_mm)),
        (1.0, track.heading),
        (0.6, standardised(track.acceleration)),
        (1.0, turning),
        (0.7, _tamed(rate_of(turning, 1.0))),
        (1.0, standardised(track.jerk)),
        (0.8, standardised(rate_of(track.jerk, 1.2))),
    ]
    if grip is not None:
        channels.append((2.2, _tamed(rate_of(grip, 1.4))))
    return _weighted(channels)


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


def _weighted(channels: list[tuple[float, Floats]]) -> Floats:
    frames = np.column_stack([weight * values for weight, values in channels])
    result: Floats = frames / (np.sqrt(np.vdot(frames, frames) / len(frames)) + 1e-9)
    return result
