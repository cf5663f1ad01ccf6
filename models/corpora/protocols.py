"""Protocols: which of a writer's signatures are references, and which are tried against them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from models.corpora.corpus import Corpus, CorpusWriter
from models.ink.ink import Ink

_RANDOM_DRAWS = 5
_FIRST_FIVE = (0, 1, 2, 3, 4)


class Protocol(StrEnum):
    """The ways of choosing a writer's references. docs/accuracy.md defines them."""

    OTHER_DAY = "other-day"
    FIRST_1 = "first1"
    FIRST_3 = "first3"
    FIRST_5 = "first5"
    FIRST_12 = "first12"
    RANDOM_5 = "random5"
    LIFELONG = "lifelong"
    PAPER = "paper"


@dataclass(frozen=True)
class Draw:
    """One choice of references, as positions in a writer's genuine signatures.

    The rest are its queries, but for those `passed_over`.
    """

    enrolled: tuple[int, ...]
    learned: tuple[int, ...] = ()
    passed_over: tuple[int, ...] = ()

    def queries(self, genuine_count: int) -> list[int]:
        taken = self.enrolled + self.learned + self.passed_over
        return [at for at in range(genuine_count) if at not in taken]


def draws(protocol: Protocol, genuine_count: int, rng: np.random.Generator) -> list[Draw]:
    if protocol is Protocol.OTHER_DAY:
        return [
            Draw(sitting[start : start + 5], passed_over=sitting)
            for sitting in sittings(genuine_count)
            for start in (0, 5)
            if start + 5 <= len(sitting)
        ]
    if protocol is Protocol.RANDOM_5:
        return [Draw(at_random(5, genuine_count, rng)) for _ in range(_RANDOM_DRAWS)]
    if protocol is Protocol.PAPER:
        later = re_estimation_positions(genuine_count)
        return [Draw(_FIRST_FIVE[:genuine_count], later)]
    count = 5 if protocol is Protocol.LIFELONG else int(protocol.removeprefix("first"))
    return [Draw(tuple(range(min(count, genuine_count))))]


def sittings(genuine_count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The earlier and the later half. SVC2004 has a day for each, and they stand in elsewhere."""
    positions, half = tuple(range(genuine_count)), max(genuine_count // 2, 5)
    return positions[:half], positions[half:]


def at_random(count: int, genuine_count: int, rng: np.random.Generator) -> tuple[int, ...]:
    return tuple(sorted(rng.permutation(genuine_count)[:count].tolist()))


def re_estimation_positions(genuine_count: int) -> tuple[int, ...]:
    """The first paper's 05, 10, 15 and 20, as far as a writer has them."""
    wanted = {min(position, genuine_count - 1) for position in (5, 10, 15, 20)}
    return tuple(sorted(wanted - set(_FIRST_FIVE)))


_MOST_STRANGERS = 40


class Truth(StrEnum):
    """Who really wrote a signature: its signer, a skilled forger or some other writer."""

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


_STRANGERS = 6


@dataclass(frozen=True)
class WriterSamples:
    """One writer on paper or on the pad. None stands for a twin that the corpus lacks."""

    genuine: Sequence[Ink | None]
    forgeries: Sequence[Ink]
    strangers: Sequence[Ink]


def media_of(
    writer: CorpusWriter, scans: Corpus, pens: Sequence[Corpus]
) -> tuple[WriterSamples, WriterSamples | None]:
    """A writer on paper and, if their files have namesakes in `pens`, on the pad, in one order."""
    paper = WriterSamples(
        writer.genuine, writer.forgeries, strangers_to(writer, scans)[:_STRANGERS]
    )
    for corpus in pens:
        for other in corpus.writers:
            twins = dict(zip(other.genuine_names, other.genuine, strict=True))
            if other.name == writer.name and twins.keys() & set(writer.genuine_names):
                genuine = [twins.get(name) for name in writer.genuine_names]
                strangers = strangers_to(other, corpus)[:_STRANGERS]
                return paper, WriterSamples(genuine, other.forgeries, strangers)
    return paper, None
