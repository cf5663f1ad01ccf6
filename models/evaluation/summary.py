"""The figures that a set of trials yields. Rates are in percent, and None with nothing to count."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Ints
from models.calibrating.examples import Example
from models.calibrating.fitting import FOLDS, Table, cross_validate
from models.corpora.protocols import Truth
from models.corpora.rates import Estimate, equal_error_rate, over_writers, share
from models.evaluation.trials import TRIES_A_VISIT, UNSCORED, Trial
from models.verification.decision import Preset, Verdict


@dataclass(frozen=True)
class Outcomes:
    """How often each kind of signature is accepted at one preset."""

    accepted: dict[Truth, Estimate | None]
    accepted_in_a_visit: dict[Truth, Estimate | None]
    referred: dict[Truth, Estimate | None]


@dataclass(frozen=True)
class ExpertErrors:
    """The error rates with one expert alone, and with all but it."""

    skilled_eer_alone: float | None
    random_eer_alone: float | None
    skilled_eer_left_out: float | None


@dataclass(frozen=True)
class Summary:
    """The figures of one run.

    `refitted_eer` is the yardstick for the experts left out: all of them, refitted alike.
    """

    trials: dict[Truth, int]
    unscored: int
    failed_enrolments: int
    skilled_eer: Estimate | None
    random_eer: Estimate | None
    per_writer_eer: float | None
    duration_only_eer: float | None
    presets: dict[Preset, Outcomes]
    refitted_eer: float | None
    experts: dict[str, ExpertErrors]


def summarise(trials: Sequence[Trial]) -> Summary:
    names = dict.fromkeys(name for t in trials if t.findings for name in t.findings.evidence)
    per_writer = [_eer(own, Truth.SKILLED) for own in _grouped(trials, by_truth=False)]
    known = [rate for rate in per_writer if rate is not None]
    return Summary(
        trials={truth: sum(trial.truth is truth for trial in trials) for truth in Truth},
        unscored=sum(trial.enrolled and trial.findings is None for trial in trials),
        failed_enrolments=len({(t.writer, t.draw) for t in trials if not t.enrolled}),
        skilled_eer=eer_estimate(trials, Truth.SKILLED),
        random_eer=eer_estimate(trials, Truth.RANDOM),
        per_writer_eer=float(np.mean(known)) if known else None,
        duration_only_eer=_eer(trials, Truth.SKILLED, lambda trial: trial.quickness),
        presets={preset: outcomes(trials, preset) for preset in Preset},
        refitted_eer=_refitted_eer(trials, without=None),
        experts={name: _expert_errors(trials, name) for name in names},
    )


def eer_estimate(trials: Sequence[Trial], forgery: Truth) -> Estimate | None:
    if _eer(trials, forgery) is None:
        return None
    scores = np.array([trial.score for trial in trials])
    genuine, forged = (
        np.array([trial.truth is truth for trial in trials]) for truth in (Truth.GENUINE, forgery)
    )

    def rate(rows: Ints) -> float:
        kinds = [scores[rows[kind[rows]]] for kind in (genuine, forged)]
        return equal_error_rate(*kinds) if all(map(len, kinds)) else math.nan

    return over_writers([trial.writer for trial in trials], rate)


def outcomes(trials: Sequence[Trial], preset: Preset) -> Outcomes:
    def rates(verdict: Verdict, tries: int) -> dict[Truth, Estimate | None]:
        visits = [
            own[start : start + tries]
            for own in _grouped(trials, by_truth=True)
            for start in range(0, len(own) - tries + 1, tries)
        ]
        of_kind = {truth: [visit for visit in visits if visit[0].truth is truth] for truth in Truth}

        def given(trial: Trial) -> Verdict | None:
            return (trial.verdicts if tries == 1 else trial.verdicts_in_a_visit).get(preset)

        return {
            truth: share(
                [visit[0].writer for visit in some],
                [any(given(trial) is verdict for trial in visit) for visit in some],
            )
            for truth, some in of_kind.items()
        }

    return Outcomes(
        rates(Verdict.ACCEPT, 1), rates(Verdict.ACCEPT, TRIES_A_VISIT), rates(Verdict.REFER, 1)
    )


def _grouped(trials: Sequence[Trial], by_truth: bool) -> list[list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.writer, trial.draw, by_truth and trial.truth].append(trial)
    return list(groups.values())


def _eer(
    trials: Sequence[Trial],
    forgery: Truth,
    score: Callable[[Trial], float] = lambda trial: trial.score,
) -> float | None:
    genuine, forged = (
        [score(trial) for trial in trials if trial.truth is truth]
        for truth in (Truth.GENUINE, forgery)
    )
    return 100 * equal_error_rate(genuine, forged) if genuine and forged else None


def _expert_errors(trials: Sequence[Trial], name: str) -> ExpertErrors:
    def score(trial: Trial) -> float:
        return trial.findings.scores.get(name, UNSCORED) if trial.findings else UNSCORED

    return ExpertErrors(
        _eer(trials, Truth.SKILLED, score),
        _eer(trials, Truth.RANDOM, score),
        _refitted_eer(trials, without=name),
    )


def _refitted_eer(trials: Sequence[Trial], without: str | None) -> float | None:
    """From a fusion fitted on these trials alone, each writer scored by a fit without them."""
    examples = [Example(t.writer, t.draw, t.truth, t.findings) for t in trials if t.findings]
    forged = {example.writer for example in examples if example.truth is Truth.SKILLED}
    signed = {example.writer for example in examples if example.truth is Truth.GENUINE}
    writers = sorted(forged & signed)
    if len(writers) < FOLDS:
        return None
    examples = [example for example in examples if example.writer in forged & signed]
    shared = set.intersection(*(set(example.findings.inputs) for example in examples))
    names = sorted(name for name in shared if name.split(".")[0] != without)
    table = Table.of(examples, names, writers)
    _, scores = cross_validate(table, examples)
    genuine, skilled = table.truth == Truth.GENUINE, table.truth == Truth.SKILLED
    return 100 * equal_error_rate(scores[genuine], scores[skilled])
