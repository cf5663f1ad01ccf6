"""The experts, and what each is allowed to see. A new expert is one more line here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from models.experts.expert import Expert
from models.experts.gradient_grid import GradientGrid
from models.experts.motion import Alignment, WholeSignature
from models.experts.papers import BlobHmm, SevenFeatures
from models.image.blobs import Order
from models.ink.ink import Channels
from models.ink.specimen import Specimen
from models.motion.encoder import embed
from models.motion.frames import route_shape, time_functions

SHAPE = Channels.SHAPE
TIMING = Channels.TIMING
FULL = Channels.TIMING | Channels.PRESSURE


@dataclass(frozen=True)
class Seat:
    """An expert and the channels that it sees. It sits out unless all the ink has them."""

    expert: Expert[Any]
    channels: Channels = SHAPE

    @cached_property
    def key(self) -> str:
        return f"{self.expert.name}@{self.channels.value}"

    def describe(self, specimen: Specimen) -> Any:
        return specimen.keeping(self.channels).view(self.expert.describe)


def _with_and_without_pressure(expert: Expert[Any], channels: Channels) -> tuple[Seat, Seat]:
    return Seat(expert, channels | Channels.PRESSURE), Seat(expert, channels)


# Where an expert has two seats, the first that can be filled is used.
PAPER_SEATS = (
    Seat(BlobHmm(Order.NAT)),
    Seat(BlobHmm(Order.LEN)),
    *_with_and_without_pressure(SevenFeatures(), SHAPE),
)
ALL_SEATS = (
    *PAPER_SEATS,
    Seat(GradientGrid()),
    Seat(Alignment("route", route_shape, 0.1, 2.5, -1.25)),
    Seat(WholeSignature(), TIMING),
    *_with_and_without_pressure(Alignment("motion", time_functions, 0.4, 2.6, -0.85), TIMING),
    *_with_and_without_pressure(Alignment("encoder", embed, 0.15, 2.0, -0.38), TIMING),
)
