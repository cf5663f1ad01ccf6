"""The experts for any comparison with paper on one side. They see only centre lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from models.arrays import Arrays
from models.experts.expert import Expert
from models.experts.papers import BlobHmm, SevenFeatures
from models.experts.scans import ContourHinge, LocalPatches
from models.image.blobs import Order
from models.image.patches import steps_of
from models.ink.ink import USUAL_RADIUS_MM, Channels, Ink, at_radius
from models.ink.specimen import Specimen
from models.ink.usability import require_usable
from models.motion.pose import turned
from models.scans.contents import more_than_a_signature
from models.verification.enrolment import is_too_simple
from models.verification.findings import Findings
from models.verification.pairing import Pairing
from models.verification.template import Template

PAPERS_EXPERTS: tuple[Expert[Any], ...] = (BlobHmm(Order.NAT), BlobHmm(Order.LEN), SevenFeatures())
PATCH_EXPERTS = (
    LocalPatches("local-patches", -1.15),
    LocalPatches("image-encoder", -0.72, encoded=True),
)
HINGE_EXPERT = ContourHinge()
ALL_EXPERTS: tuple[Expert[Any], ...] = (*PAPERS_EXPERTS, *PATCH_EXPERTS, HINGE_EXPERT)

# Where a pen template keeps its references' shapes, in case a picture is ever offered.
OUTLINES = "outlines"
_LIE = "lie"

# People hold a pad at another angle than a sheet. A little of a tilt is their own, and is evidence.
_OWN_TILT, _MOST_TURNED = np.radians(3), np.radians(10)
# A rounder signature has no long axis to go by.
_LEAST_ELONGATION = 0.3


def on_paper(ink: Ink) -> Specimen:
    """At one size for all, since a scan's stated resolution is too often wrong to judge by."""
    from models.scans.reading import as_if_scanned  # scikit-image is slow to load

    require_usable(ink)
    traced = at_radius(as_if_scanned(ink), USUAL_RADIUS_MM)
    require_usable(traced)  # a blot thins to a dot
    return Specimen(traced)


@dataclass(frozen=True)
class ScanPanel:
    experts: Sequence[Expert[Any]]

    def build(self, scans: Sequence[Ink]) -> Template:
        parts = self.parts_from([on_paper(ink) for ink in scans])
        return Template(
            channels=Channels.SHAPE,
            enrolled_count=len(scans),
            learned_count=0,
            pace=None,
            radius_mm=None,
            too_simple=is_too_simple(scans),
            anchor=np.empty(0),
            parts=parts,
            of_scans=True,
            began_on_paper=True,
            holds_more_than_signatures=any(map(more_than_a_signature, scans)),
        )

    def examine(self, template: Template, ink: Ink) -> Findings:
        probe = on_paper(ink)
        if template.of_scans:
            pairing = Pairing.SCAN_TO_SCANS if ink.scanned else Pairing.PAD_TO_SCANS
            return self.hear(template.parts, template.enrolled_count, probe, pairing)
        if not template.for_pictures:
            references = [on_paper(each) for each in _unpacked(template.parts[OUTLINES])]
            template.for_pictures.update(self.parts_from(references))
        return self.hear(template.for_pictures, template.enrolled_count, probe, Pairing.SCAN_TO_PEN)

    def parts_from(self, references: Sequence[Specimen]) -> dict[str, Arrays]:
        lie = np.mean([_lie(each.ink) for each in references], keepdims=True)
        return {_LIE: {"mean": lie}} | {
            expert.name: expert.build([each.view(expert.describe) for each in references], [])
            for expert in self.experts
        }

    def hear(
        self, parts: Mapping[str, Arrays], count: int, probe: Specimen, pairing: Pairing
    ) -> Findings:
        if pairing is Pairing.PAD_TO_SCANS:
            probe = _levelled(probe, complex(parts[_LIE]["mean"][0]))
        evidence = {
            expert.name: expert.compare(parts[expert.name], probe.view(expert.describe))
            for expert in self.experts
        }
        return Findings(Channels.SHAPE, count, 0, None, evidence, pairing)


def _lie(ink: Ink) -> complex:
    """Its angle is twice the long axis's, and its size runs from 0 for a ring to 1 for a dash."""
    middles, steps = steps_of(ink)
    return complex(np.average((middles @ [1, 1j]) ** 2, weights=np.hypot(*steps.T) + 1e-9) / 2)


def _levelled(probe: Specimen, references_lie: complex) -> Specimen:
    lie = _lie(probe.ink)
    tilt = np.angle(references_lie * lie.conjugate()) / 2
    if abs(tilt) <= _OWN_TILT or min(abs(lie), abs(references_lie)) < _LEAST_ELONGATION:
        return probe
    return Specimen(turned(probe.ink, np.sign(tilt) * min(abs(tilt) - _OWN_TILT, _MOST_TURNED)))


def outlines_of(inks: Sequence[Ink]) -> Arrays:
    rows = [np.column_stack([ink.xy_mm - ink.xy_mm.min(axis=0), ink.stroke]) for ink in inks]
    return {"rows": np.concatenate(rows), "ends": np.cumsum([len(ink) for ink in inks])}


def _unpacked(outlines: Arrays) -> list[Ink]:
    each = np.split(outlines["rows"], outlines["ends"][:-1])
    return [Ink(rows[:, 0], rows[:, 1], rows[:, 2].astype(int), true_size=False) for rows in each]
