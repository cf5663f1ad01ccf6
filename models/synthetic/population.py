"""The wide, hard population that the encoder trains on, and the pads that they sign on."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from models.arrays import Floats
from models.ink.ink import Ink
from models.synthetic import layout
from models.synthetic.hand import draw_design, draw_hand, plan_movements
from models.synthetic.pen import Pad, write
from models.synthetic.plan import Plan
from models.synthetic.variation import ATTEMPT, DAY, Forger, copy_plan, slip, split, vary

HABITUAL_SPLIT_CHANCE = 0.17
SLIP_CHANCE = 0.05
SLOW_WRITER_CHANCE = 0.1
OTHER_PAD_CHANCE = 0.2
ASKEW_CHANCE = 0.1


@dataclass(frozen=True)
class PopulationWriter:
    """Whoever holds the pen: the signature's owner on some day, or one of their forgers."""

    outline: Plan  # the owner's plan, without the fine structure that nobody can see
    plan: Plan
    unsteadiness: float
    pad: Pad

    def on_a_day(self, rng: Generator) -> "PopulationWriter":
        drift = self.unsteadiness**0.5 * rng.lognormal(0, 0.3)
        pad = draw_pad(rng) if rng.random() < OTHER_PAD_CHANCE else self.pad
        return replace(self, plan=vary(rng, self.plan, DAY, drift), pad=pad)

    def forger(self, rng: Generator, fluency: float = 0.0) -> "PopulationWriter":
        """A practised forger. At a fluency of 0 they are as slow as real ones; at 1, not at all."""
        forger = Forger(
            slowness=float(np.exp((1 - fluency) * (rng.gamma(3, 0.11) - 0.1))),
            imitation=rng.uniform(0, 0.55),
            carelessness=rng.uniform(0.4, 1.3),
        )
        plan = copy_plan(rng, self.outline, forger)
        return replace(self, plan=plan, unsteadiness=rng.lognormal(0.25, 0.2))

    def sign(self, rng: Generator) -> Ink:
        plan = vary(rng, self.plan, ATTEMPT, self.unsteadiness * rng.lognormal(0, 0.15))
        plan = slip(rng, split(rng, plan, SLIP_CHANCE / 2), SLIP_CHANCE * self.unsteadiness)
        if rng.random() < ASKEW_CHANCE:
            plan = replace(plan, target=plan.target * np.exp(1j * np.radians(rng.uniform(-10, 10))))
        return write(rng, plan, self.pad)


def draw_signer(rng: Generator) -> PopulationWriter:
    design = draw_design(rng, _draw_moves(rng), rng.uniform(0.1, 0.3), rng.uniform(50, 110))
    hand = draw_hand(rng)
    if rng.random() < SLOW_WRITER_CHANCE:
        hand = replace(hand, beat_s=hand.beat_s * rng.uniform(1.4, 2.4))
    outline = plan_movements(rng, design, hand)
    plan = split(rng, outline, HABITUAL_SPLIT_CHANCE)
    return PopulationWriter(outline, plan, rng.lognormal(0, 0.17), draw_pad(rng))


def draw_pad(rng: Generator) -> Pad:
    return Pad(
        rate_hz=60 if rng.random() < 0.1 else 100,
        jitter_s=rng.exponential(0.0003),
        noise_mm=rng.exponential(0.015),
        grid_mm=0.01 + rng.exponential(0.04),
        pressure_levels=int(2 ** rng.integers(6, 11)),
        stale_s=0.012 if rng.random() < 0.6 else 0,
    )


def _draw_moves(rng: Generator) -> Floats:
    kind = rng.random()
    if kind < 0.4:
        words = int(rng.choice([1, 1, 1, 2]))
        letters = int(rng.integers(2, 6)) // words
        return layout.cursive(rng, words, letters, lift_chance=rng.beta(1, 1.1))
    if kind < 0.8:
        count, strokes = int(rng.choice([1, 2, 2, 2, 3])), int(rng.integers(3, 8))
        return layout.characters(rng, count, strokes, join_chance=rng.uniform(0.1, 0.9))
    return layout.scrawl(rng, int(rng.integers(8, 30)))
