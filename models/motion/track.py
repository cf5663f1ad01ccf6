"""The pen's unbroken movement at 100 Hz, and the measures of it that several experts share.

A cubic spline carries the pen across its lifts. It is scipy's `CubicSpline`, by test: importing
that would cost a terminal 40 MiB.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Floats, Ints, as_complex, lengths_of, mean_of, steps_between
from models.compiled import njit
from models.ink.ink import Channels
from models.ink.specimen import Specimen
from models.ink.timing import STEP_MS
from models.motion.series import rate_of, smoothed

# How long a signer hovers says little, so longer lifts are cut to this many frames.
_LONGEST_LIFT = 20
# So does a rest on the pad: frames go where the pen stays all but still this long either side.
_LONGEST_REST, _RESTING_SHARE = 10, 0.02
_REST_WINDOW = np.ones(2 * _LONGEST_REST + 1) / (2 * _LONGEST_REST + 1)
# Some pads report a lift as a leap, whose spike would drown every other movement.
_FASTEST_IN_AIR = 1.5


@dataclass(frozen=True)
class Track:
    """One row a frame. Rates are per frame. `samples` are the ink's for the frames `down`."""

    xy_mm: Floats
    down: Bools
    samples: Ints

    @cached_property
    def on_pad(self) -> Floats:
        """1 within a stroke, and fading to 0 toward a lift."""
        return smoothed(self.down, 1.0) ** 2

    @cached_property
    def velocity(self) -> Floats:
        return rate_of(self.xy_mm, 1.0)

    @cached_property
    def speed(self) -> Floats:
        return lengths_of(self.velocity)

    @cached_property
    def usual_speed(self) -> float:
        return float(mean_of(self.speed[self.down])) + 1e-6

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

    @property
    def swerve(self) -> Floats:
        """The acceleration across the direction of travel."""
        return self._along_and_across.imag

    @property
    def push(self) -> Floats:
        """The acceleration along the direction of travel."""
        return self._along_and_across.real

    @cached_property
    def swerve_change(self) -> Floats:
        return rate_of(self.swerve, 1.0)

    @cached_property
    def _along_and_across(self) -> NDArray[np.complex128]:
        return as_complex(self.acceleration) * as_complex(self.heading).conj()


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
    steps = np.rint(steps_between(ink.time_ms[ink.down]) / STEP_MS).astype(int)
    steps_mm, lifts = ink.steps_mm, steps_between(ink.stroke[ink.down]) != 0
    drawn_mm = np.sort(steps_mm[~lifts])
    fast_mm = drawn_mm[int(0.95 * len(drawn_mm))] + 1e-3
    steps[lifts] = np.maximum(steps, np.ceil(steps_mm / (_FASTEST_IN_AIR * fast_mm)))[lifts]
    nearby_mm = np.convolve(steps_mm, _REST_WINDOW)[_LONGEST_REST:-_LONGEST_REST]
    moving = lifts | (nearby_mm >= _RESTING_SHARE * mean_of(steps_mm))
    touching = np.concatenate([[0], np.minimum(steps[moving], _LONGEST_LIFT).cumsum()])
    samples = ink.down.nonzero()[0][np.concatenate([[True], moving])]
    down = np.zeros(touching[-1] + 1, bool)
    down[touching] = True
    return Track(bridged(touching, ink.xy_mm.take(samples, axis=0)), down, samples)


def _grip(specimen: Specimen) -> Floats | None:
    ink, track = specimen.ink, track_of(specimen)
    if ink.pressure is None:
        return None
    down = track.down
    pressure = np.interp(np.arange(len(down)), down.nonzero()[0], ink.pressure[track.samples])
    order = pressure.argsort()
    ordered, ranks = pressure[order], np.empty(len(down))
    ranks[order] = ordered.searchsorted(ordered, "left") + ordered.searchsorted(ordered, "right")
    return ranks / (2 * len(down))


def bridged(frames: Ints, points: Floats) -> Floats:
    """A row for every frame from 0 to the last, given `points` at some rising `frames`."""
    if len(frames) < 4:
        polynomial = np.polyfit(frames, points, len(frames) - 1)
        return np.asarray(np.vander(np.arange(frames[-1] + 1), len(frames)) @ polynomial)
    steps = steps_between(frames)
    chords = steps_between(points) / steps[:, None]
    filled: Floats = _filled(frames, points, chords, _slopes(steps, chords))
    return filled


@njit(cache=True, error_model="numpy")
def _slopes(steps: Ints, chords: Floats) -> Floats:
    """Curvature is unbroken at every point, and the two pieces at each end are one cubic."""
    last, axes = chords.shape
    slopes, above = np.empty((last + 1, axes)), np.empty(last + 1)
    for at in range(last + 1):
        piece = min(max(at - 1, 0), last - 2)
        early, late = float(steps[piece]), float(steps[piece + 1])
        both = early + late
        if at == 0:
            below, diagonal, above[at] = 0.0, late, both
            weights = (early + 2 * both) * late / both, early * early / both
        elif at == last:
            below, diagonal, above[at] = both, early, 0.0
            weights = late * late / both, (late + 2 * both) * early / both
        else:
            below, diagonal, above[at] = late, 2 * both, early
            weights = 3 * late, 3 * early
        diagonal -= below * above[at - 1] if at else 0.0
        above[at] /= diagonal
        for axis in range(axes):
            known = weights[0] * chords[piece, axis] + weights[1] * chords[piece + 1, axis]
            slopes[at, axis] = (known - below * slopes[at - 1, axis] if at else known) / diagonal
    for at in range(last - 1, -1, -1):
        for axis in range(axes):
            slopes[at, axis] -= above[at] * slopes[at + 1, axis]
    return slopes


@njit(cache=True, error_model="numpy")
def _filled(frames: Ints, points: Floats, chords: Floats, slopes: Floats) -> Floats:
    rows = np.empty((frames[-1] + 1, points.shape[1]))
    for at in range(len(chords)):
        step = frames[at + 1] - frames[at]
        for since in range(step + 1):
            gone, left = since / step, 1 - since / step
            for axis in range(points.shape[1]):
                chord = chords[at, axis]
                bend = left * (slopes[at, axis] - chord) - gone * (slopes[at + 1, axis] - chord)
                rows[frames[at] + since, axis] = points[at, axis] + since * (chord + left * bend)
    return rows
