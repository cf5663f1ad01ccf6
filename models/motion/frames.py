"""The sequences that alignment experts compare. None depends on place, size or pressure level."""

import numpy as np

from models.arrays import Floats
from models.encoder.runtime import embed
from models.experts.expert import Specimen
from models.ink.usability import drawn_length_mm
from models.motion.pose import route
from models.motion.track import Track, rate_of, standardised, track_of

_ROUTE_POINTS_PER_RADIUS = 10
_ROUTE_POINTS = (64, 500)


def track_view(specimen: Specimen) -> Track:
    return track_of(specimen.ink)


def time_functions(specimen: Specimen) -> Floats:
    """The small, quick changes of force that a practised hand repeats and a forger cannot see."""
    track = specimen.view(track_view)
    velocity = rate_of(track.xy_mm, 1.0)
    heading = _heading(velocity, track)
    acceleration = rate_of(velocity, 0.8)
    turning = standardised(acceleration[:, 0] * heading[:, 1] - acceleration[:, 1] * heading[:, 0])
    jerk = rate_of(acceleration, 1.2)
    channels = [
        (0.5, standardised(track.xy_mm)),
        (1.0, heading),
        (0.6, standardised(acceleration)),
        (1.0, turning),
        (0.7, _tamed(rate_of(turning, 1.0))),
        (1.0, standardised(jerk)),
        (0.8, standardised(rate_of(jerk, 1.2))),
    ]
    if track.grip is not None:
        channels.append((2.2, _tamed(rate_of(track.grip, 1.4))))
    return _weighted(channels)


def encoded_motion(specimen: Specimen) -> Floats:
    return embed(specimen.ink)


def route_shape(specimen: Specimen) -> Floats:
    """Direction and bend along the line, in even steps of length: no timing enters."""
    ink = specimen.ink
    radius_mm = np.sqrt(route(ink, _ROUTE_POINTS[0]).var(axis=0).sum())
    count = _ROUTE_POINTS_PER_RADIUS * drawn_length_mm(ink) / radius_mm
    points = route(ink, int(np.clip(count, *_ROUTE_POINTS)))
    direction = rate_of(points, 1.0)
    direction /= np.hypot(*direction.T).mean() + 1e-9
    return np.column_stack([standardised(points) / 2, direction, 3 * rate_of(direction, 1.5)])


def _heading(velocity: Floats, track: Track) -> Floats:
    """The direction of travel, fading out as the pen comes to rest and its direction to noise."""
    speed = np.hypot(*velocity.T)
    heading: Floats = velocity / (speed + 0.1 * speed[track.down].mean() + 1e-9)[:, None]
    return heading


def _tamed(values: Floats) -> Floats:
    """Spikes at touch-down are flattened, or they would drown the rest."""
    return standardised(np.tanh(values / (1.5 * np.abs(values).mean() + 1e-9)))


def _weighted(channels: list[tuple[float, Floats]]) -> Floats:
    frames = np.column_stack([weight * values for weight, values in channels])
    result: Floats = frames / (np.sqrt(np.square(frames).sum(axis=1).mean()) + 1e-9)
    return result
