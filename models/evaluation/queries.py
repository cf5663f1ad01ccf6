"""The signatures that are tried against one enrolment, with their right answers."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

import numpy as np

from models.evaluation.corpus import Corpus, CorpusWriter
from models.evaluation.protocols import Draw, at_random
from models.ink.ink import Ink

_MOST_STRANGERS = 40


class Truth(StrEnum):
    GENUINE = "genuine"
    SKILLED = "skilled"
    RANDOM = "random"


def strangers_to(writer: CorpusWriter, corpus: Corpus) -> list[Ink]:
    """Random forgeries: one genuine signature from each of some other writers on the same pad."""
    rng = writer.rng()
    others = [other.genuine for other in corpus.writers if other is not writer and other.genuine]
    chosen = [others[at] for at in at_random(_MOST_STRANGERS, len(others), rng)]
    return [genuine[rng.integers(len(genuine))] for genuine in chosen]


def queries_for(
    writer: CorpusWriter,
    draw: Draw,
    strangers: Sequence[Ink],
    rng: np.random.Generator,
    limits: Mapping[Truth, int],
) -> list[tuple[Truth, Ink]]:
    """Genuine signatures in the order written, with the forgeries shuffled among them."""
    pools = {
        Truth.GENUINE: [writer.genuine[at] for at in draw.queries(len(writer.genuine))],
        Truth.SKILLED: writer.forgeries,
        Truth.RANDOM: strangers,
    }
    chosen = {
        truth: [pool[at] for at in at_random(limits.get(truth, len(pool)), len(pool), rng)]
        for truth, pool in pools.items()
    }
    turns = [truth for truth, inks in chosen.items() for _ in inks]
    waiting = {truth: iter(inks) for truth, inks in chosen.items()}
    return [(turns[at], next(waiting[turns[at]])) for at in rng.permutation(len(turns))]
