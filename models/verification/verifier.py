"""The one verifier, behind the kiosk, `score` and `evaluate` alike."""

import math
from collections.abc import Sequence
from pathlib import Path

from models.ink.ink import Channels, Ink, UnusableInkError
from models.synthetic.writer import Writer
from models.verification.calibration import shipped_calibration
from models.verification.decision import (
    DEFAULT_PRESET,
    Decision,
    Preset,
    Reason,
    Verdict,
    VerifierKind,
)
from models.verification.enrolment import SAMPLES_NEEDED
from models.verification.panel import Panel
from models.verification.template import Template


class Verifier:
    def __init__(
        self,
        kind: VerifierKind = VerifierKind.FUSED,
        preset: Preset = DEFAULT_PRESET,
        calibration: Path | None = None,
    ) -> None:
        self.kind = kind
        self.preset = preset
        self.calibration = shipped_calibration()
        self.panel = Panel(kind)
        self.version = f"{kind}-1"

    def warm_up(self) -> None:
        """Loads and compiles everything now, so that the first customer does not wait."""
        ink = Writer(0).genuine(0)
        self.verify(self.build_template([ink]), ink)

    def build_template(self, enrolled: Sequence[Ink], learned: Sequence[Ink] = ()) -> Template:
        return self.panel.build(enrolled, learned)

    def verify(self, template: Template, ink: Ink) -> Decision:
        return self.verify_any([template], ink)[1]

    def verify_any(self, templates: Sequence[Template], ink: Ink) -> tuple[int, Decision]:
        decisions = [self._decide(template, ink, len(templates)) for template in templates]
        return max(enumerate(decisions), key=lambda pair: pair[1].score)

    def _decide(self, template: Template, ink: Ink, chances: int) -> Decision:
        findings = self.panel.examine(template, ink)
        experts = {name: evidence.score for name, evidence in findings.evidence.items()}
        score = self.calibration.fusions['papers' if self.kind=='papers' else findings.channel_set].score(experts)
        if not math.isfinite(score):
            raise UnusableInkError("it could not be scored")
        thresholds = self.calibration.thresholds[findings.channel_set]
        if score < thresholds.reject:
            return Decision(Verdict.REJECT, score, Reason.SHAPE_DIFFERS, experts)
        if Channels.TIMING in template.channels and ink.time_ms is None:
            return Decision(Verdict.REFER, score, Reason.NO_TIMING, experts)
        if template.too_simple:
            return Decision(Verdict.REFER, score, Reason.SIMPLE_MARK, experts)
        if template.reference_count < SAMPLES_NEEDED:
            return Decision(Verdict.REFER, score, Reason.FEW_REFERENCES, experts)
        if score < thresholds.accept_at(self.preset, chances):
            return Decision(Verdict.REFER, score, Reason.CLOSE_CALL, experts)
        return Decision(Verdict.ACCEPT, score, Reason.MATCH, experts, score >= thresholds.learn)
