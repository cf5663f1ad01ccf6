"""The sigma-lognormal model: a signature is a run of overlapping arcs, each with a lognormal speed.

Points in the plane are complex numbers, in millimetres, with y up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Floats, Ints

Points = NDArray[np.complex128]

STEP_S = 0.005
_RUN_OUT_S = 0.1
_REACH = 3.2  # in sigmas


@dataclass(frozen=True)
class Plan:
    """One entry for each movement. The first one only brings the pen to its start."""

    target: Points
    turn: Floats
    contact: Floats  # the pen is down where this is positive; near 0 it can go either way
    duration_s: Floats
    pause_s: Floats  # a wait before the movement
    overlap: Floats  # the spread of a movement's speed over its duration
    skew: Floats  # the lognormal's sigma
    force: Floats  # log pressure in the middle of the movement
    end_force: Floats  # how far it is off its course at the end
    lag_s: Floats  # how late the pen lands or lifts, if it does so at this movement's end
    ramp_s: Floats  # how long its pressure then takes to come or go

    def __len__(self) -> int:
        return len(self.target)

    @property
    def down(self) -> Bools:
        return self.contact > 0

    def take(self, movements: Ints) -> "Plan":
        return Plan(**{name: values[movements] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Trace:
    """What the pen's tip did, and when each movement of the plan was under way."""

    time_s: Floats
    point: Points
    middle_s: Floats
    end_s: Floats


def perform(plan: Plan) -> Trace:
    end_s = np.cumsum(plan.duration_s + plan.pause_s)
    middle_s = end_s - plan.duration_s / 2
    time_s = np.arange(0, end_s[-1] + _RUN_OUT_S, STEP_S)
    spread_s = np.clip(plan.overlap * plan.duration_s, 2 * STEP_S, None)
    median_s = spread_s / plan.skew
    onset_s = middle_s - median_s

    # Each movement is worked out only for the samples in which it has any speed.
    first = np.ceil((onset_s + median_s * np.exp(-_REACH * plan.skew)) / STEP_S).astype(int)
    counts = np.ceil(2 * median_s * np.sinh(_REACH * plan.skew) / STEP_S).astype(int)
    move = np.repeat(np.arange(len(plan)), counts)
    starts = np.cumsum(counts) - counts
    sample = np.arange(len(move)) + (first - starts)[move]
    age_s = sample * STEP_S - onset_s[move]
    share = np.exp(-0.5 * (np.log(age_s / median_s[move]) / plan.skew[move]) ** 2) / age_s
    share /= np.add.reduceat(share, starts)[move]
    done = np.cumsum(share) - share / 2 - move

    arc = np.diff(plan.target, prepend=plan.target[0]) / np.sinc(plan.turn / (2 * np.pi))
    step = arc[move] * share * np.exp(1j * plan.turn[move] * (done - 0.5))
    sample = np.clip(sample, 0, len(time_s))
    dx, dy = (np.bincount(sample, part, len(time_s) + 1)[:-1] for part in (step.real, step.imag))
    return Trace(time_s, plan.target[0] + np.cumsum(dx + 1j * dy), middle_s, end_s)
