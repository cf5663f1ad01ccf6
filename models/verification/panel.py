"""Builds a template with every expert, and hears each of them on a probe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.experts.expert import Evidence
from models.experts.table import FULL, SHAPE, TIMING, Seat
from models.ink.ink import (
    USUAL_RADIUS_MM,
    Channels,
    Flaw,
    Ink,
    UnusableInkError,
    at_radius,
    radius_mm,
)
from models.ink.specimen import Specimen
from models.ink.timing import STEP_MS
from models.ink.usability import usable_at_100_hz
from models.motion.pose import sketch, tilt, turned
from models.verification.enrolment import SAMPLES_NEEDED, is_too_simple
from models.verification.findings import Findings
from models.verification.template import Template

# A mouse or a tip switch fills the pressure column with a value or two.
_LEAST_LEVELS = 4


@dataclass(frozen=True)
class Panel:
    seats: Sequence[Seat]

    def build(self, enrolled: Sequence[Ink], learned: Sequence[Ink] = ()) -> Template:
        """Each seat learns from the references that have its channels, if enough of them do."""
        if not enrolled:
            raise UnusableInkError("at least one reference is needed", Flaw.BLANK)
        inks = [_prepared(ink) for ink in (*enrolled, *learned)]
        radii = [radius_mm(ink) for ink in inks if ink.true_size]
        radius = float(np.median(radii)) if radii else None
        inks = [_comparable(ink, radius) for ink in inks]
        anchor = sketch(inks[0])
        references = [_facing(ink, anchor) for ink in inks]
        groups = references[: len(enrolled)], references[len(enrolled) :]
        quorum = min(SAMPLES_NEEDED, len(enrolled))
        channels = next(
            channels
            for channels in (FULL, TIMING, SHAPE)
            if sum(channels in reference.ink.channels for reference in groups[0]) >= quorum
        )
        parts = {}
        for seat in self.seats:
            if seat.channels in channels:
                first, later = (
                    [seat.describe(each) for each in group if seat.channels in each.ink.channels]
                    for group in groups
                )
                parts[seat.key] = seat.expert.build(first, later)
        timed = [ink for ink in inks if ink.time_ms is not None]
        return Template(
            channels=channels,
            enrolled_count=len(enrolled),
            learned_count=len(learned),
            pace=float(np.median([_pace(ink) for ink in timed])) if timed else None,
            radius_mm=radius,
            too_simple=is_too_simple(inks[: len(enrolled)]),
            anchor=anchor,
            parts=parts,
        )

    def examine(self, template: Template, ink: Ink) -> Findings:
        return self.examine_as(template, ink, [FULL])[0]

    def examine_as(self, template: Template, ink: Ink, pads: Iterable[Channels]) -> list[Findings]:
        """The findings had the probe come from each of these pads, with no seat heard twice."""
        probe = _facing(_comparable(_prepared(ink), template.radius_mm), template.anchor)
        heard: dict[str, Evidence] = {}
        findings = []
        for pad in pads:
            shared = pad & probe.ink.channels & template.channels
            evidence: dict[str, Evidence] = {}
            for seat in self.seats:
                if seat.channels in shared and seat.expert.name not in evidence:
                    if seat.key not in heard:
                        part = template.parts[seat.key]
                        heard[seat.key] = seat.expert.compare(part, seat.describe(probe))
                    evidence[seat.expert.name] = heard[seat.key]
            counts = template.enrolled_count, template.learned_count
            findings.append(Findings(shared, *counts, template.pace, evidence))
        return findings


def _prepared(ink: Ink) -> Ink:
    if ink.time_ms is None:
        ink = ink.keeping(SHAPE)  # no fusion is fitted for pressure without timing
    if ink.pressure is not None and len({*ink.pressure[ink.down].tolist()}) < _LEAST_LEVELS:
        ink = ink.keeping(TIMING)
    return usable_at_100_hz(ink)


def _comparable(ink: Ink, references_radius_mm: float | None) -> Ink:
    """Size counts only where both sides have a true one."""
    if references_radius_mm is None:
        return at_radius(ink, USUAL_RADIUS_MM)
    return ink if ink.true_size else at_radius(ink, references_radius_mm)


def _pace(ink: Ink) -> float:
    """How many of its own radii the pen covers in a second."""
    return float(ink.drawn_length_mm / radius_mm(ink) / (ink.down.sum() * STEP_MS / 1000))


def _facing(ink: Ink, anchor: Floats) -> Specimen:
    return Specimen(turned(ink, tilt(sketch(ink), anchor)))
