"""Who signed? A cheap shortlist over all signers, then the verifier on those few."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from models.arrays import Floats
from models.ink.ink import Ink
from models.ink.usability import require_usable
from models.motion.pose import sketch
from models.verification.decision import Verdict
from models.verification.template import Template
from models.verification.verifier import Verifier

SHORTLIST = 8

Key = TypeVar("Key")


@dataclass(frozen=True)
class Identification(Generic[Key]):
    candidates: list[tuple[Key, float]]
    match: Key | None


def signer_vector(inks: Sequence[Ink]) -> Floats:
    return np.mean([sketch(ink)[::3].ravel() for ink in inks], axis=0).astype(np.float32)


def identify(
    verifier: Verifier,
    ink: Ink,
    signers: Sequence[Key],
    vectors: Floats,
    template_of: Callable[[Key], Template],
) -> Identification[Key]:
    require_usable(ink)
    if not signers:
        return Identification([], None)
    nearest = np.argsort(np.square(vectors - signer_vector([ink])).sum(axis=1))[:SHORTLIST]
    judged = [(signers[i], verifier.verify(template_of(signers[i]), ink)) for i in nearest]
    judged.sort(key=lambda pair: -pair[1].score)
    match = judged[0][0] if judged[0][1].verdict is Verdict.ACCEPT else None
    return Identification([(signer, decision.score) for signer, decision in judged], match)
