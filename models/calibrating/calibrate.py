"""A whole calibration from corpora of genuine signatures and skilled forgeries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.calibrating.examples import Example, examples_of
from models.calibrating.fitting import FOLDS, Table, cross_validate, fit_fusion, fit_thresholds
from models.corpora.corpus import Corpus
from models.corpora.protocols import Truth, strangers_to
from models.corpora.rates import equal_error_rate
from models.experts.table import ALL_SEATS, PAPER_SEATS, SHAPE
from models.parallel import in_parallel
from models.verification.calibration import (
    CalibratedFusion,
    Calibration,
    CalibrationError,
    Fold,
    Scales,
)
from models.verification.enrolment import SAMPLES_ASKED
from models.verification.fusion import FusionKind
from models.verification.panel import Panel
from models.verification.verifier import experts_version

LEAST_WRITERS = 10
LEAST_FORGERIES = 200


@dataclass(frozen=True)
class RefitResult:
    """Skilled equal error rates in percent, each with the writers left out of the fit."""

    before: float
    after: float

    @property
    def clearly_worse(self) -> bool:
        """By more than a point, which is noise with a few dozen writers."""
        return self.after > self.before + 1


def calibrate(
    corpora: Sequence[Corpus], before: Calibration, jobs: int
) -> tuple[Calibration, dict[FusionKind, RefitResult]]:
    """A basis for which the corpora have too little keeps the scale that it had `before`."""
    forged = [
        (writer, corpus)
        for corpus in corpora
        for writer in corpus.writers
        if writer.forgeries and len(writer.genuine) > SAMPLES_ASKED
    ]
    forgeries = sum(len(writer.forgeries) for writer, _ in forged)
    if len(forged) < LEAST_WRITERS or forgeries < LEAST_FORGERIES:
        raise CalibrationError(
            f"calibrating needs {LEAST_WRITERS} signers who each have {SAMPLES_ASKED + 1} genuine "
            f"signatures and some skilled forgeries, with {LEAST_FORGERIES} forgeries in all: "
            f"found {len(forged)} such signers and {forgeries} forgeries"
        )
    panel = Panel(ALL_SEATS)
    tasks = [(panel, writer, strangers_to(writer, corpus)) for writer, corpus in forged]
    found = in_parallel(examples_of, tasks, jobs, "calibrating")
    return fit_calibration([example for examples in found for example in examples], before)


def fit_calibration(
    examples: Sequence[Example], before: Calibration
) -> tuple[Calibration, dict[FusionKind, RefitResult]]:
    writers = list(dict.fromkeys(example.writer for example in examples))
    scales = dict(before.scales)
    fold_scales: list[Scales] = [dict(before.scales) for _ in range(FOLDS)]
    comparisons = {}
    for basis in FusionKind:
        chosen = [example for example in examples if _serves(example, basis)]
        if len({example.writer for example in chosen}) < LEAST_WRITERS:
            continue
        if basis is FusionKind.PRESSURE:
            # The public corpora with pressure have no slow writers, so others stand in for them.
            chosen += [
                one for one in examples if _serves(one, FusionKind.TIMING) and not one.stripped
            ]
        table = Table.of(chosen, _input_names(chosen[0], basis), writers)
        fusions, scores = cross_validate(table, chosen)
        everyone = np.ones(len(chosen), bool)
        scales[basis] = CalibratedFusion(
            fusion=fit_fusion(table, everyone),
            thresholds=fit_thresholds(basis, table, scores, everyone),
        )
        for fold, fusion in enumerate(fusions):
            thresholds = fit_thresholds(basis, table, scores, table.fold != fold)
            fold_scales[fold][basis] = CalibratedFusion(fusion=fusion, thresholds=thresholds)
        earlier = np.array(
            [
                before.scales_without(each.writer)[basis].fusion.score(each.findings)
                for each in chosen
            ]
        )
        genuine, skilled = table.truth == Truth.GENUINE, table.truth == Truth.SKILLED
        comparisons[basis] = RefitResult(
            *(100 * equal_error_rate(each[genuine], each[skilled]) for each in (earlier, scores))
        )
    folds = [Fold(left_out=writers[fold::FOLDS], scales=fold_scales[fold]) for fold in range(FOLDS)]
    return Calibration(experts_version=experts_version(), scales=scales, folds=folds), comparisons


def _serves(example: Example, basis: FusionKind) -> bool:
    if basis is FusionKind.PAPERS:
        return example.findings.shared == SHAPE
    return FusionKind.of(example.findings.shared) is basis


def _input_names(example: Example, basis: FusionKind) -> list[str]:
    if basis is FusionKind.PAPERS:
        return list(dict.fromkeys(seat.expert.name for seat in PAPER_SEATS))
    return list(example.findings.inputs)
