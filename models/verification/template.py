"""What the experts derive from a signer's references. It can always be built again from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from models.arrays import Arrays, Floats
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
        return msgspec.msgpack.encode(replace(self, for_pictures={}), enc_hook=_packed)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return msgspec.msgpack.decode(data, type=cls, dec_hook=_unpacked)


def _packed(array: NDArray[Any]) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _unpacked(_: type, packed: list[Any]) -> NDArray[Any]:
    dtype, shape, content = packed
    # A copy, since numba would compile everything again for a read-only array.
    return np.frombuffer(content, dtype).reshape(shape).copy()
