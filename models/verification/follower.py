"""A template that learns in memory, as the kiosk's would from visits on separate days."""

from collections.abc import Sequence

from models.ink.ink import Ink
from models.verification.adaptation import after_learning
from models.verification.decision import Decision
from models.verification.template import Template
from models.verification.verifier import Verifier


class AdaptiveTemplate:
    def __init__(self, verifier: Verifier, enrolled: Sequence[Ink], learned: Sequence[Ink] = ()):
        self._verifier = verifier
        self._enrolled = enrolled
        self._learned = learned
        self._template: Template | None = verifier.build_template(enrolled, learned)

    @property
    def template(self) -> Template:
        if self._template is None:
            self._template = self._verifier.build_template(self._enrolled, self._learned)
        return self._template

    def follow(self, ink: Ink, decision: Decision) -> None:
        if decision.confident:
            self._learned = after_learning(self._learned, ink)
            self._template = None
