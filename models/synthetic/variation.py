"""How one performance of a signature differs from the next."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from models.synthetic.hand import wander
from models.synthetic.plan import Plan


@dataclass(frozen=True)
class Spread:
    """Standard deviations: of logs for sizes, durations and forces, and in radians for angles."""

    size: float
    slant: float
    reach: float  # of each movement, relative to its length
    bend: float
    tempo: float
    rhythm: float  # of each movement's duration
    overlap: float
    force: float
    contact: float
    lag_s: float


ATTEMPT = Spread(0.04, 0.02, 0.085, 0.22, 0.04, 0.08, 0.07, 0.06, 0.15, 0.008)
DAY = Spread(0.06, 0.025, 0.06, 0.14, 0.05, 0.06, 0.05, 0.06, 0.12, 0.006)

_FADING = 0.65 ** np.arange(10)


def vary(rng: Generator, plan: Plan, spread: Spread, amount: float = 1.0) -> Plan:
    # Heavy tails: most movements come out as usual, and now and then one is well off.
    noise = rng.standard_t(5, (15, len(plan))).clip(-5, 5) * 0.8 * amount
    whole = rng.normal(0, amount, 9)

    step = np.diff(plan.target, prepend=plan.target[0])
    length = np.abs(step)
    # A long sweep is aimed better, for its length, than a small wiggle.
    aim = (0.25 + length / length.mean()) ** -0.5
    miss = spread.reach * length.mean() / aim * (noise[0] + 1j * noise[1]) * 0.7
    swell = spread.reach * 0.8 * wander(noise[2])
    # The eye brings the pen back to its place, so a miss fades over the next few movements.
    error = step * swell * aim + miss * np.where(plan.down, 0.8, 1.1)
    target = plan.target + np.convolve(error, _FADING)[: len(plan)]
    x = target.real * np.exp(spread.size * (whole[0] + 0.6 * whole[1]))
    y = target.imag * np.exp(spread.size * (whole[0] + 0.6 * whole[2]))
    target = (x + 1.5 * spread.slant * whole[3] * y + 1j * y) * np.exp(1j * spread.slant * whole[4])

    rhythm = spread.rhythm * (noise[3] * np.where(plan.down, 0.8, 1.6) + 0.6 * wander(noise[4]))
    pace = np.exp(spread.tempo * whole[5] + rhythm + 0.3 * swell)
    drift = whole[6] + whole[7] * np.linspace(-1, 1, len(plan))
    return Plan(
        target=target,
        turn=np.clip(plan.turn + spread.bend * aim**1.5 * noise[5], -4, 4),
        contact=plan.contact + spread.contact * noise[6],
        duration_s=plan.duration_s * pace,
        pause_s=plan.pause_s * pace * np.exp(4 * spread.rhythm * noise[7]),
        overlap=plan.overlap * np.exp(spread.overlap * (noise[8] + 0.5 * whole[8])),
        skew=np.clip(plan.skew * np.exp(spread.overlap * noise[9]), 0.04, 0.5),
        force=plan.force + spread.force * (0.6 * noise[10] + wander(noise[11]) + drift),
        lag_s=plan.lag_s + spread.lag_s * noise[12],
        ramp_s=plan.ramp_s * np.exp(4 * spread.force * noise[13]),
    )


def slip(rng: Generator, plan: Plan, chance: float) -> Plan:
    """The plan with, each at the given chance, a hesitation, a wiggle more or less, and so on."""
    hesitates, repeats, skips, stops_early, reorders = rng.random(5) < chance * _SLIP_ODDS
    order = np.arange(len(plan))
    lifts = np.flatnonzero(~plan.down)
    if hesitates:
        pause_s = plan.pause_s.copy()
        pause_s[rng.choice(lifts if rng.random() < 0.7 else order)] += rng.exponential(0.15)
        plan = replace(plan, pause_s=pause_s)
    if len(plan) < 12:
        return plan
    at = rng.integers(2, len(plan) - 3)
    if repeats:
        order = np.insert(order, at, [at, at + 1])
    elif skips:
        order = np.delete(order, [at, at + 1])
    elif stops_early:
        order = order[: max(lifts[-1], len(plan) - 2)]
    elif reorders and len(lifts) > 3:
        strokes = np.split(order, lifts[1:])
        at = rng.integers(1, len(strokes) - 1)
        strokes[at : at + 2] = strokes[at + 1], strokes[at]
        order = np.concatenate(strokes)
    return plan.take(order)


_SLIP_ODDS = np.array([2, 1, 1, 0.5, 0.3])
