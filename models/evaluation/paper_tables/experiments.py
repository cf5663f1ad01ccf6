"""Every experiment of the two papers on one corpus, spread over the cores."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from models.evaluation.corpus import Corpus, CorpusWriter
from models.evaluation.paper_tables.protocol import Errors, has_a_signature_to_test, run_protocol
from models.evaluation.paper_tables.published import TABLE_1, TABLE_2
from models.evaluation.paper_tables.recognition import Recognition, recognition_rates
from models.evaluation.parallel import in_parallel
from models.experts.blob_hmm import TUNED, BlobHmm
from models.experts.seven_features import SevenFeatures
from models.image.blobs import Order
from models.ink.ink import UnusableInkError
from models.ink.timing import at_100_hz
from models.papers.hmm import Design

FAITHFUL = Design()
TABLE_1_DESIGNS = {(length, states): Design(states, length) for length, states in TABLE_1}
TABLE_2_DESIGNS = {features: Design(features=features) for features in TABLE_2}


@dataclass(frozen=True)
class HmmErrors:
    nat: Errors
    len: Errors
    fused: Errors


@dataclass(frozen=True)
class Results:
    corpus: str
    writers: int
    left_out: list[str]
    hmms: Mapping[Design, HmmErrors]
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


def _hmm_errors(writers: Sequence[CorpusWriter], design: Design, with_casual: bool) -> HmmErrors:
    experts = [BlobHmm(Order.NAT, design), BlobHmm(Order.LEN, design)]
    trials = run_protocol(writers, experts, with_casual)
    return HmmErrors(trials.errors([0]), trials.errors([1]), trials.errors([0, 1]))


def _seven_features_errors(writers: Sequence[CorpusWriter]) -> Errors:
    return run_protocol(writers, [SevenFeatures()], with_casual=True).errors([0])
