"""When samples were taken, worked out from when they arrived.

Most pads have no clock, and a USB adapter or a busy machine delivers their packets late and in
bursts. But a pad samples evenly while it sends, and no packet arrives before it was taken. So
each unbroken run of packets is laid out evenly, as late as its promptest arrival allows.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from drivers.pen import PenSample

_Floats = NDArray[np.float64]
_Ints = NDArray[np.intp]
_Bools = NDArray[np.bool_]

_SAME_BURST_S = 0.001
_JITTER_S = 0.004
# A measured period this near the promised one is the promised one.
_AS_PROMISED = 0.005
# No pad outruns its promise by this much, so such packets lay in a buffer.
_BACKLOG_FACTOR = 4.0


def sample_times_s(samples: Sequence[PenSample], promised_rate_hz: float) -> _Floats:
    arrived = np.maximum.accumulate([sample.time_s for sample in samples], dtype=np.float64)
    if all(sample.clocked for sample in samples):
        return arrived
    # Where packets may be missing, or the pad may have had nothing to say.
    run_ends = np.array(
        [
            not before.in_range or after.junk_bytes > 0 or (after.touching and not before.touching)
            for before, after in pairwise(samples)
        ]
        + [True]
    )
    # The last packet of each burst is the freshest, and so tells most about the time.
    fresh = np.flatnonzero(np.diff(arrived, append=np.inf) > _SAME_BURST_S)
    promised_s = 1 / promised_rate_hz
    period_s, burst_s, counted = _rough_period_and_burst_s(arrived, fresh, run_ends)
    if period_s < promised_s / _BACKLOG_FACTOR:
        return _latest(arrived, promised_s)

    run_ends = _split_at_silences(arrived, run_ends, period_s, burst_s)
    stops = np.flatnonzero(run_ends) + 1
    runs = list(pairwise([0, *stops]))
    fresh = fresh[~run_ends[fresh]]  # a burst may have waited for packets that never came
    fits = [
        _fit(part, arrived[part]) for part in np.split(fresh, np.searchsorted(fresh, stops[:-1]))
    ]
    slopes_s, weights = np.array(fits).T
    if weights.sum() * period_s**2 > 0.05:  # as much as one run of a third of a second
        period_s = float(np.average(slopes_s, weights=weights))
    if abs(period_s / promised_s - 1) < max(_AS_PROMISED, 1.5 / counted):
        period_s = promised_s

    times = np.empty_like(arrived)
    next_start_s = np.inf
    for (start, stop), (slope_s, weight) in reversed(list(zip(runs, fits, strict=True))):
        # A run keeps a period of its own only if the difference is too large to be chance.
        differs = abs(slope_s - period_s) * weight**0.5 > 2 * period_s + _JITTER_S
        step_s = slope_s if differs and slope_s > 0 else period_s
        offsets = np.arange(stop - start) * step_s
        promptest_s = (arrived[start:stop] - offsets).min()
        next_start_s = min(promptest_s, next_start_s - (stop - start) * step_s)
        times[start:stop] = next_start_s + offsets
    return times


def _split_at_silences(
    arrived: _Floats, run_ends: _Bools, period_s: float, burst_s: float
) -> _Bools:
    """A wait is a silence unless the packets that follow it fill it."""
    unfilled = np.diff(_latest(arrived, 0.97 * period_s)) > period_s + burst_s + _JITTER_S
    ends: _Bools = run_ends | np.append(unfilled, False)
    for before, last in pairwise(np.flatnonzero(ends)):
        # A run's last few packets cannot fill a long hold-up, but they do come all at once.
        if last > before + 1 and arrived[last] - arrived[before + 1] <= _SAME_BURST_S:
            ends[before] = run_ends[before]
    return ends


def _latest(arrived: _Floats, period_s: float) -> _Floats:
    """The latest times that are no later than the arrivals and at least a period apart."""
    ramp = np.arange(len(arrived)) * period_s
    slack: _Floats = np.minimum.accumulate((arrived - ramp)[::-1])[::-1]
    return slack + ramp


def _rough_period_and_burst_s(
    arrived: _Floats, fresh: _Ints, run_ends: _Bools
) -> tuple[float, float, int]:
    """With how many packets they rest on. Zeros if there were too few bursts to tell."""
    waits_s, counts = np.diff(arrived[fresh]), np.diff(fresh)
    if len(waits_s) < 4:
        return 0.0, 0.0, 0
    ends_so_far = np.concatenate([[0], np.cumsum(run_ends)])
    unbroken = ends_so_far[fresh[1:] + 1] == ends_so_far[fresh[:-1]]
    if unbroken.sum() >= 2:
        waits_s, counts = waits_s[unbroken], counts[unbroken]
    burst_s = float(np.percentile(waits_s, 75))
    usual = (waits_s <= 2.5 * burst_s) & (counts <= 3 * np.percentile(counts, 75) + 2)
    counted = int(counts[usual].sum())
    return float(waits_s[usual].sum()) / counted, burst_s, counted


def _fit(index: _Ints, arrived: _Floats) -> tuple[float, float]:
    """A run's period and that estimate's weight, with arrivals that were held up left out."""
    if len(index) < 4:
        return 0.0, 0.0
    half = len(index) // 2
    slope_s = np.median((arrived[half:] - arrived[:-half]) / (index[half:] - index[:-half]))
    lateness_s = arrived - slope_s * index
    prompt = lateness_s <= np.median(lateness_s) + slope_s
    centred = index[prompt] - index[prompt].mean()
    weight = float(centred @ centred)
    return float(centred @ (arrived[prompt] - arrived[0])) / weight, weight
