"""Signatures laid out for staff to compare: at one scale, on one centre, and timed for a replay.

A drawing has the order of writing and the time that the whole took, which it spreads evenly. Even
each stroke's true start and end would let someone rebuild a signature that is accepted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.ink.ink import USUAL_RADIUS_MM, Ink
from models.ink.outline import smooth_strokes
from models.ink.timing import at_100_hz

_MARGIN_MM = 2.0
_LIFT_MS = 100


@dataclass(frozen=True, eq=False)
class TimedStroke:
    """One stroke's evenly spaced points, and its times in a replay. A scan's are None."""

    xy_mm: Floats
    start_ms: int | None
    duration_ms: int | None


def have_true_sizes(inks: Sequence[Ink]) -> bool:
    """Whether their sizes can be compared. A scan's stated resolution is too often wrong."""
    return all(ink.true_size and not ink.scanned for ink in inks)


def laid_together(inks: Sequence[Ink]) -> list[list[TimedStroke]]:
    """Each one's strokes, centred on the origin. Sizes that cannot be compared are made equal."""
    keep_size = have_true_sizes(inks)
    return [_centred(at_100_hz(ink), keep_size) for ink in inks]


def frame_around(drawings: Sequence[Sequence[TimedStroke]]) -> tuple[float, float, float, float]:
    """The left, top, width and height of a box that holds them all."""
    points = np.concatenate([stroke.xy_mm for strokes in drawings for stroke in strokes])
    corner, size = points.min(axis=0) - _MARGIN_MM, np.ptp(points, axis=0) + 2 * _MARGIN_MM
    left, top, width, height = np.append(corner, size).round(2).tolist()
    return left, top, width, height


def _centred(ink: Ink, keep_size: bool) -> list[TimedStroke]:
    lines = smooth_strokes(ink)
    points = np.concatenate(lines)
    centre, radius = points.mean(axis=0), float(np.hypot(*points.std(axis=0)))
    scale = 1 if keep_size or not radius else USUAL_RADIUS_MM / radius
    times = [(None, None)] * len(lines) if ink.time_ms is None else _paced(lines, ink.time_ms[-1])
    return [
        TimedStroke((line - centre) * scale, *time) for line, time in zip(lines, times, strict=True)
    ]


def _paced(lines: Sequence[Floats], whole_ms: float) -> Sequence[tuple[int | None, int | None]]:
    """Each line's start and duration, if they are written at one pace in that time."""
    lift_ms = min(_LIFT_MS, whole_ms / (2 * len(lines)))
    lengths = np.array([len(line) for line in lines])
    durations = (whole_ms - lift_ms * (len(lines) - 1)) * lengths / lengths.sum()
    ends = (durations + lift_ms).cumsum() - lift_ms
    starts, ends = np.rint([ends - durations, ends]).astype(int)
    return list(zip(starts.tolist(), (ends - starts).tolist(), strict=True))
