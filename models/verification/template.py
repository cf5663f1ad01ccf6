"""What the experts derive from a signer's references. It can always be built again from them."""

import io
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from models.arrays import Arrays, Floats
from models.ink.ink import Channels


@dataclass(frozen=True)
class Template:
    """`parts` holds each seat's arrays, and `anchor` the sketch that probes are turned to match.

    `pace` is the signer's speed in radii a second, and None when no reference has timing.
    `radius_mm` is their signature's size, and None when no reference has a true size.
    A template that `began_on_paper` is `of_scans` until it has enough pen references.
    `for_pictures` is filled, in memory only, when a scan is first offered against pen references.
    """

    channels: Channels
    enrolled_count: int
    learned_count: int
    pace: float | None
    radius_mm: float | None
    too_simple: bool
    anchor: Floats
    parts: Mapping[str, Arrays]
    of_scans: bool = False
    began_on_paper: bool = False
    for_pictures: dict[str, Arrays] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {
            f"{seat}/{name}": array
            for seat, part in self.parts.items()
            for name, array in part.items()
        }
        facts = json.dumps(
            [
                self.channels.value,
                self.enrolled_count,
                self.learned_count,
                self.pace,
                self.radius_mm,
                self.too_simple,
                self.of_scans,
                self.began_on_paper,
            ]
        )
        file = io.BytesIO()
        np.savez(file, facts=facts, anchor=self.anchor, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            arrays = dict(file)
        facts = json.loads(arrays.pop("facts").item())
        channels, enrolled, learned, pace, radius_mm, simple, of_scans, began_on_paper = facts
        anchor = arrays.pop("anchor")
        parts: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, array in arrays.items():
            seat, name = key.split("/", 1)
            parts[seat][name] = array
        usual = Channels(channels), enrolled, learned, pace, radius_mm, simple
        return cls(*usual, anchor, dict(parts), of_scans, began_on_paper)
