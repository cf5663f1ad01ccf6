"""A whole calibration from corpora of genuine signatures and skilled forgeries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats
from models.calibrating.examples import Example, examples_of
from models.calibrating.fitting import FOLDS, Table, cross_validate, fit_fusion, fit_thresholds
from models.corpora.corpus import Corpus
from models.corpora.protocols import Truth, strangers_to
from models.corpora.rates import equal_error_rate
from models.experts.table import PUBLISHED_EXPERTS, Medium, expert_versions
from models.ink.ink import Channels
from models.parallel import in_parallel
from models.verification.calibration import Calibration, CalibrationError, Fold, Fusions
from models.verification.fusion import CalibratedFusion, Fusion, FusionKind, slowness_of
from models.verification.references import SAMPLES_ASKED

LEAST_WRITERS = 10
LEAST_FORGERIES = 200
# Percentiles, since one odd writer does not make a style familiar.
_PACES_SEEN = (2, 98)


@dataclass(frozen=True)
class RefitResult:
    """How one fusion did before and after it was fitted again.

    Skilled equal error rates in percent, each with the writers left out of the fit.
    """

    before: float
    after: float

    @property
    def clearly_worse(self) -> bool:
        """By more than a point, which is noise with a few dozen writers."""
        return self.after > self.before + 1


def calibrate(
    corpora: Sequence[Corpus], before: Calibration, jobs: int
) -> tuple[Calibration, dict[FusionKind, RefitResult]]:
    """A calibration for the pen. A fusion with too little data stays as it was `before`."""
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
    tasks = [(writer, strangers_to(writer, corpus)) for writer, corpus in forged]
    found = in_parallel(examples_of, tasks, jobs, "calibrating")
    return fit_calibration([example for examples in found for example in examples], before)


def fit_calibration(
    examples: Sequence[Example], before: Calibration
) -> tuple[Calibration, dict[FusionKind, RefitResult]]:
    writers = list(dict.fromkeys(example.writer for example in examples))
    fusions = dict(before.fusions)
    fold_fusions: list[Fusions] = [dict(before.fusions) for _ in range(FOLDS)]
    comparisons = {}
    for kind in FusionKind:
        chosen = [example for example in examples if _serves(example, kind)]
        if len({example.writer for example in chosen}) < LEAST_WRITERS:
            continue
        if kind is FusionKind.PRESSURE:
            # The public corpora with pressure have no slow writers, so others stand in for them.
            timed = (one for one in examples if _serves(one, FusionKind.TIMING))
            chosen += [one for one in timed if not one.stripped and slowness_of(one.findings) > 0]
        table = Table.of(chosen, _input_names(chosen[0], kind), writers)
        by_fold, scores = cross_validate(table, chosen)
        everyone = np.ones(len(chosen), bool)
        fusions[kind] = _calibrated(fit_fusion(table, everyone), table, scores, everyone)
        for fold, fusion in enumerate(by_fold):
            fold_fusions[fold][kind] = _calibrated(fusion, table, scores, table.fold != fold)
        earlier = np.array(
            [
                before.fusions_without(each.writer)[kind].fusion.score(each.findings)
                for each in chosen
            ]
        )
        genuine, skilled = table.truth == Truth.GENUINE, table.truth == Truth.SKILLED
        comparisons[kind] = RefitResult(
            *(100 * equal_error_rate(each[genuine], each[skilled]) for each in (earlier, scores))
        )
    folds = [
        Fold(left_out=writers[fold::FOLDS], fusions=fold_fusions[fold]) for fold in range(FOLDS)
    ]
    experts = expert_versions(Medium.PEN)
    return Calibration(format=2, experts=experts, fusions=fusions, folds=folds), comparisons


def _calibrated(fusion: Fusion, table: Table, scores: Floats, rows: Bools) -> CalibratedFusion:
    calibrated = CalibratedFusion(fusion, fit_thresholds(table, scores, rows))
    if len(paces := table.pace[rows & (table.pace > 0)]):
        slowest, briskest = np.percentile(paces, _PACES_SEEN).round(3).tolist()
        calibrated.paces = slowest, briskest
    return calibrated


def _serves(example: Example, kind: FusionKind) -> bool:
    if kind is FusionKind.PAPERS:
        return example.findings.shared == Channels.SHAPE
    return FusionKind.of(example.findings.shared) is kind


def _input_names(example: Example, kind: FusionKind) -> list[str]:
    if kind is FusionKind.PAPERS:
        return [spec.name for spec in PUBLISHED_EXPERTS]
    return list(example.findings.inputs)
