"""The same signatures on paper and from the pad, as SigComp2009 has them."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.evaluation.corpus import Corpus, CorpusWriter
from models.evaluation.queries import strangers_to
from models.ink.ink import Ink

_STRANGERS = 6


@dataclass(frozen=True)
class Medium:
    """One writer on paper or on the pad. None stands for a twin that the corpus lacks."""

    genuine: Sequence[Ink | None]
    forgeries: Sequence[Ink]
    strangers: Sequence[Ink]


def media_of(
    writer: CorpusWriter, scans: Corpus, pens: Sequence[Corpus]
) -> tuple[Medium, Medium | None]:
    """A writer on paper and, if their files have namesakes in `pens`, on the pad, in one order."""
    paper = Medium(writer.genuine, writer.forgeries, strangers_to(writer, scans)[:_STRANGERS])
    for corpus in pens:
        for other in corpus.writers:
            twins = dict(zip(other.genuine_names, other.genuine, strict=True))
            if other.name == writer.name and twins.keys() & set(writer.genuine_names):
                genuine = [twins.get(name) for name in writer.genuine_names]
                strangers = strangers_to(other, corpus)[:_STRANGERS]
                return paper, Medium(genuine, other.forgeries, strangers)
    return paper, None
