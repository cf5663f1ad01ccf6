"""The one interface that every expert has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, cast

from models.arrays import Arrays
from models.ink.ink import Channels, Ink

Description = TypeVar("Description")
View = TypeVar("View")


class Specimen:
    """One signature at 100 Hz, with the views of it that several experts share."""

    def __init__(self, ink: Ink) -> None:
        self.ink = ink
        self._views: dict[tuple[Callable[..., Any], bool, bool], Any] = {}
        self._kept: dict[Channels, Specimen] = {}

    def keeping(self, channels: Channels) -> "Specimen":
        """As a pad with only those channels would have recorded it. Views are still shared."""
        if channels not in self._kept:
            kept = self._kept[channels] = Specimen(self.ink.keeping(channels))
            kept._views = self._views
        return self._kept[channels]

    def view(self, make: Callable[["Specimen"], View]) -> View:
        """`make(self)`, computed once: the image, the blob tree, an expert's description."""
        key = make, self.ink.time_ms is None, self.ink.pressure is None
        if key not in self._views:
            self._views[key] = make(self)
        return cast(View, self._views[key])


@dataclass(frozen=True)
class Evidence:
    """What one expert found.

    `score` is normalised by the signer's own references, and higher means more likely genuine.
    `measures` are further numbers for the fusion to weigh.
    """

    score: float
    measures: Mapping[str, float] = field(default_factory=dict)


class Expert(Protocol[Description]):
    """Experts hold no signer's state, and give the same result every time.

    References and probe always reach an expert with the same channels.
    """

    @property
    def name(self) -> str: ...

    def describe(self, specimen: Specimen) -> Description: ...

    def build(self, enrolled: Sequence[Description], learned: Sequence[Description]) -> Arrays:
        """A signer's template, from one or more enrolment references and any learned later."""

    def compare(self, template: Arrays, probe: Description) -> Evidence: ...
