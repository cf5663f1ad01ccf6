"""Visits, from the request to the outcome."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from kiosk.service import text
from kiosk.service.access.staff import Staff
from kiosk.service.errors import (
    BadValueError,
    UnknownSignerError,
    VisitStateError,
)
from kiosk.service.events import Kind
from kiosk.service.signers.matcher import Matcher, SignerGoneError, reference_inks
from kiosk.service.signers.signer import find_signer, require_signer
from kiosk.service.transactions import Transactions
from kiosk.service.visits import decisions, lifecycle, tries
from kiosk.service.visits.decisions import StaffApproval, load_as_seen
from kiosk.service.visits.lifecycle import (
    ScreenState,
    expire_if_due,
    has_expired,
    load,
    load_unfinished,
    scoped,
)
from kiosk.service.visits.review import Case, Review
from kiosk.service.visits.visit import Outcome, Request, Status, Visit, VisitKind
from kiosk.store.codec import encode_inks
from kiosk.store.transaction import Transaction

if TYPE_CHECKING:
    from models.ink.ink import Ink

_WAYS_TO_LEAVE = (Outcome.DECLINED, Outcome.EXPIRED, Outcome.FAILED, Outcome.ENROLMENT_FAILED)


class Visits:
    """The calls on visits. One that changes a visit gives it back as it now stands on disk.

    `seen` is the `Visit.version` that staff had in front of them. If the visit has another by
    the time of the write, nothing is done.
    """

    def __init__(self, transactions: Transactions, matcher: Matcher) -> None:
        self._transactions = transactions
        self._matcher = matcher

    def open(
        self, request: Request, *, claim: bool = False, screen_state: ScreenState | None = None
    ) -> Visit:
        """Queues a visit if `lobby` has room, or with `claim` starts it at once.

        A retry gets the first one back, whatever has become of the pad or the queue since.
        """
        request = request.checked()
        with self._transactions.writing() as tx:
            if earlier := lifecycle.asked_before(tx, request):
                return earlier
            if screen_state:
                screen_state.require_room(tx)
            status = Status.ACTIVE if claim else Status.WAITING
            visit = lifecycle.begin(tx, request, status, self._transactions.settings.name)
            return lifecycle.settle(tx, visit)

    def claim_next(self) -> Visit | None:
        """Takes the oldest waiting visit for the screen. With none, it writes nothing."""
        if not self.waiting():
            return None
        with self._transactions.writing() as tx:
            for visit_id in tx.visits.with_status(Status.WAITING, limit=1):
                visit = replace(load(tx, visit_id), status=Status.ACTIVE)
                if visit.signer is not None:
                    visit = lifecycle.with_standing(tx, visit, lifecycle.signer_of(tx, visit))
                return lifecycle.settle(tx, visit)
        return None

    def name_signer(self, visit_id: str, signer_id: str) -> Visit:
        """An unknown id raises and changes nothing, so a slip can be put right."""
        signer_id = text.identifier("signer's id", signer_id)
        with self._transactions.writing() as tx:
            visit = load_unfinished(tx, visit_id)
            if visit.request.signer is not None or visit.tries:
                raise VisitStateError("this visit's signer can no longer be changed")
            must_be_known = (
                visit.request.kind is VisitKind.VERIFY and not visit.request.allow_capture
            )
            signer = (require_signer if must_be_known else find_signer)(tx, signer_id)
            return lifecycle.settle(tx, lifecycle.for_signer(tx, visit, signer_id, signer))

    def submit(self, visit_id: str, ink: "Ink") -> Visit:
        """Judges or captures one signature. Unusable ink raises, and is not a try.

        If the signer is locked or suspended by now, no try is added and the visit is held.
        """
        return self._submit(lambda tx: load_unfinished(tx, visit_id), ink)

    def verify_once(self, request: Request, ink: "Ink") -> Visit:
        """A whole visit of one try, in one commit. Only a refer stays open."""
        request = request.checked()

        def begin(tx: Transaction) -> Visit:
            visit = lifecycle.begin(tx, request, Status.ACTIVE, self._transactions.settings.name)
            if not visit.enrolled:
                require_signer(tx, request.signer or "")
            return replace(visit, tries_left=1)

        return self._submit(begin, ink, then_leave=True)

    def _submit(
        self, visit_in: Callable[[Transaction], Visit], ink: "Ink", *, then_leave: bool = False
    ) -> Visit:
        from models.ink.usability import require_usable

        require_usable(ink)
        # Judging holds no lock. If the signer changed meanwhile it is done again, so that tries
        # made side by side cannot slip past a lockout or the replay check.
        while True:
            with self._transactions.reading() as tx:
                visit = _open_to_ink(visit_in(tx))
                judged = lifecycle.signer_of(tx, visit)
                if visit.is_capture or lifecycle.with_standing(tx, visit, judged).hold:
                    judged = None
                signatures = judged.valid_signatures(tx.now) if judged else ()
            match, verifier = None, self._matcher.verifier if judged else None
            with suppress(SignerGoneError):
                match = judged and self._matcher.match(judged, signatures, ink)
            ink_bytes = encode_inks([ink])
            with self._transactions.writing(for_verdict=True) as tx:
                visit = _open_to_ink(visit_in(tx))
                signer = lifecycle.signer_of(tx, visit)
                visit = lifecycle.with_standing(tx, visit, signer)
                if visit.is_capture:
                    return tries.record_capture(tx, visit, ink_bytes)
                if visit.hold:
                    visit = lifecycle.settle(tx, visit)
                elif match and signer and signer == judged and verifier is self._matcher.verifier:
                    visit = tries.record_try(tx, visit, signer, ink_bytes, match, verifier)
                else:
                    continue
                if then_leave and visit.hold:
                    return lifecycle.finish(tx, visit, visit.hold)
                return visit

    def leave(self, visit_id: str, outcome: Outcome) -> Visit:
        """The screen is done with a visit: DECLINED, EXPIRED, FAILED or ENROLMENT_FAILED.

        A held visit ends as its hold, and one with a failed try as a reject. A refer stays open.
        """
        if outcome not in _WAYS_TO_LEAVE:
            raise BadValueError(f"a visit cannot be left as {outcome}")
        with self._transactions.writing() as tx:
            visit = load(tx, visit_id)
            return visit if visit.outcome else lifecycle.walk_away(tx, visit, outcome)

    def cancel(self, visit_id: str, by: Staff | None = None, *, seen: str | None = None) -> Visit:
        """Cancels an open visit. One that has ended stays as it ended, so look at the outcome."""
        with self._transactions.writing() as tx:
            visit = load_as_seen(tx, visit_id, seen)
            if visit.outcome:
                return visit
            visit = replace(visit, decided_by=by.checked(tx) if by else None)
            return lifecycle.finish(tx, visit, Outcome.CANCELLED)

    def approve(
        self,
        visit_id: str,
        by: Staff,
        reason: str,
        *,
        seen: str | None = None,
        learn: bool = False,
        despite_suspension: bool = False,
        overturn: bool = False,
    ) -> Visit:
        """Finishes a visit on other proof of identity. With `learn`, its ink becomes a reference.

        With `overturn` it must have ended badly, and the answer is its follow-up visit.
        """
        decide = decisions.overturn if overturn else decisions.approve
        with self._transactions.writing() as tx:
            visit = load_as_seen(tx, visit_id, seen)
            return decide(tx, visit, StaffApproval(by, reason, learn, despite_suspension))

    def refuse(
        self, visit_id: str, by: Staff, reason: str = "", *, seen: str | None = None
    ) -> Visit:
        reason = text.line("reason", reason, text.MAX_REASON)
        with self._transactions.writing() as tx:
            visit = lifecycle.unfinished(load_as_seen(tx, visit_id, seen))
            visit = replace(visit, decided_by=by.checked(tx), staff_reason=reason)
            return lifecycle.finish(tx, visit, visit.hold or Outcome.REJECT)

    def get(self, visit_id: str) -> Visit:
        return self._fresh(lambda tx: [visit_id])[0]

    def with_reference(self, till: str, reference: str) -> list[Visit]:
        """Newest first."""
        return self._fresh(lambda tx: tx.visits.with_reference(f"{scoped(till, reference)}"))

    def waiting(self) -> list[Visit]:
        """The queue, oldest first."""
        visits = self._fresh(lambda tx: tx.visits.with_status(Status.WAITING))
        return [visit for visit in visits if visit.status is Status.WAITING]

    def active(self) -> list[Visit]:
        return self._fresh(lambda tx: tx.visits.with_status(Status.ACTIVE))

    def latest_with(self, status: Status, limit: int) -> list[Visit]:
        """Newest first: whoever is at the counter is among these, however many walked away."""
        return self._fresh(lambda tx: tx.visits.latest_with_status(status, limit))

    def count(self, status: Status) -> int:
        """Without opening any, since refers that nobody decides pile up."""
        with self._transactions.reading() as tx:
            return tx.visits.count(status)

    def latest(self, limit: int = 20, signer_id: str | None = None) -> list[Visit]:
        if signer_id is None:
            return self._fresh(lambda tx: tx.visits.latest(limit))
        return self._fresh(
            lambda tx: tx.visits.of_subject(require_signer(tx, signer_id).subject, limit)
        )

    def outcomes_since(self, revision: int) -> tuple[Counter[Outcome], int]:
        """Those of the visits that ended after `Service.revision`, and the revision to ask next."""
        with self._transactions.reading() as tx:
            events = tx.log.of_kind(Kind.VISIT_FINISHED, after=revision)
            own = (event for event in events if event.entry.terminal in tx.identity.public_keys)
            payloads = map(tx.log.open, own)
            return Counter(Outcome(p.facts["outcome"]) for p in payloads if p), tx.log.position

    def _fresh(self, ids_in: Callable[[Transaction], list[str]]) -> list[Visit]:
        """A request expires when it is next looked at, so an idle terminal needs no timer."""
        with self._transactions.reading() as tx:
            visits = [load(tx, visit_id) for visit_id in ids_in(tx)]
            if not any(has_expired(tx, visit) for visit in visits):
                return visits
        with self._transactions.writing() as tx:
            return [expire_if_due(tx, load(tx, visit_id)) for visit_id in ids_in(tx)]

    def ink(self, visit_id: str) -> "Ink | None":
        """The signature that the receipt names. Never an enrolment's, which is a reference."""
        with self._transactions.reading() as tx:
            return _ink_of(tx, load(tx, visit_id))

    def case(self, visit_id: str) -> Case:
        self.get(visit_id)  # It may be due to expire.
        with self._transactions.reading() as tx:
            return Case.of(tx, load(tx, visit_id))

    def cases(self, visit_ids: Iterable[str]) -> list[Case]:
        """The cases of those visits that have not been erased."""
        with self._transactions.reading() as tx:
            return list(filter(None, (Case.if_kept(tx, visit_id) for visit_id in visit_ids)))

    def review(self, visit_id: str) -> Review:
        with self._transactions.reading() as tx:
            visit = load(tx, visit_id)
            entries = visit.deciding_try.references if visit.deciding_try else ()
            if visit.outcome is Outcome.ENROLLED and visit.ink_entry:
                entries = (visit.ink_entry,)
            if not entries and (signer := lifecycle.signer_of(tx, visit)) and signer.signatures:
                entries = signer.signatures[0].references
            if tx.peers.all:  # Another terminal's retention may have taken a learned reference.
                entries = tuple(filter(tx.log.payload, entries))
            why_not = decisions.why_not_learn(tx, visit, lifecycle.signer_of(tx, visit))
            references = reference_inks(tx, entries)
            return Review(Case.of(tx, visit), _ink_of(tx, visit), references, why_not)


def _ink_of(tx: Transaction, visit: Visit) -> "Ink | None":
    if visit.ink_entry is None or visit.outcome is Outcome.ENROLLED:
        return None
    payload = tx.log.payload(visit.ink_entry)
    return payload.inks[0] if payload else None


def _open_to_ink(visit: Visit) -> Visit:
    if visit.request.kind is VisitKind.ENROL:
        raise VisitStateError("an enrolment's samples go to Signers.enrol")
    if not visit.tries_left:
        raise VisitStateError("this visit has no tries left")
    if not (visit.enrolled or visit.is_capture):
        raise UnknownSignerError("the signer must be named first")
    return visit
