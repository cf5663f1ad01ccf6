"""How one performance of a signature differs from the next, and how a forger's differs."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from models.synthetic.hand import SignatureDesign, draw_hand, plan_movements, wander
from models.synthetic.plan import Plan


@dataclass(frozen=True)
class Variability:
    """How much a movement varies.

    Standard deviations: of logs for sizes, durations and forces, and in radians for angles.
    """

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


ATTEMPT = Variability(
    size=0.03, slant=0.015, reach=0.068, bend=0.4, tempo=0.06, rhythm=0.086,
    overlap=0.095, force=0.06, contact=0.18, lag_s=0.0075,
)  # fmt: skip
DAY = Variability(
    size=0.036, slant=0.015, reach=0.038, bend=0.2, tempo=0.065, rhythm=0.052,
    overlap=0.054, force=0.048, contact=0.12, lag_s=0.0045,
)  # fmt: skip

_FADING = 0.65 ** np.arange(10)
_SLIP_ODDS = np.array([2, 1, 1, 0.5, 0.3])
_EASY_PUSH_S = 0.12


def vary(rng: Generator, plan: Plan, spread: Variability, amount: float = 1.0) -> Plan:
    """The plan with every movement a little off, by `amount` times the spread."""
    # Heavy tails: most movements come out as usual, and now and then one is well off.
    rows = iter(rng.standard_t(5, (15, len(plan))).clip(-5, 5) * 0.8 * amount)
    each = partial(next, rows)
    whole = partial(rng.normal, 0, amount)

    step = np.diff(plan.target, prepend=plan.target[0])
    length = np.abs(step)
    # A long sweep is aimed and timed better, for its length, than a small wiggle.
    slack = (0.25 + length / length.mean()) ** -0.5
    miss = length.mean() / slack * (each() + 1j * each()) * np.where(plan.down, 0.56, 0.84)
    error = spread.reach * (miss + 0.66 * step * slack * wander(each()))
    # The eye brings the pen back to its place, so a miss fades over the next few movements.
    target = plan.target + np.convolve(error, _FADING)[: len(plan)]
    width, height = np.exp(spread.size * (whole() + 0.6 * whole(2)))
    x, y = target.real * width, target.imag * height

    rhythm = each() * np.where(plan.down, 0.8 * np.sqrt(slack), 2) + 0.42 * wander(each())
    pace = np.exp(spread.tempo * whole() + spread.rhythm * rhythm)
    drift = whole() + whole() * np.linspace(-1, 1, len(plan))
    return Plan(
        target=(x + (1.5 * spread.slant * whole() + 1j) * y) * np.exp(1j * spread.slant * whole()),
        turn=np.clip(plan.turn + spread.bend * slack**1.7 * each(), -4, 4),
        contact=plan.contact + spread.contact * each(),
        duration_s=plan.duration_s * pace,
        pause_s=plan.pause_s * pace * np.exp(3.7 * spread.rhythm * each()),
        overlap=plan.overlap * np.exp(spread.overlap * (np.sqrt(slack) * each() + 0.5 * whole())),
        skew=np.clip(
            plan.skew * np.exp(spread.overlap * (0.75 * each() + 1.5 * whole())), 0.04, 0.5
        ),
        force=plan.force + spread.force * (0.75 * each() + wander(each()) + drift),
        end_force=plan.end_force + 0.37 * spread.force * each(),
        lag_s=plan.lag_s + spread.lag_s * each(),
        ramp_s=plan.ramp_s * np.exp(4 * spread.force * each()),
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


def split(rng: Generator, plan: Plan, chance: float) -> Plan:
    """The plan with some movements made in two pushes. The slower one is, the likelier."""
    odds = chance * (plan.duration_s / _EASY_PUSH_S) ** 2
    twice = (rng.random(len(plan)) < odds / (1 + odds)) & plan.down
    pushes = plan.take(np.repeat(np.arange(len(plan)), 1 + twice))
    first = np.flatnonzero(twice) + np.arange(twice.sum())
    share = rng.uniform(0.25, 0.75, len(first))
    start, turn = pushes.target[first - 1], pushes.turn[first]
    chord = share * np.sinc(share * turn / (2 * np.pi)) / np.sinc(turn / (2 * np.pi))
    heading = np.exp(0.5j * turn * (share - 1))
    pushes.target[first] = start + (pushes.target[first] - start) * chord * heading
    kink = rng.normal(0, 0.036, (2, len(first)))
    pushes.target[first] += (pushes.target[first] - start) * (kink[0] + 1j * kink[1])
    pushes.pause_s[first + 1] = 0
    for push, part in ((first, share), (first + 1, 1 - share)):
        pushes.turn[push] *= part
        pushes.duration_s[push] *= (part + 0.5) / 2
        pushes.overlap[push] *= 1.5
    return pushes


# What a forger gets wrong at every attempt, besides having another hand.
COPY = Variability(
    size=0.12, slant=0.048, reach=0.165, bend=1.0, tempo=0, rhythm=0.086,
    overlap=0, force=0, contact=0.68, lag_s=0,
)  # fmt: skip
SPLIT_CHANCE = 0.28


@dataclass(frozen=True)
class Forger:
    """Someone who copies a design in another hand."""

    slowness: float  # their duration over the owner's
    imitation: float  # from 0, for one who saw only the ink, to 1, for the owner's very rhythm
    carelessness: float  # scales COPY


def copy_plan(rng: Generator, original: Plan, forger: Forger) -> Plan:
    turn = original.turn + rng.normal(0, 0.14 * forger.carelessness, len(original))
    own = plan_movements(
        rng, SignatureDesign(original.target, turn, original.contact), draw_hand(rng)
    )
    seen = forger.imitation
    duration_s = own.duration_s ** (1 - seen) * original.duration_s**seen
    # A forger's time goes first into the air, where they look at the model.
    duration_s *= np.where(own.down, 1, forger.slowness**0.4)
    duration_s *= forger.slowness * original.duration_s.sum() / duration_s.sum()
    plan = replace(
        own,
        duration_s=duration_s,
        pause_s=own.pause_s * forger.slowness**2,
        # Overlap and lag show in the ink, as round corners and hooks, so they can be copied.
        overlap=0.95 * np.sqrt(own.overlap * original.overlap),
        lag_s=(own.lag_s + original.lag_s) / 2,
        force=own.force + 0.6 * seen * (original.force - own.force),
    )
    return vary(rng, split(rng, plan, SPLIT_CHANCE), COPY, forger.carelessness)
