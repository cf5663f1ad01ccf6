"""The wide, hard population that the encoder trains on, and the pads that they sign on."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from models.arrays import Floats
from models.ink.ink import Ink
from models.synthetic import layout
from models.synthetic.forgery import Forger, copy_plan
from models.synthetic.hand import draw_design, draw_hand, plan_movements
from models.synthetic.pen import write
from models.synthetic.plan import Plan
from models.synthetic.variation import ATTEMPT, DAY, slip, vary

SLIP_CHANCE = 0.05


@dataclass(frozen=True)
class Signer:
    plan: Plan
    unsteadiness: float

    def on_a_day(self, rng: Generator) -> "Signer":
        drift = self.unsteadiness**0.5 * rng.lognormal(0, 0.3)
        return Signer(vary(rng, self.plan, DAY, drift), self.unsteadiness)

    def sign(self, rng: Generator) -> Ink:
        plan = vary(rng, self.plan, ATTEMPT, self.unsteadiness * rng.lognormal(0, 0.15))
        return write(rng, slip(rng, plan, SLIP_CHANCE * self.unsteadiness))

    def forger(self, rng: Generator) -> "Signer":
        """Anyone from a slow tracer to one who has watched the signing and practised."""
        forger = Forger(
            slowness=float(np.exp(rng.gamma(3, 0.11) - 0.1)),
            imitation=rng.uniform(0, 0.7),
            carelessness=rng.uniform(0.4, 1.3),
        )
        return Signer(copy_plan(rng, self.plan, forger), rng.lognormal(0.1, 0.2))


def draw_signer(rng: Generator) -> Signer:
    design = draw_design(rng, _draw_moves(rng), rng.uniform(0.1, 0.3), rng.uniform(50, 110))
    return Signer(plan_movements(rng, design, draw_hand(rng)), rng.lognormal(0, 0.18))


def through_a_pad(rng: Generator, ink: Ink) -> Ink:
    """The ink as some imperfect pad reports it, from someone who may stand askew."""
    assert ink.pressure is not None
    count = len(ink)
    point = ink.x_mm + 1j * ink.y_mm
    if rng.random() < 0.15:
        point *= np.exp(1j * np.radians(rng.uniform(-10, 10)))
    late = rng.normal(0, rng.exponential(0.04), count)
    point += late * np.diff(point, prepend=point[0]) * (np.diff(ink.stroke, prepend=0) == 0)
    point += rng.exponential(0.02) * (rng.normal(size=count) + 1j * rng.normal(size=count))
    grid_mm = 0.01 + rng.exponential(0.04)
    point = np.round(point / grid_mm) * grid_mm
    levels = 2.0 ** rng.integers(6, 11)
    pressure = np.ceil(ink.pressure ** rng.lognormal(0, 0.25) * levels) / levels
    return Ink(point.real, point.imag, ink.stroke, ink.time_ms, pressure)


def _draw_moves(rng: Generator) -> Floats:
    kind = rng.random()
    if kind < 0.4:
        words = int(rng.choice([1, 1, 2]))
        letters = int(rng.integers(2, 6)) // words
        return layout.cursive(rng, words, letters, lift_chance=rng.beta(0.7, 1.2))
    if kind < 0.8:
        count, strokes = int(rng.choice([2, 2, 3])), int(rng.integers(3, 8))
        return layout.characters(rng, count, strokes, join_chance=rng.uniform(0.1, 0.95))
    return layout.scrawl(rng, int(rng.integers(8, 30)))
