"""A person's motor habits, which turn a design into a plan of movements."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from models.arrays import Floats
from models.synthetic.plan import Plan, Points

_WANDER = np.hanning(9)[1:-1] / np.sqrt(3)


@dataclass(frozen=True)
class SignatureDesign:
    """What a signature looks like: all that its owner and a forger are sure to share."""

    target: Points
    turn: Floats
    contact: Floats


@dataclass(frozen=True)
class Hand:
    """A made-up person's motor habits."""

    beat_s: float  # the duration of a movement of middling length
    isochrony: float  # duration grows as length to this power
    air_slowness: float
    overlap: float
    skew: float
    force: float
    force_trend: float  # from the first movement to the last
    force_rise: float  # within each stroke
    corner_force: float  # between two movements
    pull: complex  # the direction in which the hand presses hardest, and by how much
    lift_lag_s: float
    landing_lag_s: float
    ramp_s: float


def draw_design(rng: Generator, moves: Floats, whim: float, width_mm: float) -> SignatureDesign:
    """Rows of (x, y, turn) in a personal style, each target moved by about `whim`."""
    x, y, turn = moves.T
    down = np.isfinite(turn)
    dx, dy, bend = rng.normal(0, whim, (3, len(x)))
    y = (y + dy) * rng.uniform(0.9, 1.5)
    target = (x + dx + rng.uniform(0, 0.5) * y + 1j * y) * np.exp(1j * rng.uniform(-0.02, 0.12))
    target *= width_mm / max(np.ptp(target.real), 2 * np.ptp(target.imag))
    length = _lengths(target)
    # A short hop may or may not leave the pad, and a thin upstroke may skip.
    hop = -np.abs(rng.normal(0.8, 0.6, len(x))) * length
    contact = np.where(down, rng.gamma(3, 0.7, len(x)), hop)
    contact[:2] = -np.inf, np.inf
    turn = np.nan_to_num(turn) + 4 * bend / (0.3 + length)
    return SignatureDesign(target, np.clip(turn, -3.5, 3.5), contact)


def draw_hand(rng: Generator) -> Hand:
    return Hand(
        beat_s=rng.lognormal(np.log(0.093), 0.13),
        isochrony=rng.uniform(0.27, 0.53),
        air_slowness=rng.lognormal(0.16, 0.2),
        overlap=rng.lognormal(np.log(0.36), 0.088),
        skew=rng.uniform(0.08, 0.3),
        force=rng.normal(-0.6, 0.22),
        force_trend=rng.normal(0.55, 0.2),
        force_rise=rng.normal(0.37, 0.2),
        corner_force=rng.normal(-0.023, 0.034),
        pull=complex(rng.normal(0, 0.053), rng.normal(-0.083, 0.053)),
        lift_lag_s=rng.normal(0, 0.015),
        landing_lag_s=rng.normal(-0.005, 0.012),
        ramp_s=rng.lognormal(np.log(0.01), 0.35),
    )


def plan_movements(rng: Generator, design: SignatureDesign, hand: Hand) -> Plan:
    """The hand's habits, plus quirks of this signature that come back at every attempt."""
    count = len(design.target)
    down = design.contact > 0
    quirk = rng.normal(size=(9, count))
    length = _lengths(design.target)
    arc = length / np.sinc(design.turn / (2 * np.pi))
    duration_s = hand.beat_s * (arc + 0.15) ** hand.isochrony * np.exp(0.13 * quirk[0])
    duration_s *= np.where(down, 1, hand.air_slowness * np.exp(0.15 * quirk[1]))
    thinks = rng.random(count) < np.where(down, 0.04, 0.3)
    pause_s = thinks * rng.exponential(np.where(down, 0.042, 0.073))

    clock_s = np.cumsum(duration_s)
    in_stroke_s = clock_s - np.maximum.accumulate(np.where(down, 0, clock_s))
    heading = np.exp(1j * np.angle(np.diff(design.target, prepend=0)))
    force = (
        hand.force
        + hand.force_trend * np.linspace(-0.5, 0.5, count)
        + hand.force_rise * (0.4 - np.exp(-in_stroke_s / 0.2))
        + (heading * np.conj(hand.pull)).real
        + 0.1 * np.log(arc + 0.15)
        + 0.067 * quirk[2]
        + 0.08 * wander(quirk[3])
        - 0.5 * np.exp(-2 * np.abs(design.contact))
    )
    return Plan(
        target=design.target,
        turn=design.turn,
        contact=design.contact,
        duration_s=duration_s,
        pause_s=pause_s,
        overlap=hand.overlap * np.exp(0.13 * quirk[4]),
        skew=hand.skew * np.exp(0.25 * quirk[5]),
        force=force,
        end_force=hand.corner_force + 0.063 * quirk[8],
        lag_s=np.where(down, hand.lift_lag_s, hand.landing_lag_s) + 0.021 * quirk[6],
        ramp_s=hand.ramp_s * np.exp(0.4 * quirk[7]),
    )


def wander(noise: Floats) -> Floats:
    """White noise made to change slowly, over a few movements, with about the same spread."""
    return np.convolve(noise, _WANDER)[3:-3]


def _lengths(target: Points) -> Floats:
    """Each movement's chord, over the mean one."""
    chords = np.abs(np.diff(target, prepend=target[0]))
    relative: Floats = chords / chords.mean()
    return relative
