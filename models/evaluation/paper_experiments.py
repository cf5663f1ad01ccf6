"""The two papers' experiments on one corpus.

The first trains on five signatures, re-estimates with four and scores the rest. The second asks
how often the nearest of five references is the right writer's.
"""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from models.corpora.corpus import Corpus, CorpusWriter
from models.corpora.protocols import Draw, Protocol, draws
from models.corpora.rates import Estimate, equal_error_rate, over_writers
from models.experts.expert import Expert
from models.experts.papers import TUNED, BlobHmm, SevenFeatures
from models.image.blobs import Order
from models.ink.ink import UnusableInkError
from models.ink.specimen import Specimen
from models.ink.timing import at_100_hz
from models.papers.basis import (
    Basis,
    GeneticSearch,
    evolved_basis,
    signer_whitened_basis,
    whitened_basis,
)
from models.papers.hmm import HmmDesign
from models.papers.identification import rank_signers, refit_basis, stacked
from models.papers.published import TABLE_1, TABLE_2
from models.papers.seven_features import features_of
from models.papers.shipped_basis import shipped_basis
from models.parallel import in_parallel

# The paper takes every genuine signature of every other writer, at five times the cost.
CASUAL_PER_WRITER = 4

GENUINE, SKILLED, CASUAL = range(3)


@dataclass(frozen=True)
class Errors:
    """Equal error rates; None where there were no such forgeries."""

    skilled: Estimate | None
    casual: Estimate | None


@dataclass(frozen=True)
class Trials:
    """One row for each signature scored, and in `scores` one column for each expert."""

    writers: list[str]
    kinds: Ints
    scores: Floats

    def errors(self, experts: Sequence[int]) -> Errors:
        """Of the mean of these experts' scores, at one threshold for all writers."""
        scores = self.scores[:, experts].mean(axis=1)

        def against(kind: int) -> Estimate | None:
            def rate(rows: Ints) -> float:
                genuine, forged = (scores[rows[self.kinds[rows] == k]] for k in (GENUINE, kind))
                return equal_error_rate(genuine, forged) if len(forged) else np.nan

            return over_writers(self.writers, rate) if kind in self.kinds else None

        return Errors(against(SKILLED), against(CASUAL))


def has_a_signature_to_test(writer: CorpusWriter) -> bool:
    return bool(_draw(writer).queries(len(writer.genuine)))


def _draw(writer: CorpusWriter) -> Draw:
    return draws(Protocol.PAPER, len(writer.genuine), np.random.default_rng(0))[0]


def run_protocol(
    writers: Sequence[CorpusWriter], experts: Sequence[Expert[Floats]], with_casual: bool
) -> Trials:
    def described(specimen: Specimen) -> list[Floats]:
        return [expert.describe(specimen) for expert in experts]

    casual = [
        (writer, described(Specimen(writer.genuine[i])))
        for writer in (writers if with_casual else ())
        for i in np.linspace(0, len(writer.genuine) - 1, CASUAL_PER_WRITER, dtype=int)
    ]
    names, kinds, scores = [], [], []
    for writer in writers:
        genuine = [described(Specimen(ink)) for ink in writer.genuine]
        draw = _draw(writer)
        templates = [
            expert.build(
                [genuine[i][e] for i in draw.enrolled], [genuine[i][e] for i in draw.learned]
            )
            for e, expert in enumerate(experts)
        ]
        probes = [(GENUINE, genuine[i]) for i in draw.queries(len(genuine))]
        probes += [(SKILLED, described(Specimen(ink))) for ink in writer.forgeries]
        probes += [(CASUAL, probe) for other, probe in casual if other is not writer]
        for kind, probe in probes:
            names.append(writer.name)
            kinds.append(kind)
            scores.append([x.compare(templates[e], probe[e]).score for e, x in enumerate(experts)])
    return Trials(names, np.array(kinds), np.array(scores))


REFERENCES = 5
SEARCH_SEEDS = 5


@dataclass(frozen=True)
class Recognition:
    """Percent recognised from the first five signatures, and from five spread over all days."""

    basis: str
    first_five: float
    spread_five: float


def recognition_rates(writers: Sequence[CorpusWriter]) -> list[Recognition]:
    features = [np.array([features_of(ink) for ink in writer.genuine]) for writer in writers]
    first = _rates(features, [list(range(REFERENCES))] * len(features))
    spread = _rates(
        features,
        [np.linspace(0, len(rows) - 1, REFERENCES, dtype=int).tolist() for rows in features],
    )
    return [Recognition(name, first[name], spread[name]) for name in first]


def _rates(features: Sequence[Floats], chosen: Sequence[list[int]]) -> Mapping[str, float]:
    references = [rows[positions] for rows, positions in zip(features, chosen, strict=True)]
    probes = [
        (writer, probe)
        for writer, rows in enumerate(features)
        for probe in np.delete(rows, chosen[writer], axis=0)
    ]
    training, signers = stacked(references)

    def searched(basis: Basis) -> list[Basis]:
        searches = [GeneticSearch(seed=seed) for seed in range(SEARCH_SEEDS)]
        return [evolved_basis(basis, training, signers, search) for search in searches]

    def percent(bases: Sequence[Basis]) -> float:
        hits = [rank_signers(p, references, b)[0][0] == who for b in bases for who, p in probes]
        return 100 * float(np.mean(hits))

    faithful, tuned = whitened_basis(training), signer_whitened_basis(training, signers)
    return {
        "faithful, without the GA": percent([faithful]),
        "faithful, with the GA": percent(searched(faithful)),
        "tuned, without the GA": percent([tuned]),
        "tuned, with the GA": percent(searched(tuned)),
        "as identify refits it": percent([refit_basis(references)]),
        "shipped, with no refit": percent([shipped_basis()]),
    }


FAITHFUL = HmmDesign()
TABLE_1_DESIGNS = {(length, states): HmmDesign(states, length) for length, states in TABLE_1}
TABLE_2_DESIGNS = {features: HmmDesign(features=features) for features in TABLE_2}


@dataclass(frozen=True)
class HmmErrors:
    """The first paper's error rates for one design."""

    nat: Errors
    len: Errors
    fused: Errors


@dataclass(frozen=True)
class Results:
    """The results of both papers' experiments."""

    corpus: str
    writers: int
    left_out: list[str]
    hmms: Mapping[HmmDesign, HmmErrors]
    seven_features: Errors
    recognition: list[Recognition]


def run_experiments(corpus: Corpus, headline_only: bool = False, jobs: int = -1) -> Results:
    """`jobs` is a number of processes, or -1 for one on each core."""
    writers = [_at_100_hz(writer) for writer in corpus.writers if has_a_signature_to_test(writer)]
    if not writers:
        raise UnusableInkError(
            f"no writer in {corpus.name} has the eight genuine signatures that the protocol needs"
        )
    left_out = [message for writer in corpus.writers for message in writer.unreadable] + [
        f"writer {writer.name}: only {len(writer.genuine)} genuine signatures"
        for writer in corpus.writers
        if not has_a_signature_to_test(writer)
    ]
    # Table 1 has no casual forgeries, which are most of the scoring.
    with_casual = {FAITHFUL: True, TUNED: True}
    if not headline_only:
        with_casual |= dict.fromkeys(TABLE_1_DESIGNS.values(), False)
        with_casual |= dict.fromkeys(TABLE_2_DESIGNS.values(), True)
    tasks = [
        (recognition_rates, writers),
        (_seven_features_errors, writers),
        *((_hmm_errors, writers, *row) for row in with_casual.items()),
    ]
    outcomes: list[Any] = in_parallel(operator.call, tasks, jobs, corpus.name)
    recognition, seven, *hmms = outcomes
    by_design = dict(zip(with_casual, hmms, strict=True))
    return Results(corpus.name, len(writers), left_out, by_design, seven, recognition)


def _at_100_hz(writer: CorpusWriter) -> CorpusWriter:
    return replace(
        writer,
        genuine=[at_100_hz(ink) for ink in writer.genuine],
        forgeries=[at_100_hz(ink) for ink in writer.forgeries],
    )


def _hmm_errors(writers: Sequence[CorpusWriter], design: HmmDesign, with_casual: bool) -> HmmErrors:
    experts = [BlobHmm(Order.NAT, design), BlobHmm(Order.LEN, design)]
    trials = run_protocol(writers, experts, with_casual)
    return HmmErrors(trials.errors([0]), trials.errors([1]), trials.errors([0, 1]))


def _seven_features_errors(writers: Sequence[CorpusWriter]) -> Errors:
    return run_protocol(writers, [SevenFeatures()], with_casual=True).errors([0])
