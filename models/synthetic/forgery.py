"""Someone else's hand, copying a design."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from models.synthetic.hand import Design, draw_hand, plan_movements
from models.synthetic.plan import Plan
from models.synthetic.variation import Spread, split, vary

# What a forger gets wrong at every attempt, besides having another hand.
COPY = Spread(
    size=0.12, slant=0.048, reach=0.165, bend=1.0, tempo=0, rhythm=0.086,
    overlap=0, force=0, contact=0.68, lag_s=0,
)  # fmt: skip
SPLIT_CHANCE = 0.28


@dataclass(frozen=True)
class Forger:
    slowness: float  # their duration over the owner's
    imitation: float  # from 0, for one who saw only the ink, to 1, for the owner's very rhythm
    carelessness: float  # scales COPY


def copy_plan(rng: Generator, original: Plan, forger: Forger) -> Plan:
    turn = original.turn + rng.normal(0, 0.14 * forger.carelessness, len(original))
    own = plan_movements(rng, Design(original.target, turn, original.contact), draw_hand(rng))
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
