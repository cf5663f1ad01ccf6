"""Logistic regression for one fusion, and the thresholds that its left-out scores call for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from models.arrays import Bools, Floats, Ints
from models.calibrating.examples import Example
from models.evaluation.queries import Truth
from models.verification.fusion import Fusion, Term, Weight, counts_of, slowness_of

FOLDS = 8

_CLASS_SHARES = {Truth.GENUINE: 0.5, Truth.SKILLED: 0.45, Truth.RANDOM: 0.05}
_SHRINKAGE = 1e-3
_CEILING_PERCENTILE = 99


@dataclass(frozen=True)
class Table:
    """Examples as columns. `writer` counts from 0 in the order given."""

    names: list[str]
    inputs: Floats
    slowness: Floats
    counts: Floats
    truth: NDArray[np.str_]
    writer: Ints

    @classmethod
    def of(cls, examples: Sequence[Example], names: list[str], writers: Sequence[str]) -> Self:
        number = {writer: position for position, writer in enumerate(writers)}
        findings = [example.findings for example in examples]
        inputs = (each.inputs for each in findings)
        return cls(
            names=names,
            inputs=np.array([[row[name] for name in names] for row in inputs]),
            slowness=np.array([slowness_of(each) for each in findings]),
            counts=np.array([counts_of(each) for each in findings]),
            truth=np.array([example.truth.value for example in examples]),
            writer=np.array([number[example.writer] for example in examples]),
        )

    @property
    def fold(self) -> Ints:
        return self.writer % FOLDS


def fit_fusion(table: Table, rows: Bools, shrinkage: float = _SHRINKAGE) -> Fusion:
    """No weight may be negative: a worse match on any measure never raises the score.

    Genuine and forged examples weigh the same in all, so the log-odds are a likelihood ratio.
    scikit-learn's regression takes no bounds, hence the loss written out.
    """
    truth, slowness = table.truth[rows], table.slowness[rows, None]
    genuine = truth == Truth.GENUINE
    ceilings = np.percentile(table.inputs[rows][genuine], _CEILING_PERCENTILE, axis=0)
    inputs = np.minimum(table.inputs[rows], ceilings)
    centres, scales = inputs.mean(axis=0), inputs[genuine].std(axis=0) + 1e-9
    standard = np.column_stack([(inputs - centres) / scales, np.ones(len(inputs))])
    design = np.column_stack([standard * (1 - slowness), standard * slowness, table.counts[rows]])
    shares = np.zeros(len(truth))
    for kind, share in _CLASS_SHARES.items():
        shares[truth == kind] = share / max(int((truth == kind).sum()), 1)
    signs = np.where(genuine, 1.0, -1.0)
    is_term = np.append(np.tile(np.arange(standard.shape[1]) < len(table.names), 2), [False] * 2)
    penalties = np.where(is_term, shrinkage, _SHRINKAGE / 100)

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
