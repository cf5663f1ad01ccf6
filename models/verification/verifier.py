"""The one verifier, behind the kiosk, `score` and `evaluate` alike."""

import copy
import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Self

from models.experts.table import ALL_SEATS, PAPER_SEATS
from models.ink.ink import Channels, Ink, UnusableInkError
from models.synthetic.writer import Writer
from models.verification.calibration import (
    SHIPPED,
    WEIGHTS,
    CalibratedFusion,
    CalibrationError,
    Scales,
    read_calibration,
    shipped_calibration,
)
from models.verification.decision import (
    DEFAULT_PRESET,
    Decision,
    Preset,
    Reason,
    Verdict,
    VerifierKind,
)
from models.verification.enrolment import SAMPLES_NEEDED
from models.verification.findings import Findings
from models.verification.fusion import FusionKind
from models.verification.pairing import Pairing
from models.verification.panel import Panel
from models.verification.scan_calibration import scale_name, scan_calibration, scans_version
from models.verification.scan_panel import (
    ALL_EXPERTS,
    OUTLINES,
    PAPERS_EXPERTS,
    ScanPanel,
    outlines_of,
)
from models.verification.template import Template

# Raise it when a change to the code changes any expert's scores, then fit the calibration again.
_EXPERTS_REVISION = 2


@cache
def experts_version() -> str:
    """Changes with the experts' code or weights, and so with every template."""
    weights = b"".join(path.read_bytes() for path in sorted(WEIGHTS.iterdir()) if path != SHIPPED)
    return f"{_EXPERTS_REVISION}.{_short_hash(weights)}"


class Verifier:
    def __init__(
        self,
        kind: VerifierKind = VerifierKind.FUSED,
        preset: Preset = DEFAULT_PRESET,
        calibration: Path | None = None,
    ) -> None:
        self.kind = kind
        self.preset = preset
        self.calibration = read_calibration(calibration) if calibration else shipped_calibration()
        if calibration and self.calibration.experts_version != experts_version():
            raise CalibrationError(
                f"{calibration} was fitted for another version of the experts: "
                "run `sigkiosk calibrate` again, or delete it to use the shipped one"
            )
        self.scales = self.calibration.scales
        self.panel = Panel(PAPER_SEATS if kind is VerifierKind.PAPERS else ALL_SEATS)
        self.scan_panel = ScanPanel(PAPERS_EXPERTS if kind is VerifierKind.PAPERS else ALL_EXPERTS)
        self._left_out: str | None = None
        fitted = _short_hash((calibration or SHIPPED).read_bytes() + scans_version().encode())
        self.version = f"{kind}-{experts_version()}-{fitted}"

    def leaving_out(self, writer_digest: str) -> Self:
        """This verifier as it would be had that writer been no part of its calibration."""
        other = copy.copy(self)
        other.scales = self.calibration.scales_without(writer_digest)
        other._left_out = writer_digest
        return other

    def at(self, preset: Preset) -> Self:
        other = copy.copy(self)
        other.preset = preset
        return other

    def warm_up(self) -> None:
        """Loads and compiles all that pens need, so that the first customer does not wait."""
        ink = Writer(0).genuine(0)
        self.verify(self.build_template([ink]), ink)

    def warm_up_for_paper(self) -> None:
        """Apart, since a terminal with no scanned cards need not hold these libraries."""
        ink = Writer(0).genuine(0)
        self.verify(self.scan_panel.build([ink]), ink)

    def build_template(self, enrolled: Sequence[Ink], learned: Sequence[Ink] = ()) -> Template:
        """Scans serve as the references until there are three from the pen, which take over."""
        scans = [ink for ink in (*enrolled, *learned) if ink.scanned]
        pens, later = ([ink for ink in inks if not ink.scanned] for inks in (enrolled, learned))
        began_on_paper = len(pens) < min(SAMPLES_NEEDED, len(enrolled))
        if began_on_paper:
            pens, later = pens + later, []
            if len(pens) < SAMPLES_NEEDED:
                return self.scan_panel.build(scans)
        template = self.panel.build(pens, later)
        parts = {**template.parts, OUTLINES: outlines_of(pens)}
        return replace(template, parts=parts, began_on_paper=began_on_paper)

    def examine(self, template: Template, ink: Ink) -> Findings:
        panel = self.scan_panel if template.of_scans or ink.scanned else self.panel
        return panel.examine(template, ink)

    def verify(self, template: Template, ink: Ink, chances: int = 1) -> Decision:
        """`chances` counts the templates that this ink is tried against, this one included."""
        return self.decide(template, self.examine(template, ink), chances)

    def verify_any(self, templates: Sequence[Template], ink: Ink) -> tuple[int, Decision]:
        """The best decision over a signer's several signatures, and which one gave it."""
        decisions = [self.verify(template, ink, len(templates)) for template in templates]
        return max(enumerate(decisions), key=lambda pair: _rank(pair[1]))

    def basis(self, findings: Findings) -> FusionKind:
        return (
            FusionKind.PAPERS
            if self.kind is VerifierKind.PAPERS
            else FusionKind.of(findings.shared)
        )

    def scale(self, findings: Findings) -> CalibratedFusion:
        if findings.pairing is None:
            return self.scales[self.basis(findings)]
        return scan_calibration().scales_without(self._left_out)[scale_name(self.kind, findings)]

    def decide(self, template: Template, findings: Findings, chances: int = 1) -> Decision:
        basis, scale = self.basis(findings), self.scale(findings)
        thresholds, score = scale.thresholds, scale.fusion.score(findings)
        if not all(map(math.isfinite, (score, *findings.inputs.values()))):
            raise UnusableInkError("it could not be scored")
        if basis is FusionKind.TIMING and Channels.PRESSURE in template.channels:
            chances *= 2  # or a forger could pick whichever kind of pad suits them
        accept_from = thresholds.accept(self.preset, chances)

        if template.holds_more_than_signatures:
            verdict, reason = Verdict.REFER, Reason.UNUSABLE_REFERENCES
        elif template.too_simple:
            verdict, reason = Verdict.REFER, Reason.SIMPLE_MARK
        elif score < min(thresholds.reject, accept_from):
            verdict, reason = Verdict.REJECT, _what_differs(findings, basis, self.scales)
        elif doubt := _standing_doubt(template, findings):
            verdict, reason = Verdict.REFER, doubt
        elif score < accept_from:
            verdict, reason = Verdict.REFER, Reason.CLOSE_CALL
        else:
            verdict, reason = Verdict.ACCEPT, Reason.MATCH
        # Paper is too thin a proof to build on, so after a card only staff add references.
        sure = score >= thresholds.learn and not template.began_on_paper
        confident = verdict is Verdict.ACCEPT and sure
        return Decision(verdict, score, reason, findings.scores, confident)


def _standing_doubt(template: Template, findings: Findings) -> Reason | None:
    """A reason not to accept that no score can overcome."""
    if findings.pairing is Pairing.SCAN_TO_PEN:
        return Reason.NO_TIMING
    if template.pace is not None and Channels.TIMING not in findings.shared:
        return Reason.NO_TIMING
    if template.enrolled_count < SAMPLES_NEEDED:
        return Reason.FEW_REFERENCES
    # Scans hold no motion to compare with, so a slow tracing of one scores as its signer does.
    if findings.pairing is Pairing.PAD_TO_SCANS:
        return Reason.PAPER_REFERENCES
    return None


def _what_differs(findings: Findings, basis: FusionKind, scales: Scales) -> Reason:
    if basis in (FusionKind.PRESSURE, FusionKind.TIMING):
        shape = scales[FusionKind.SHAPE]
        if shape.fusion.score(findings) >= shape.thresholds.reject:
            return Reason.MOTION_DIFFERS
    return Reason.SHAPE_DIFFERS


def _rank(decision: Decision) -> tuple[bool, bool, float]:
    return decision.verdict is Verdict.ACCEPT, decision.verdict is Verdict.REFER, decision.score


def _short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
