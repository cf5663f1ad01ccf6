"""The first paper's experts: a left-to-right HMM of the blob perimeters, in NAT or LEN order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from models.arrays import Arrays, Floats
from models.experts.expert import Evidence, Specimen
from models.image.blobs import Order
from models.image.spread import spread_of
from models.image.views import blobs_of, image_of
from models.papers import hmm
from models.papers.chain import Feature, Perimeters

# docs/papers.md gives the reason for each departure from the paper's design.
TUNED = hmm.Design(
    states=32,
    length=256,
    features=(Feature.CENTRED_X, Feature.CENTRED_Y, Feature.AXIS, Feature.LOG_LENGTH),
    min_deviation=0.1,
    borrowed=0.8,
    stray_density=0.001,
    training_rounds=8,
    re_estimation_rounds=4,
)


@dataclass(frozen=True)
class BlobHmm:
    order: Order
    design: hmm.Design = TUNED

    @property
    def name(self) -> str:
        return f"hmm-{self.order}"

    def describe(self, specimen: Specimen) -> Floats:
        perimeters = specimen.view(_perimeters_view(self.design.length))
        return perimeters.chain(self.order, self.design.features)

    def build(self, enrolled: Sequence[Floats], learned: Sequence[Floats]) -> Arrays:
        return hmm.train(self.design, enrolled, learned)

    def compare(self, template: Arrays, probe: Floats) -> Evidence:
        return Evidence(hmm.score(self.design, template, probe))


@cache
def _perimeters_view(length: int | None) -> Callable[[Specimen], Perimeters]:
    """One view for each length, which experts of every order and feature set then share."""
    return partial(_perimeters, length=length)


def _perimeters(specimen: Specimen, length: int | None) -> Perimeters:
    return Perimeters(specimen.view(blobs_of), spread_of(specimen.view(image_of).pixels), length)
