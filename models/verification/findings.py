"""The experts' evidence on one probe, before it is weighed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from models.experts.expert import Evidence
from models.ink.ink import Channels
from models.verification.pairing import Pairing


@dataclass(frozen=True)
class Findings:
    """`shared` are the channels that probe and references both have. `pace` is the template's."""

    shared: Channels
    enrolled_count: int
    learned_count: int
    pace: float | None
    evidence: Mapping[str, Evidence]
    pairing: Pairing | None = None  # None is pen against pen

    @property
    def scores(self) -> dict[str, float]:
        return {name: evidence.score for name, evidence in self.evidence.items()}

    @cached_property
    def inputs(self) -> dict[str, float]:
        """Every score and measure, named `expert` or `expert.measure`. Higher is more genuine."""
        return self.scores | {
            f"{name}.{measure}": value
            for name, evidence in self.evidence.items()
            for measure, value in evidence.measures.items()
        }
