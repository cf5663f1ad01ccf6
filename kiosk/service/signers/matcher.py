"""Compares ink with a signer's references. The slow parts are done before the customer signs."""

import math
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec

from kiosk.errors import CannotRunError
from kiosk.service import history
from kiosk.service.errors import SignerGoneError
from kiosk.service.signers.replays import ReplayCheck
from kiosk.service.signers.signatures import reference_inks
from kiosk.service.signers.signer import Signature, Signer
from kiosk.store.store import Store
from kiosk.store.transaction import Transaction
from models.ink.ink import Ink
from models.verification.decision import Decision, Preset, Reason, Verdict
from models.verification.ensemble import TEMPLATE_VERSION, repeats_print_of
from models.verification.template import Template
from models.verification.verifier import Verifier

SIGNERS_KEPT_READY = 4


class BestMatch(msgspec.Struct, frozen=True):
    """The verifier's decision on a signature.

    `signature` is the one that fitted best, as it was when its template was built.
    `repeats` are those of the `excused` tries that the ink copies, if it copies nothing else.
    """

    decision: Decision
    signature: Signature
    repeats: tuple[str, ...] = ()


class _Ready(msgspec.Struct, frozen=True):
    """What is loaded for one signer: templates by their enrolment's entry id, and their past."""

    templates: dict[str, tuple[Signature, Template]]
    replays: ReplayCheck


class Matcher:
    """Compares ink with signers' templates, and keeps those of the last few signers in memory."""

    def __init__(self, store: Store, verifier_in_force: Callable[[], Verifier]) -> None:
        self.signers_kept_ready = SIGNERS_KEPT_READY
        self._store = store
        self._verifier_in_force = verifier_in_force
        self._ready: dict[str, _Ready] = {}
        self._lock = threading.Lock()
        self._has_seen_paper = False

    @property
    def verifier(self) -> Verifier:
        return self._verifier_in_force()

    def forget(self) -> None:
        with self._lock:
            self._ready.clear()

    def prepare(self, signer: Signer, signatures: Sequence[Signature]) -> None:
        ready = self._get_ready(signer, signatures, refit=True)
        ready.replays.prepare(signer)
        if ready.replays.has_scans and not self._has_seen_paper:
            self.verifier.warm_up_for_paper()
            self._has_seen_paper = True

    def refit(self, signer: Signer, signatures: Sequence[Signature]) -> None:
        self._get_ready(signer, signatures, refit=True)

    def match(
        self,
        signer: Signer,
        signatures: Sequence[Signature],
        ink: Ink,
        earlier_scores: Sequence[float] = (),
        preset: Preset | None = None,
        excused: Collection[str] = (),
    ) -> BestMatch:
        """`excused` are the entry ids of earlier tries whose copy is no replay."""
        ready = self._get_ready(signer, signatures, refit=False)
        built = [ready.templates[signature.enrolment] for signature in signatures]
        templates = [template for _, template in built]
        verifier = self.verifier.at(preset) if preset else self.verifier
        best, decision = verifier.verify_any(templates, ink, earlier_scores)
        if not all(map(math.isfinite, [decision.score, *decision.experts.values()])):
            raise CannotRunError("the verifier gave a score that is not a number")
        if ready.replays.is_replay(signer, ink, excused):
            return BestMatch(_as_copy(decision, ready.replays, ink), built[best][0])
        if decision.verdict is Verdict.ACCEPT and repeats_print_of(templates[best], ink):
            decision = replace(decision, verdict=Verdict.REFER, reason=Reason.UNUSABLE_REFERENCES)
        return BestMatch(decision, built[best][0], ready.replays.copied_among(excused, ink))

    def _get_ready(self, signer: Signer, signatures: Sequence[Signature], *, refit: bool) -> _Ready:
        """Loads a signer's templates.

        Without `refit`, a template that lacks only a newly learned reference will do.
        """
        known = self._ready.get(signer.subject) or _Ready({}, ReplayCheck(self._store))
        templates = {}
        for signature in signatures:
            built = known.templates.get(signature.enrolment)
            has_removed = built is not None and built[0].removed != signature.removed
            if built is None or has_removed or (refit and built[0] != signature):
                built = signature, self.template(signer.subject, signature)
            templates[signature.enrolment] = built
        ready = _Ready(templates, known.replays)
        with self._lock:
            self._ready.pop(signer.subject, None)
            self._ready[signer.subject] = ready
            if len(self._ready) > self.signers_kept_ready:
                del self._ready[next(iter(self._ready))]
        return ready

    def template(self, subject: str, signature: Signature) -> Template:
        """A signature's template: from the cache on disk, or built and put there."""
        name = f"template {self.verifier.kind} {signature.enrolment}"
        stamp = " ".join([TEMPLATE_VERSION, self.verifier.version, *signature.learned])
        with self._store.reading() as tx:
            if _is_gone(tx, subject, signature):
                raise SignerGoneError
            if cached := tx.derived.get(subject, name, stamp):
                with suppress(Exception):  # It is only a cache.
                    return Template.from_bytes(cached)
            enrolled = reference_inks(tx, [signature.enrolment])
            learned = reference_inks(tx, signature.learned)
        template = self.verifier.build_template(enrolled, learned)
        with self._store.writing() as tx:
            if not _is_gone(tx, subject, signature):
                tx.derived.put(subject, name, stamp, template.to_bytes())
        return template


def _as_copy(decision: Decision, replays: ReplayCheck, ink: Ink) -> Decision:
    """One stamp across two sheets makes their unclear scans seem copies, so staff must look."""
    if decision.reason.is_unclear and not replays.is_same_picture(ink):
        return replace(decision, reason=Reason.UNCLEAR_REPEAT)
    return replace(decision, verdict=Verdict.REJECT, reason=Reason.REPLAY, confident=False)


def _is_gone(tx: Transaction, subject: str, signature: Signature) -> bool:
    """Whether the signer was erased, or withdrew that signature with their biometrics."""
    return signature.enrolment not in history.current(tx, Signer, subject).samples
