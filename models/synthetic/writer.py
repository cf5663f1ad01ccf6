"""A made-up signer with a steady cursive hand, and someone who forges them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator, default_rng

from models.ink.ink import Ink
from models.synthetic.hand import draw_design, draw_hand, plan_movements
from models.synthetic.layout import cursive
from models.synthetic.pen import Pad, write
from models.synthetic.plan import Plan
from models.synthetic.variation import ATTEMPT, DAY, Forger, copy_plan, vary

_MARGIN_MM = 5
_ROOM_MM = (110, 50)
_PLAN, _DAY, _ATTEMPT, _FORGERY = range(4)


@dataclass(frozen=True)
class Writer:
    """A made-up signer, for the demo and the tests.

    Signatures at 100 Hz, with pressure, within 120 x 60 mm. The same arguments, the same ink.
    """

    seed: int

    def genuine(self, attempt: int, day: int = 0) -> Ink:
        today = vary(default_rng([self.seed, _DAY, day]), self._plan, DAY, 0.4)
        rng = default_rng([self.seed, _ATTEMPT, day, attempt])
        return _signed(rng, today)

    def forgery(self, attempt: int) -> Ink:
        """Close in shape, but slower and with another rhythm and pressure."""
        rng = default_rng([self.seed, _FORGERY, attempt])
        forger = Forger(slowness=rng.uniform(1.6, 2.1), imitation=0, carelessness=0.35)
        return _signed(rng, copy_plan(rng, self._plan, forger))

    @cached_property
    def _plan(self) -> Plan:
        rng = default_rng([self.seed, _PLAN])
        moves = cursive(rng, words=2, letters=3, lift_chance=0.05)
        design = draw_design(rng, moves, whim=0.04, width_mm=rng.uniform(65, 85))
        # No stroke of these signers is ever joined or broken by chance.
        design = replace(design, contact=np.copysign(np.inf, design.contact))
        hand = replace(
            draw_hand(rng),
            beat_s=rng.uniform(0.09, 0.11),
            isochrony=0.45,
            overlap=rng.uniform(0.28, 0.33),
            lift_lag_s=0.01,
        )
        return plan_movements(rng, design, hand)


def _signed(rng: Generator, plan: Plan) -> Ink:
    ink = write(rng, vary(rng, plan, ATTEMPT, 0.6), Pad())
    scale = min(1, *(_ROOM_MM / ink.xy_mm.max(axis=0)))
    return replace(ink, x_mm=_MARGIN_MM + scale * ink.x_mm, y_mm=_MARGIN_MM + scale * ink.y_mm)
