"""The sigma-lognormal model: a signature is a run of overlapping arcs, each with a lognormal speed.

Points in the plane are complex numbers, in millimetres, with y up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Floats

Points = NDArray[np.complex128]

STEP_S = 0.005


@dataclass(frozen=True)
class Plan:
    """One entry for each movement. The first one only brings the pen to its start."""

    target: Points
    turn: Floats
    down: Bools
    duration_s: Floats
    overlap: Floats  # the spread of a movement's speed over its duration
    force: Floats  # log pressure
    skew: float  # the lognormal's sigma


@dataclass(frozen=True)
class Trace:
    """What the pen's tip did. `progress` counts the plan's movements."""

    time_s: Floats
    point: Points
    progress: Floats


def perform(plan: Plan) -> Trace:
    edges_s = np.concatenate([[0], np.cumsum(plan.duration_s[1:])])
    time_s = np.arange(0, edges_s[-1] + STEP_S, STEP_S)
    median_s = (plan.overlap * plan.duration_s)[1:] / plan.skew
    onset_s = (edges_s[1:] + edges_s[:-1]) / 2 - median_s

    # Each movement is worked out only for the samples in which it has any speed.
    first = np.ceil((onset_s + median_s * np.exp(-3.2 * plan.skew)) / STEP_S).astype(int)
    counts = np.ceil(2 * median_s * np.sinh(3.2 * plan.skew) / STEP_S).astype(int)
    move = np.repeat(np.arange(len(counts)), counts)
    starts = np.cumsum(counts) - counts
    sample = np.arange(len(move)) + (first - starts)[move]
    age_s = sample * STEP_S - onset_s[move]
    share = np.exp(-0.5 * (np.log(age_s / median_s[move]) / plan.skew) ** 2) / age_s
    share /= np.add.reduceat(share, starts)[move]
    done = np.cumsum(share) - share / 2 - move

    turn = plan.turn[1:]
    arc = np.diff(plan.target) / np.sinc(turn / (2 * np.pi))
    step = arc[move] * share * np.exp(1j * turn[move] * (done - 0.5))
    sample = np.clip(sample, 0, len(time_s))
    dx, dy = (np.bincount(sample, part, len(time_s) + 1)[:-1] for part in (step.real, step.imag))
    progress = np.interp(time_s, edges_s, np.arange(len(edges_s)) + 1.0)
    return Trace(time_s, plan.target[0] + np.cumsum(dx + 1j * dy), progress)
