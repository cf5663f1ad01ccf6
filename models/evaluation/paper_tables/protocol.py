"""The first paper's protocol: train on five, re-estimate with four, and score the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.evaluation.corpus import CorpusWriter
from models.evaluation.protocols import Draw, Protocol, draws
from models.evaluation.rates import Estimate, equal_error_rate, over_writers
from models.experts.expert import Expert, Specimen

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
