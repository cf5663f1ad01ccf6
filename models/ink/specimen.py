"""A signature with the views of it that several experts share, each worked out once."""

from collections.abc import Callable
from typing import Any, TypeVar

from models.ink.ink import Channels, Ink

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
        view: View = self._views[key]
        return view
