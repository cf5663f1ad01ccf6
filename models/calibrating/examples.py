"""Findings with known answers, over the enrolments that a terminal meets, by pen and on paper."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from models.corpora.alterations import Alteration, altered_queries
from models.corpora.corpus import CorpusWriter
from models.corpora.other_pads import OtherPad
from models.corpora.protocols import (
    Draw,
    Protocol,
    Truth,
    WriterSamples,
    at_random,
    draws,
    queries_for,
    sittings,
)
from models.ink.ink import ALL_CHANNELS, Channels, Ink, UnusableInkError
from models.verification.enrolment import review_enrolment
from models.verification.ensemble import Ensemble, Findings, Pairing
from models.verification.preparation import on_paper

_MOST_QUERIES = {Truth.GENUINE: 20, Truth.SKILLED: 20, Truth.RANDOM: 3}
_MOST_ALTERED = {Truth.GENUINE: 1, Truth.SKILLED: 4}


@dataclass(frozen=True)
class Example:
    """The findings on one signature, with the right answer.

    `stripped` marks findings from which a channel that the pad recorded was held back.
    """

    writer: str
    draw: int
    truth: Truth | Alteration
    findings: Findings
    stripped: bool = False


def examples_of(writer: CorpusWriter, strangers: Sequence[Ink]) -> list[Example]:
    """Each query appears once for each set of channels that it could have been recorded with."""
    ensemble, rng, digest = Ensemble(), writer.rng(), writer.digest
    examples = []
    for number, (draw, on_other_pad) in enumerate(_enrolments(len(writer.genuine), rng)):
        try:
            template = ensemble.build(
                [writer.genuine[at] for at in draw.enrolled],
                [writer.genuine[at] for at in draw.learned],
            )
        except UnusableInkError:
            continue
        queries: list[tuple[Truth | Alteration, Ink]] = [
            *queries_for(writer, draw, strangers, rng, _MOST_QUERIES),
            *altered_queries(writer, draw, rng, _MOST_ALTERED),
        ]
        for truth, ink in queries:
            with suppress(UnusableInkError):
                probe = OtherPad.any(rng).record(ink, rng) if on_other_pad else ink
                views = ensemble.compare_as(
                    template, probe, (ALL_CHANNELS, Channels.TIMING, Channels.SHAPE)
                )
                distinct = {findings.shared: findings for findings in views}
                examples += [
                    Example(digest, number, truth, each, stripped=shared != views[0].shared)
                    for shared, each in distinct.items()
                    if isinstance(truth, Truth) or Channels.TIMING in shared
                ]
    return examples


def _enrolments(count: int, rng: np.random.Generator) -> list[tuple[Draw, bool]]:
    """Mostly one sitting's signatures, tried on another day, and some sets spread over days.

    Each comes with whether its queries are made on another pad.
    """
    first, second = sittings(count)
    later = tuple(5 + at for at in at_random(5, max(count - 5, 0), rng))
    planned = [
        *((draw, False) for draw in draws(Protocol.OTHER_DAY, count, rng)),
        (Draw(first[-3:], passed_over=first), False),
        (Draw(at_random(5, count, rng)), False),
        (Draw(at_random(12, count, rng)), False),
        (Draw(first[:5], first[5:10], passed_over=first), False),
        (Draw(first[:5], later), False),
        (Draw(second[-4:], passed_over=second), True),
    ]
    return [(draw, pad) for draw, pad in planned if len(draw.enrolled) >= 3 and draw.queries(count)]


# A first position and a count. Those that start at 0 are the protocols that the docs report.
RUNS = ((0, 1), (0, 2), (0, 3), (0, 5), (0, 12), (6, 5))
_RUNS_IF_NEVER_FORGED = ((0, 1), (0, 5))


def scan_examples_of(digest: str, paper: WriterSamples, pad: WriterSamples | None) -> list[Example]:
    """A reference's position is never a query's, so no signature meets its own twin."""
    ensemble, seen = Ensemble(), cache(on_paper)
    sides = [(paper, {Pairing.SCAN_TO_SCANS: paper} | ({Pairing.PAD_TO_SCANS: pad} if pad else {}))]
    if pad:
        sides.append((pad, {Pairing.SCAN_TO_PEN: paper}))
    examples = []
    for first, count in RUNS if paper.forgeries else _RUNS_IF_NEVER_FORGED:
        draw, number = Draw(tuple(range(first, first + count))), RUNS.index((first, count))
        for enrolling, probing in sides if first + count < len(paper.genuine) else ():
            samples = [ink for at in draw.enrolled if (ink := enrolling.genuine[at])]
            if not (kept := review_enrolment(samples).kept):
                continue
            parts = ensemble.parts_on_paper([seen(samples[at]) for at in kept])
            examples += [
                Example(
                    digest,
                    number,
                    truth,
                    ensemble.compare_on_paper(parts, len(kept), seen(ink), pairing),
                )
                for pairing, medium in probing.items()
                for truth, ink in _queries(medium, draw)
            ]
    return examples


def _queries(medium: WriterSamples, draw: Draw) -> list[tuple[Truth, Ink]]:
    genuine = [medium.genuine[at] for at in draw.queries(len(medium.genuine))]
    return [
        *((Truth.GENUINE, ink) for ink in genuine if ink),
        *((Truth.SKILLED, ink) for ink in medium.forgeries),
        *((Truth.RANDOM, ink) for ink in medium.strangers),
    ]
