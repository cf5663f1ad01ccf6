"""What the experts derive from a signer's references. It can always be built again from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from models.arrays import Arrays, Floats, from_bytes, to_bytes
from models.ink.ink import Channels


@dataclass(frozen=True)
class Template:
    """`parts` holds each seat's arrays, and `anchor` the sketch that probes are turned to match.

    `pace` is the signer's speed in radii a second, and None when no reference has timing.
    `radius_mm` is their signature's size, and None when no reference has a true size.
    A template that `began_on_paper` is `of_scans` until it has enough pen references.
    It `holds_more_than_signatures` if one of those scans has print, a border or the like in it.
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
    holds_more_than_signatures: bool = False
    for_pictures: dict[str, Arrays] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        return to_bytes(replace(self, for_pictures={}))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return from_bytes(data, cls)
