"""Any pad's samples, brought to one time base."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from models.ink.ink import Ink

STEP_MS = 10.0

# A longer silence is a resting pen, not an uneven clock.
_PAUSE_MS = 45.0
# Stamps are evened out over this much time either side, which spans a USB adapter's bursts.
_EVENING_MS = 60.0
_TICK_MS = 1e-3


def at_100_hz(ink: Ink) -> Ink:
    """The ink from first touch to last, sampled every 10 ms from time 0.

    No stroke is lost, not even a dot. Ink with no clock is returned as it is.
    """
    if ink.time_ms is None:
        return ink
    written = slice(ink.strokes[0].start, ink.strokes[-1].stop)
    stroke = ink.stroke[written]
    starts = np.flatnonzero(np.diff(stroke, prepend=-1))
    times = _repaired(ink.time_ms[written], ink.xy_mm[written], starts)

    ends = np.append(starts[1:], len(times)) - 1
    counts = np.rint((times[ends] - times[starts]) / STEP_MS).astype(int) + 1
    in_air = stroke[starts] == 0
    counts[in_air] -= 1  # leaves the next stroke its own first tick
    segment = np.repeat(np.arange(len(starts)), counts)
    step = np.arange(len(segment)) - (np.cumsum(counts) - counts)[segment]
    # A stroke is stretched by up to half a step so that it keeps its end, often a fast flick.
    spacing = np.where(in_air, STEP_MS, (times[ends] - times[starts]) / np.maximum(counts - 1, 1))
    instants = times[starts][segment] + step * spacing[segment]
    ticks = _increasing(np.rint(times[starts] / STEP_MS)[segment] + step, 1)

    columns: dict[str, Any] = {
        name: np.interp(instants, times, each[written]) for name, each in ink.measured.items()
    }
    if "pressure" in columns:
        columns["pressure"] = columns["pressure"].clip(0, 1)  # against rounding
    columns["time_ms"] = ticks * STEP_MS
    return replace(ink, stroke=stroke[starts][segment], **columns)


def _increasing(values: Floats, least_step: float) -> Floats:
    ramp = np.arange(len(values)) * least_step
    increasing: Floats = np.maximum.accumulate(values - ramp) + ramp
    return increasing


def _repaired(stamps: Floats, xy_mm: Floats, stroke_starts: Ints) -> Floats:
    """Strictly increasing times from 0.

    Uneven stamps have two causes. Either the pad sampled evenly and the stamps are late, or it
    sampled unevenly and they are right. A hand moves smoothly, so each run of samples gets
    whichever reading makes its motion smoother.
    """
    times = _increasing(stamps - stamps[0], _TICK_MS)
    pauses = np.flatnonzero(np.diff(times) > _PAUSE_MS) + 1
    bounds = np.union1d(np.append(stroke_starts, len(times)), pauses)
    for start, stop in pairwise(bounds):
        run = times[start:stop]
        if len(run) < 3 or np.ptp(np.diff(run)) < _TICK_MS:
            continue
        evened = _evened(run)
        if _roughness(evened, xy_mm[start:stop]) < _roughness(run, xy_mm[start:stop]):
            times[start:stop] = evened
    return _increasing(times, _TICK_MS)


def _evened(times: Floats) -> Floats:
    mean_step = (times[-1] - times[0]) / (len(times) - 1)
    reach = int(min(max(_EVENING_MS / mean_step, 2), len(times) - 1, 64))
    window = np.hanning(2 * reach + 3)[1:-1]
    # Odd reflection keeps both ends where they are.
    padded = np.pad(times, reach, mode="reflect", reflect_type="odd")
    return np.convolve(padded, window / window.sum(), mode="valid")


def _roughness(times: Floats, xy_mm: Floats) -> float:
    velocity = np.diff(xy_mm, axis=0) / np.diff(times)[:, None]
    return float(np.square(np.diff(velocity, axis=0)).sum())
