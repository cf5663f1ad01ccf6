"""The text of an InkML trace: values, differences, and differences of differences."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from models.arrays import Floats
from models.formats.limits import require_at_most
from models.formats.text import MAX_LINE_CHARACTERS, are_sane, finite_number
from models.ink.ink import Flaw, UnusableInkError

# A sign or a prefix starts a new value as well as a space does.
_VALUE = re.compile(
    r"""(?:([!'"])\s*)?([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?#[\dA-Fa-f]{1,12}|[TF*?]|\S+)"""
)
_EXPLICIT, _FIRST_DIFFERENCE = "!", "'"
_UNCHANGED = ("", "*")


@dataclass(frozen=True)
class Layout:
    """A point has a value for each of the first `regular` names, and may have the others."""

    names: Sequence[str]
    regular: int


def decode_trace(text: str, layout: Layout, wanted: Collection[str]) -> dict[str, Floats]:
    """The wanted channels that the trace has, in the file's own units."""
    channels = {name: _Channel(name) for name in layout.names if name in wanted}
    for number, point in enumerate(text.strip().removesuffix(",").split(","), start=1):
        require_at_most(len(point), MAX_LINE_CHARACTERS, "characters in one point")
        values = _VALUE.findall(point)
        if not layout.regular <= len(values) <= len(layout.names):
            raise UnusableInkError(
                f"point {number} has {len(values)} values for the channels "
                f"{' '.join(layout.names)[:60]}"
            )
        for name, (prefix, value) in zip_longest(layout.names, values, fillvalue=_UNCHANGED):
            if name in channels:
                channels[name].add(prefix, value)
    columns = {name: np.array(each.values) for name, each in channels.items() if each.is_given}
    if not all(map(are_sane, columns.values())):
        raise UnusableInkError("its differences add up to far too much", Flaw.TOO_LARGE)
    return columns


class _Channel:
    def __init__(self, name: str) -> None:
        self.values: list[float] = []
        self.is_given = False
        self._name = name
        self._mode = _EXPLICIT
        self._value = self._velocity = self._acceleration = 0.0

    def add(self, prefix: str, text: str) -> None:
        self._mode = prefix or self._mode
        if self._mode != _EXPLICIT and not self.values:
            raise UnusableInkError(f"{self._name} starts with a difference, not a value")
        # `*` repeats the last value, or difference in that mode. An unknown value is held too.
        number = None if text in "*?" else self._number(text)
        if self._mode == _EXPLICIT:
            value = self._value if number is None else number
        elif self._mode == _FIRST_DIFFERENCE:
            value = self._value + (self._velocity if number is None else number)
        else:
            value = (
                self._value + self._velocity + (self._acceleration if number is None else number)
            )
        if number is not None and not self.is_given:
            self.is_given = True
            self.values = [value] * len(self.values)
        else:
            velocity = value - self._value
            self._velocity, self._acceleration = velocity, velocity - self._velocity
        self._value = value
        self.values.append(value)

    def _number(self, text: str) -> float:
        if text in ("T", "F") and self._name == "S":
            return float(text == "T")
        if "#" in text and re.fullmatch(r"-?#[\dA-Fa-f]{1,12}", text):
            return float(int(text.replace("#", ""), 16))
        return finite_number(text, self._name)
