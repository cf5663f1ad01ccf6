"""Logistic regression for one fusion, and thresholds that hold on writers whom it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from models.arrays import Bools, Floats, Ints
from models.calibrating.examples import Example
from models.corpora.alterations import Alteration
from models.corpora.protocols import Truth
from models.corpora.rates import resamples
from models.verification.decision import Preset
from models.verification.fusion import (
    Fusion,
    Term,
    Thresholds,
    Weight,
    counts_of,
    slowness_of,
)

FOLDS = 8

# How the kinds of forgery divide their half of the loss.
_FORGERY_SHARES = {
    Truth.SKILLED: 0.9,
    Truth.RANDOM: 0.1,
    Alteration.AT_PACE: 0.06,
    Alteration.FIFTH_FASTER: 0.06,
    Alteration.TRACED: 0.03,
    Alteration.CUT_SHORT: 0.04,
}
_SHRINKAGE = 1e-3
_CEILING_PERCENTILE = 99
# An input that only marks forgeries may not vary at all among genuine signatures.
_LEAST_SCALE = 0.002


@dataclass(frozen=True)
class Table:
    """Examples as columns. `writer` counts from 0 in the order given. An unknown pace is 0."""

    names: list[str]
    inputs: Floats
    pace: Floats
    slowness: Floats
    counts: Floats
    truth: NDArray[np.str_]
    writer: Ints
    draw: Ints

    @classmethod
    def of(cls, examples: Sequence[Example], names: list[str], writers: Sequence[str]) -> Self:
        number = {writer: position for position, writer in enumerate(writers)}
        findings = [example.findings for example in examples]
        inputs = (each.inputs for each in findings)
        return cls(
            names=names,
            inputs=np.array([[row[name] for name in names] for row in inputs]),
            pace=np.array([each.pace or 0 for each in findings]),
            slowness=np.array([slowness_of(each) for each in findings]),
            counts=np.array([counts_of(each) for each in findings]),
            truth=np.array([example.truth.value for example in examples]),
            writer=np.array([number[example.writer] for example in examples]),
            draw=np.array([example.draw for example in examples]),
        )

    @property
    def fold(self) -> Ints:
        return self.writer % FOLDS


def fit_fusion(table: Table, rows: Bools) -> Fusion:
    """No weight may be negative: a worse match on any measure never raises the score.

    Genuine and forged examples weigh the same in all, so the log-odds are a likelihood ratio.
    scikit-learn's regression takes no bounds, hence the loss written out.
    """
    truth, slowness = table.truth[rows], table.slowness[rows, None]
    genuine = truth == Truth.GENUINE
    ceilings = np.percentile(table.inputs[rows][genuine], _CEILING_PERCENTILE, axis=0)
    inputs = np.minimum(table.inputs[rows], ceilings)
    centres, scales = inputs.mean(axis=0), np.maximum(inputs[genuine].std(axis=0), _LEAST_SCALE)
    standard = np.column_stack([(inputs - centres) / scales, np.ones(len(inputs))])
    design = np.column_stack([standard * (1 - slowness), standard * slowness, table.counts[rows]])
    shares = np.zeros(len(truth))
    for kind, share in _FORGERY_SHARES.items():
        shares[truth == kind] = share / max(int((truth == kind).sum()), 1)
    shares = np.where(genuine, 1 / genuine.sum(), shares / shares.sum()) / 2
    signs = np.where(genuine, 1.0, -1.0)
    is_term = np.append(np.tile(np.arange(standard.shape[1]) < len(table.names), 2), [False] * 2)
    penalties = np.where(is_term, _SHRINKAGE, _SHRINKAGE / 100)

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins = signs * (design @ weights)
        value = shares @ np.logaddexp(0, -margins) + penalties @ weights**2 / 2
        return value, penalties * weights - (shares * signs * expit(-margins)) @ design

    bounds = [(0 if term else None, None) for term in is_term]
    weights = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    ends = weights[:-2].reshape(2, -1)
    slopes = ends[:, :-1] / scales
    biases = ends[:, -1] - slopes @ centres
    return Fusion(
        bias=Weight(brisk=round(biases[0], 4), slow=round(biases[1], 4)),
        per_log_enrolled=round(weights[-2], 4),
        per_learned=round(weights[-1], 4),
        terms={
            name: Term(brisk=round(brisk, 4), slow=round(slow, 4), ceiling=round(ceiling, 4))
            for name, brisk, slow, ceiling in zip(table.names, *slopes, ceilings, strict=True)
        },
    )


def cross_validate(table: Table, examples: Sequence[Example]) -> tuple[list[Fusion], Floats]:
    """A fusion without each fold's writers, and every example's score from the one without it."""
    fusions = [fit_fusion(table, table.fold != fold) for fold in range(FOLDS)]
    scores = [
        fusions[fold].score(example.findings)
        for fold, example in zip(table.fold, examples, strict=True)
    ]
    return fusions, np.array(scores)


# The share of each kind of forgery that may pass, in multiples of a preset's named rate.
# Skilled ones get less than all of it, since references from several days let through about a
# third more than the average enrolment does.
_ALLOWED = {
    Truth.SKILLED: 0.75,
    Truth.RANDOM: 0.05,
    Alteration.AT_PACE: 2.0,
    Alteration.FIFTH_FASTER: 2.0,
}
# A few easily forged writers set the rate, so it must hold in this share of resampled populations.
_CONFIDENCE = 0.9
_GENUINE_REJECTED_OUTRIGHT = 0.01


def fit_thresholds(table: Table, scores: Floats, rows: Bools) -> Thresholds:
    """`scores` come from fusions that were fitted without each example's writer."""
    presets = (Preset.FAR_5, Preset.FAR_2, Preset.FAR_HALF)
    rates = np.array([preset.false_accept_rate for preset in presets])
    holding = []
    for truth, multiple in _ALLOWED.items():
        forged = rows & (table.truth == truth)
        if not forged.any():
            continue
        drawn = (scores[forged][draw] for draw in resamples(table.writer[forged]))
        thresholds = [np.quantile(each, 1 - multiple * rates) for each in drawn]
        holding.append(np.quantile(thresholds, _CONFIDENCE, axis=0))
    # Nor may any one way of enrolling, such as with three references, exceed the rate itself.
    skilled = rows & (table.truth == Truth.SKILLED)
    for draw in np.unique(table.draw[skilled]):
        holding.append(np.quantile(scores[skilled & (table.draw == draw)], 1 - rates))
    far_5, far_2, far_half = np.max(holding, axis=0).round(3)
    genuine = scores[rows & (table.truth == Truth.GENUINE)]
    reject = np.quantile(genuine, _GENUINE_REJECTED_OUTRIGHT).round(3)
    return Thresholds(
        accept_far_5=far_5,
        accept_far_2=far_2,
        accept_far_half=far_half,
        reject=reject,
        learn=round((far_2 + far_half) / 2, 3),
    )
