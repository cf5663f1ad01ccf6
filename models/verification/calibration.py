"""The fitted numbers that turn the experts' evidence into a log-likelihood ratio and a verdict."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import BaseModel, ConfigDict

from models.verification.decision import Preset


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Term(_Frozen):
    """One input's share of the score.

    It adds at most `most`, so that no freak value of one input can outvote all the others.
    """

    weight: float
    centre: float
    most: float


class Fusion(_Frozen):
    bias: float
    terms: dict[str, Term]

    def score(self, inputs: Mapping[str, float]) -> float:
        return self.bias + sum(
            min(term.weight * (inputs[name] - term.centre), term.most)
            for name, term in self.terms.items()
        )


class Thresholds(_Frozen):
    """Scores from which to accept, below which to reject, and from which to learn."""

    accept: dict[Preset, float]
    reject: float
    learn: float

    def accept_at(self, preset: Preset, chances: int = 1) -> float:
        """A forger with several templates to match gets a share of the rate at each."""
        rates = [math.log(each.false_accept_rate) for each in self.accept]
        per_halving = -np.polyfit(rates, list(self.accept.values()), 1)[0] if chances > 1 else 0
        return self.accept[preset] + max(float(per_halving), 1) * math.log(chances)


class Calibration(_Frozen):
    """A fusion and its thresholds for each set of shared channels, and for the papers alone."""

    fusions: dict[str, Fusion]
    thresholds: dict[str, Thresholds]


@cache
def shipped_calibration() -> Calibration:
    text = files("models").joinpath("weights/calibration.json").read_bytes()
    return Calibration.model_validate_json(text)
