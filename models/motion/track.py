"""The pen's unbroken movement at 100 Hz, and the measures of it that several experts share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Bools, Floats
from models.experts.expert import Specimen
from models.ink.ink import Channels
from models.ink.timing import STEP_MS
from models.motion.series import rate_of
from models.motion.spline import bridged

# How long a signer hovers says little, so longer lifts are cut to this many frames.
_LONGEST_LIFT = 20


@dataclass(frozen=True)
class Track:
    """One row a frame. Rates are per frame."""

    xy_mm: Floats
    down: Bools

    @cached_property
    def velocity(self) -> Floats:
        return rate_of(self.xy_mm, 1.0)

    @cached_property
    def speed(self) -> Floats:
        return np.hypot(self.velocity[:, 0], self.velocity[:, 1])

    @cached_property
    def usual_speed(self) -> float:
        return float(self.speed[self.down].mean()) + 1e-6

    @cached_property
    def heading(self) -> Floats:
        """The direction of travel. It fades as the pen stops, where it would be only noise."""
        return self.velocity / (self.speed + 0.1 * self.usual_speed)[:, None]

    @cached_property
    def acceleration(self) -> Floats:
        return rate_of(self.velocity, 0.8)

    @cached_property
    def jerk(self) -> Floats:
        return rate_of(self.acceleration, 1.2)

    @cached_property
    def swerve(self) -> Floats:
        """The acceleration across the direction of travel."""
        (ax, ay), (cos, sin) = self.acceleration.T, self.heading.T
        return np.asarray(ay * cos - ax * sin)


def track_of(specimen: Specimen) -> Track:
    return specimen.keeping(Channels.TIMING).view(_track)


def grip_of(specimen: Specimen) -> Floats | None:
    """Pressure at each frame of the track, by rank, which no pad's pressure curve can change."""
    return specimen.view(_grip)


def _track(specimen: Specimen) -> Track:
    """Lifts are bridged by a spline, since few pads see the pen in the air and none see it far."""
    ink = specimen.ink
    if ink.time_ms is None:
        raise ValueError("a track needs ink with timing")
    steps = np.rint(np.diff(ink.time_ms[ink.down]) / STEP_MS).astype(int)
    touching = np.append(0, np.minimum(steps, _LONGEST_LIFT).cumsum())
    down = np.zeros(touching[-1] + 1, bool)
    down[touching] = True
    return Track(bridged(touching, ink.written_mm), down)


def _grip(specimen: Specimen) -> Floats | None:
    ink, down = specimen.ink, track_of(specimen).down
    if ink.pressure is None:
        return None
    pressure = np.interp(np.arange(len(down)), down.nonzero()[0], ink.pressure[ink.down])
    ordered = np.sort(pressure)
    ranks = ordered.searchsorted(pressure, "left") + ordered.searchsorted(pressure, "right")
    return ranks / (2 * len(down))
