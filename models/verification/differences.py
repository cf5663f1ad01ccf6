"""How a signature differs from its references, in measures that a person can check by eye.

They are for staff, and play no part in a verdict. A measure stands out only if it lies outside the
range of the references, several of their deviations from their median, and by enough to be seen.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from statistics import median, stdev

import numpy as np

from models.arrays import Floats
from models.ink.drawings import have_true_sizes
from models.ink.ink import Ink
from models.ink.outline import smooth_strokes
from models.ink.timing import STEP_MS, at_100_hz
from models.verification.references import SAMPLES_NEEDED

_DEVIATIONS = 4.0
_SHAPE_POINTS = 300
# A scan's line runs in steps of a pixel, so a direction is taken over several points.
_CHORD_POINTS = 4
_LEAST_UPRIGHT_SHARE = 0.1


class Measure(StrEnum):
    """What is measured of a signature."""

    DURATION = "duration"  # seconds from the first touch to the last
    PAUSES = "pauses"  # seconds with the pen lifted
    STROKES = "strokes"
    WIDTH = "width"  # mm
    PROPORTION = "proportion"  # height over width
    SLANT = "slant"  # degrees by which the upright lines lean to the right
    PRESSURE = "pressure"  # the mean, as a share of the pad's range
    SHAPE = "shape"  # the distance to the nearest other's line, in radii


@dataclass(frozen=True)
class Difference:
    """A measure that stands out, beside the references' median and range.

    `strength` is its distance from `usual`, in units of the least that would stand out.
    """

    measure: Measure
    value: float
    usual: float
    lowest: float
    highest: float
    strength: float

    @property
    def is_more(self) -> bool:
        return self.value > self.usual


def differences(ink: Ink, references: Sequence[Ink]) -> list[Difference] | None:
    """What stands out, the strongest first. None if the references are too few to tell."""
    if len(references) < SAMPLES_NEEDED:
        return None
    ours, theirs = _Measured(ink), [_Measured(one) for one in references]
    found = [
        _standing_out(measure, take(ours), [take(one) for one in theirs])
        for measure, take in _TAKEN_ALONE.items()
    ]
    apart = [_distance(one, [other for other in theirs if other is not one]) for one in theirs]
    if (shape := _standing_out(Measure.SHAPE, _distance(ours, theirs), apart)) and shape.is_more:
        found.append(shape)
    return sorted(filter(None, found), key=lambda one: -one.strength)


class _Measured:
    """One signature's measures. Each is None where its source cannot tell."""

    def __init__(self, ink: Ink) -> None:
        self._ink = at_100_hz(ink)
        self._lines = smooth_strokes(self._ink)

    def duration_s(self) -> float | None:
        times = self._ink.time_ms
        return None if times is None else float(times[-1]) / 1000

    def pauses_s(self) -> float | None:
        if (duration_s := self.duration_s()) is None:
            return None
        steps = sum(stroke.stop - stroke.start - 1 for stroke in self._ink.strokes)
        return max(duration_s - steps * STEP_MS / 1000, 0)

    def strokes(self) -> float | None:
        return None if self._ink.scanned else len(self._lines)

    def width_mm(self) -> float | None:
        return float(self._ink.extent_mm[0]) if have_true_sizes([self._ink]) else None

    def proportion(self) -> float | None:
        width, height = self._ink.extent_mm.tolist()
        return height / width if width else None

    def slant(self) -> float | None:
        chords = [line[_CHORD_POINTS:] - line[:-_CHORD_POINTS] for line in self._lines]
        right, down = np.concatenate(chords).T
        lengths = np.hypot(right, down)
        lean = np.arctan2(-right * np.sign(down), np.abs(down))
        weights = lengths * np.cos(lean) ** 2 * (down != 0)
        if weights.sum() <= _LEAST_UPRIGHT_SHARE * lengths.sum():
            return None
        return math.degrees(np.average(lean, weights=weights))

    def pressure(self) -> float | None:
        if (pressure := self._ink.pressure) is None or not np.ptp(pressure[self._ink.down]):
            return None
        return float(pressure[self._ink.down].mean())

    @cached_property
    def shape(self) -> Floats:
        """Points along the line, with neither place nor size."""
        points = np.concatenate(self._lines)
        points = points[np.linspace(0, len(points) - 1, _SHAPE_POINTS).astype(int)]
        shape: Floats = (points - points.mean(axis=0)) / (np.hypot(*points.std(axis=0)) or 1)
        return shape


_TAKEN_ALONE: dict[Measure, Callable[[_Measured], float | None]] = {
    Measure.DURATION: _Measured.duration_s,
    Measure.PAUSES: _Measured.pauses_s,
    Measure.STROKES: _Measured.strokes,
    Measure.WIDTH: _Measured.width_mm,
    Measure.PROPORTION: _Measured.proportion,
    Measure.SLANT: _Measured.slant,
    Measure.PRESSURE: _Measured.pressure,
}

# The least difference worth a sentence: in the measure's unit, and as a ratio to the smaller side.
_LEAST = {
    Measure.DURATION: (0.3, 1.4),
    Measure.PAUSES: (0.5, 1.6),
    Measure.STROKES: (1.0, 1.4),
    Measure.WIDTH: (5.0, 1.35),
    Measure.PROPORTION: (0.05, 1.35),
    Measure.SLANT: (8.0, 1.0),
    Measure.PRESSURE: (0.1, 1.3),
    Measure.SHAPE: (0.01, 1.7),
}


def _standing_out(
    measure: Measure, value: float | None, others: Sequence[float | None]
) -> Difference | None:
    known = [one for one in others if one is not None]
    if value is None or len(known) < SAMPLES_NEEDED or min(known) <= value <= max(known):
        return None
    usual, (in_units, ratio) = median(known), _LEAST[measure]
    least = max(in_units, (ratio - 1) * min(value, usual), _DEVIATIONS * stdev(known))
    strength = abs(value - usual) / least
    if strength < 1:
        return None
    return Difference(measure, value, usual, min(known), max(known), strength)


def _distance(one: _Measured, others: Sequence[_Measured]) -> float:
    """How far its line lies from the nearest of the others', on average and both ways."""
    ours = one.shape @ [1, 1j]
    gaps = (np.abs(ours[:, None] - other.shape @ [1, 1j]) for other in others)
    return min(float(gap.min(axis=0).mean() + gap.min(axis=1).mean()) / 2 for gap in gaps)
