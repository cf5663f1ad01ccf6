"""Tell a recording played again from a signature written again.

No hand draws the same path at the same pace twice. A copy keeps both, whatever is done to its
place, size, slant, rate, speed or pressure. If its clock or its pauses are changed too, the pace
still shows in the spacing of its samples.
"""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.ink.ink import Ink

POINTS = 512
SMOOTHING_POINTS = 5
# A copy lies within this share of the signature's radius. Past this many samples, noise and
# resampling average out and the limit tightens. tests/benchmarks/replay.py measures both sides.
MAX_GAP = 0.01
FEW_SAMPLES = 120
TIGHTENING = 0.3
# Dashes are all much alike, so the limit also tightens for paths thinner than this.
THIN = 0.12
# A long rest of the pen leaves few points to tell paths apart by: the limit tightens below this.
FEW_IN_MOTION = 32
# Resampling cuts the ends off strokes, which lets a copy slip by this many of its samples.
SLIP_SAMPLES = 2.5
SLIP_LIMITS_POINTS = (3, 20)
# A probe with this many times fewer samples may be a copy at a lower rate.
THINNED = 1.25
# Of noise that the probe has and the earlier path lacks, this share survives the smoothing.
NOISE_LEFT = 0.45
# Noise widens the limit no more than this, or a jittery pad would make every signature a copy.
MAX_WIDENING = 1.7


def fingerprint(ink: Ink) -> Floats:
    """The path at even steps of time and of samples, the samples' count, and their noise.

    It shows the signature, so it is as private as the ink.
    """
    xy = ink.written_mm
    by_sample = np.arange(len(xy), dtype=float)
    by_time = by_sample if ink.time_ms is None else np.maximum.accumulate(ink.time_ms[ink.down])
    paths = [
        _at_even_steps(xy, clock if np.ptp(clock) else by_sample) for clock in (by_time, by_sample)
    ]
    return np.append(paths, [len(xy), _noise(xy)]).astype(np.float32)


def is_replay(probe: Floats, earlier: Sequence[Floats]) -> bool:
    """Whether the fingerprint `probe` is of a copy of any of the `earlier` ones."""
    return bool((gaps(probe, earlier) < 1).any())


def gaps(probe: Floats, earlier: Sequence[Floats]) -> Floats:
    """How far the probe lies from each earlier path, where a copy is below 1."""
    from models.verification.outline_matching import STRIDE, gaps_to_paths  # numba loads slowly

    rows = np.array([probe, *earlier], np.float32)
    paths = rows[:, :-2].reshape(len(rows), 2, POINTS, 2)
    counts, noises = rows[:, -2:].T.astype(float)
    samples = np.minimum(counts[0], counts[1:])
    slips = np.where(counts[1:] > THINNED * counts[0], POINTS / samples, 0.0)
    bands = np.clip(SLIP_SAMPLES * POINTS / samples, *SLIP_LIMITS_POINTS).astype(np.int64)
    limits = MAX_GAP * np.minimum(FEW_SAMPLES / samples, 1) ** TIGHTENING
    limits *= np.clip(_thickness(paths[0, 1]) / THIN, 0.05, 1)
    added_noise = np.sqrt(np.maximum(noises[0] ** 2 - noises[1:] ** 2, 0))
    limits = np.minimum(np.hypot(limits, NOISE_LEFT * added_noise), MAX_WIDENING * limits)
    by_clock = []
    for clock in (0, 1):
        moving = paths[0, clock].astype(float)
        weights = _motion_weights(moving[::STRIDE])
        others = paths[1:, clock].astype(float)
        in_motion = float(1 / (weights @ weights))
        within = limits * min(in_motion / FEW_IN_MOTION, 1) ** 2
        by_clock.append(gaps_to_paths(moving, weights, others, bands, within, slips) / within)
    return np.asarray(np.minimum(*by_clock))


def warm_up() -> None:
    """Load the compiled search, so that the first customer does not wait for it."""
    gaps(np.ones(4 * POINTS + 2), [])


def _at_even_steps(xy: Floats, clock: Floats) -> Floats:
    """Centred, and of radius one. Pen lifts become straight lines."""
    steps = np.linspace(clock[0], clock[-1], POINTS + SMOOTHING_POINTS - 1)
    window = np.full(SMOOTHING_POINTS, 1 / SMOOTHING_POINTS)
    path = np.column_stack(
        [np.convolve(np.interp(steps, clock, values), window, "valid") for values in xy.T]
    )
    weights = _motion_weights(path)
    path -= weights @ path
    return np.asarray(path / max(np.sqrt((weights @ path**2).sum()), 1e-6))


def _noise(xy: Floats) -> float:
    """The deviation of white noise on each axis, as a share of the radius.

    A hand's smooth motion all but vanishes from the fourth difference, and noise grows by the
    root of 70. The median passes over corners and lifts.
    """
    if len(xy) < 5:
        return 0.0
    deviation = np.median(abs(np.diff(xy, 4, axis=0))) / (0.6745 * np.sqrt(70))
    return float(deviation / max(np.hypot(*xy.std(axis=0)), 1e-6))


def _thickness(path: Floats) -> float:
    """The spread across the path's long axis, as a share of its radius."""
    return float(np.sqrt(abs(np.linalg.eigvalsh(path.T @ path / len(path))[0])))


def _motion_weights(path: Floats) -> Floats:
    """Two signatures agree wherever the pen rests, so slow points count for less."""
    moves = np.hypot(*np.diff(path, axis=0, prepend=path[:1]).T)
    weights = np.minimum(moves, moves.mean()) + 1e-12
    return np.asarray(weights / weights.sum())
