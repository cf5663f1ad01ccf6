"""Thresholds that hold their false-accept rates on writers whom the fit never saw."""

import numpy as np

from models.arrays import Bools, Floats
from models.calibrating.fitting import Table
from models.evaluation.queries import Truth
from models.evaluation.rates import resamples
from models.verification.decision import Preset
from models.verification.fusion import Basis, Thresholds

# The share of each kind of forgery that may pass, in multiples of a preset's named rate.
# Skilled ones get less than all of it, since references from several days let through about a
# third more than the average enrolment does.
_ALLOWED = {Truth.SKILLED: 0.75, Truth.RANDOM: 0.05}
# Held to that, the papers' pipelines alone would turn most customers away.
_ALLOWED_BY_PAPERS = {Truth.SKILLED: 10.0, Truth.RANDOM: 1.0}
# A few easily forged writers set the rate, so it must hold in this share of resampled populations.
_CONFIDENCE = 0.9
_GENUINE_REJECTED_OUTRIGHT = 0.01


def fit_thresholds(basis: Basis, table: Table, scores: Floats, rows: Bools) -> Thresholds:
    """`scores` come from fusions that were fitted without each example's writer."""
    allowed = _ALLOWED_BY_PAPERS if basis is Basis.PAPERS else _ALLOWED
    presets = (Preset.FAR_5, Preset.FAR_2, Preset.FAR_HALF)
    rates = np.array([preset.false_accept_rate for preset in presets])
    holding = []
    for truth, multiple in allowed.items():
        forged = rows & (table.truth == truth)
        drawn = (scores[forged][draw] for draw in resamples(table.writer[forged]))
        thresholds = [np.quantile(each, 1 - multiple * rates) for each in drawn]
        holding.append(np.quantile(thresholds, _CONFIDENCE, axis=0))
    far_5, far_2, far_half = np.max(holding, axis=0).round(3)
    genuine = scores[rows & (table.truth == Truth.GENUINE)]
    reject = np.quantile(genuine, _GENUINE_REJECTED_OUTRIGHT).round(3)
    return Thresholds(
        accept_far_5=far_5,
        accept_far_2=far_2,
        accept_far_half=far_half,
        # The papers accept or reject, with nothing between.
        reject=far_half if basis is Basis.PAPERS else reject,
        learn=far_half if basis is Basis.PAPERS else (far_2 + far_half) / 2,
    )
