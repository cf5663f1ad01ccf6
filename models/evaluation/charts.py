"""An evaluation's two charts, as points in a square that the page draws in SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.special import ndtri

from models.arrays import Floats
from models.corpora.protocols import Truth
from models.corpora.rates import error_curve
from models.evaluation.trials import Trial

_SIDE = 300
_TICKS_PERCENT = (0.1, 0.5, 2, 5, 10, 20, 40)
_RATE_RANGE = (0.0005, 0.6)
_SCORE_RANGE = (-30, 20)
_BINS = 50


@dataclass(frozen=True)
class Curve:
    """`style` is its class on the page, and `points` are as SVG's polyline takes them."""

    label: str
    style: str
    points: str


@dataclass(frozen=True)
class CurveChart:
    """Curves and their axes. A tick is its distance from the origin, and its label."""

    across: str
    up: str
    ticks_across: dict[float, float]
    ticks_up: dict[float, float]
    curves: list[Curve]
    side: int = _SIDE


def det_curves(trials: Sequence[Trial]) -> CurveChart:
    def placed(rates: Floats | Sequence[float]) -> Floats:
        return np.asarray(np.interp(ndtri(rates), ndtri(_RATE_RANGE), (0, _SIDE)))

    genuine, curves = [trial for trial in trials if trial.truth is Truth.GENUINE], []
    for label, truth, field in (
        ("skilled", Truth.SKILLED, "score"),
        ("random", Truth.RANDOM, "score"),
        ("skilled, by duration alone", Truth.SKILLED, "quickness"),
    ):
        forged = [trial for trial in trials if trial.truth is truth]
        if genuine and forged:
            rates = error_curve(*([getattr(t, field) for t in some] for some in (genuine, forged)))
            curves.append(Curve(label, f"{truth} {field}", _points(*map(placed, rates))))
    ticks = dict(zip(placed(np.divide(_TICKS_PERCENT, 100)).round(), _TICKS_PERCENT, strict=True))
    return CurveChart("False accepts, %", "False rejects, %", ticks, ticks, curves)


def score_distributions(trials: Sequence[Trial]) -> CurveChart:
    densities = {
        truth: np.histogram(np.clip(scores, *_SCORE_RANGE), _BINS, _SCORE_RANGE, density=True)[0]
        for truth in Truth
        if (scores := [trial.score for trial in trials if trial.truth is truth])
    }
    # The top fifth is left to the legend.
    tallest = max((each.max() for each in densities.values()), default=1) / 0.8
    edges = np.linspace(0, _SIDE, _BINS + 1).repeat(2)
    curves = [
        Curve(truth, f"{truth} area", _points(edges, np.pad(each.repeat(2), 1) / tallest * _SIDE))
        for truth, each in densities.items()
    ]
    ticks = dict(zip(np.linspace(0, _SIDE, 6), np.linspace(*_SCORE_RANGE, 6), strict=True))
    return CurveChart("Score (log-likelihood ratio)", "Density", ticks, {}, curves)


def _points(across: Floats, up: Floats) -> str:
    # Thousands of trials share a few hundred places.
    places = (f"{x:.0f},{_SIDE - y:.0f}" for x, y in zip(across, up, strict=True))
    return " ".join(place for place, _ in groupby(places))
