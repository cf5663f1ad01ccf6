"""Any pad's samples, brought to one time base."""

from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from models.arrays import Floats, Ints, steps_between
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
    starts = np.concatenate([[True], stroke[1:] != stroke[:-1]]).nonzero()[0]
    times = _repaired(ink.time_ms[written], ink.xy_mm[written], starts)

    ends = np.concatenate([starts[1:], [len(times)]]) - 1
    begun, lasted = times[starts], times[ends] - times[starts]
    counts = np.rint(lasted / STEP_MS).astype(int) + 1
    in_air = stroke[starts] == 0
    counts[in_air] -= 1  # leaves the next stroke its own first tick
    segment = np.arange(len(starts)).repeat(counts)
    step = np.arange(len(segment)) - (counts.cumsum() - counts)[segment]
    # A stroke is stretched by up to half a step so that it keeps its end, often a fast flick.
    spacing = np.where(in_air, STEP_MS, lasted / np.maximum(counts - 1, 1))
    instants = begun[segment] + step * spacing[segment]
    ticks = _increasing(np.rint(begun / STEP_MS)[segment] + step, 1)

    columns: dict[str, Any] = {
        name: np.interp(instants, times, values[written])
        for name, values in ink.measured.items()
        if name != "time_ms"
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
    steps = steps_between(times)
    pauses = (steps > _PAUSE_MS).nonzero()[0] + 1
    for start, stop in pairwise(sorted({*stroke_starts.tolist(), *pauses.tolist(), len(times)})):
        run, its_steps = times[start:stop], steps[start : stop - 1]
        if len(run) < 3 or its_steps.max() - its_steps.min() < _TICK_MS:
            continue
        evened = _evened(run)
        if _roughness(evened, xy_mm[start:stop]) < _roughness(run, xy_mm[start:stop]):
            times[start:stop] = evened
    return _increasing(times, _TICK_MS)


def _evened(times: Floats) -> Floats:
    mean_step = (times[-1] - times[0]) / (len(times) - 1)
    reach = int(min(max(_EVENING_MS / mean_step, 2), len(times) - 1, 64))
    # Odd reflection keeps both ends where they are.
    head, tail = 2 * times[0] - times[reach:0:-1], 2 * times[-1] - times[-2 : -reach - 2 : -1]
    return np.convolve(np.concatenate([head, times, tail]), _window(reach), mode="valid")


@cache
def _window(reach: int) -> Floats:
    window: Floats = np.hanning(2 * reach + 3)[1:-1] / (reach + 1)
    return window


def _roughness(times: Floats, xy_mm: Floats) -> float:
    changes = steps_between(steps_between(xy_mm) / steps_between(times)[:, None])
    return float(np.vdot(changes, changes))
