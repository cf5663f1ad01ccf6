"""The experts that a verifier consults, and what each is allowed to see."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from models.arrays import Floats
from models.experts.alignment import Alignment
from models.experts.blob_hmm import BlobHmm
from models.experts.expert import Evidence, Expert, Specimen
from models.experts.gradient_grid import GradientGrid
from models.experts.seven_features import SevenFeatures
from models.experts.whole_signature import WholeSignature
from models.image.blobs import Order
from models.ink.ink import Channels, Ink
from models.ink.timing import at_100_hz
from models.ink.usability import require_usable
from models.motion.frames import broad_motion, encoded_motion, fine_motion, route_shape
from models.motion.pose import sketch, tilt, turned
from models.verification.decision import VerifierKind
from models.verification.enrolment import is_too_simple
from models.verification.template import Template

SHAPE = Channels.SHAPE
TIMING = Channels.TIMING
FULL = Channels.TIMING | Channels.PRESSURE
CHANNEL_SETS = {"pressure": FULL, "timing": TIMING, "shape": SHAPE}


@dataclass(frozen=True)
class Seat:
    """An expert and the channels that it sees. It sits out unless all the ink has them."""

    expert: Expert[Any]
    channels: Channels = SHAPE

    @property
    def key(self) -> str:
        return f"{self.expert.name}@{self.channels.value}"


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
    Seat(Alignment("route", route_shape, 0.1, 2.5, -1.0)),
    Seat(WholeSignature(), TIMING),
    *_with_and_without_pressure(Alignment("fine-motion", fine_motion, 0.4, 2.6, -0.7), TIMING),
    *_with_and_without_pressure(Alignment("broad-motion", broad_motion, 0.4, 2.0, -1.0), TIMING),
    *_with_and_without_pressure(Alignment("encoder", encoded_motion, 0.2, 2.0, -1.0), TIMING),
)


@dataclass(frozen=True)
class Findings:
    """The experts' evidence on one probe, before it is weighed."""

    channel_set: str
    reference_count: int
    evidence: dict[str, Evidence]


class Panel:
    def __init__(self, kind: VerifierKind) -> None:
        self.seats = PAPER_SEATS if kind is VerifierKind.PAPERS else ALL_SEATS

    def build(self, enrolled: Sequence[Ink], learned: Sequence[Ink] = ()) -> Template:
        """A channel that any enrolment reference lacks is ignored in all of them."""
        if not enrolled:
            raise ValueError("a template needs at least one reference")
        channels = FULL
        for ink in enrolled:
            channels &= ink.channels
        learned = [ink for ink in learned if channels in ink.channels]
        inks = [_prepared(ink) for ink in (*enrolled, *learned)]
        anchor = sketch(inks[0])
        references = [_Specimens(ink, anchor) for ink in inks]
        parts = {}
        for seat in self.seats:
            if seat.channels in channels:
                described = [reference.described(seat) for reference in references]
                parts[seat.key] = seat.expert.build(
                    described[: len(enrolled)], described[len(enrolled) :]
                )
        return Template(channels, len(inks), is_too_simple(inks[: len(enrolled)]), anchor, parts)

    def examine(self, template: Template, ink: Ink) -> Findings:
        return self.examine_as(template, ink, [FULL])[0]

    def examine_as(
        self, template: Template, ink: Ink, pads: Iterable[Channels]
    ) -> list[Findings]:
        """The findings had the probe come from each of these pads, with no seat heard twice."""
        probe = _Specimens(_prepared(ink), template.anchor)
        heard: dict[str, Evidence] = {}
        findings = []
        for pad in pads:
            shared = pad & ink.channels & template.channels
            evidence: dict[str, Evidence] = {}
            for seat in self.seats:
                if seat.channels in shared and seat.expert.name not in evidence:
                    if seat.key not in heard:
                        part = template.parts[seat.key]
                        heard[seat.key] = seat.expert.compare(part, probe.described(seat))
                    evidence[seat.expert.name] = heard[seat.key]
            channel_set = next(name for name, needs in CHANNEL_SETS.items() if needs in shared)
            findings.append(Findings(channel_set, template.reference_count, evidence))
        return findings


def _prepared(ink: Ink) -> Ink:
    require_usable(ink)
    return at_100_hz(ink)


class _Specimens:
    """One signature, turned to match the anchor, as each seat sees it."""

    def __init__(self, ink: Ink, anchor: Floats) -> None:
        self._ink = turned(ink, tilt(sketch(ink), anchor))
        self._by_channels: dict[Channels, Specimen] = {}

    def described(self, seat: Seat) -> Any:
        if seat.channels not in self._by_channels:
            self._by_channels[seat.channels] = Specimen(self._ink.keeping(seat.channels))
        return seat.expert.describe(self._by_channels[seat.channels])
