"""Findings with known answers, over the range of enrolments that a terminal meets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from models.evaluation.corpus import CorpusWriter
from models.evaluation.other_pads import OtherPad
from models.evaluation.protocols import Draw, at_random
from models.evaluation.queries import Truth, queries_for
from models.ink.ink import Ink, UnusableInkError
from models.verification.findings import Findings
from models.verification.panel import Panel
from models.verification.seats import FULL, SHAPE, TIMING

_MOST_QUERIES = {Truth.GENUINE: 20, Truth.SKILLED: 20, Truth.RANDOM: 3}


@dataclass(frozen=True)
class Example:
    """`stripped` marks findings from which a channel that the pad recorded was held back."""

    writer: str
    draw: int
    truth: Truth
    findings: Findings
    stripped: bool = False


def examples_of(panel: Panel, writer: CorpusWriter, strangers: Sequence[Ink]) -> list[Example]:
    """Each query appears once for each set of channels that it could have been recorded with."""
    rng, digest = writer.rng(), writer.digest
    examples = []
    for number, (draw, on_other_pad) in enumerate(_enrolments(len(writer.genuine), rng)):
        try:
            template = panel.build(
                [writer.genuine[at] for at in draw.enrolled],
                [writer.genuine[at] for at in draw.learned],
            )
        except UnusableInkError:
            continue
        for truth, ink in queries_for(writer, draw, strangers, rng, _MOST_QUERIES):
            with suppress(UnusableInkError):
                probe = OtherPad.any(rng).record(ink, rng) if on_other_pad else ink
                views = panel.examine_as(template, probe, (FULL, TIMING, SHAPE))
                distinct = {findings.shared: findings for findings in views}
                examples += [
                    Example(digest, number, truth, each, stripped=shared != views[0].shared)
                    for shared, each in distinct.items()
                ]
    return examples


def _enrolments(count: int, rng: np.random.Generator) -> list[tuple[Draw, bool]]:
    """Runs of signatures from one sitting, as at a desk, and sets spread over days."""

    def run(start: int, length: int) -> tuple[int, ...]:
        return tuple(range(count)[start : start + length])

    first_five = run(0, 5)
    later = tuple(5 + at for at in at_random(5, max(count - 5, 0), rng))
    planned = [
        (Draw(first_five), False),
        (Draw(run(count // 2, 5)), False),
        (Draw(at_random(5, count, rng)), False),
        (Draw(run(5, 3)), False),
        (Draw(at_random(12, count, rng)), False),
        (Draw(first_five, run(5, 5)), False),
        (Draw(first_five, later), False),
        (Draw(run(max(count - 5, 0), 5)), True),
        (Draw(at_random(4, count, rng)), True),
    ]
    return [(draw, pad) for draw, pad in planned if len(draw.enrolled) >= 3 and draw.queries(count)]
