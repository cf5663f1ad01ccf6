"""The calls on visits, from the request to the outcome. Each opens its own transactions."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from kiosk.service import text
from kiosk.service.access.staff import Staff
from kiosk.service.documents import stored
from kiosk.service.documents.calls import Documents
from kiosk.service.errors import BadValueError, VisitStateError
from kiosk.service.signers import deferred
from kiosk.service.signers.deferred import DeferredModels
from kiosk.service.signers.finding import require_signer
from kiosk.service.transactions import Transactions
from kiosk.service.visits import (
    checks,
    decisions,
    groups,
    lifecycle,
    on_document,
    storage,
    tries,
    whose,
)
from kiosk.service.visits.comparing import InkComparer
from kiosk.service.visits.decisions import Case, Review, StaffApproval, ink_of, load_as_seen
from kiosk.service.visits.groups import Party, Progress
from kiosk.service.visits.lifecycle import MAY_BE_OVERDUE, ScreenState, catch_up, is_overdue
from kiosk.service.visits.storage import listed, load, load_unfinished, scoped
from kiosk.service.visits.tries import EarlyComparison, SignerSnapshot
from kiosk.service.visits.visit import (
    SUCCESSES,
    Listing,
    Outcome,
    Request,
    Source,
    Status,
    Visit,
    VisitKind,
)
from kiosk.settings import TellerSettings
from kiosk.store.codec import encode_inks
from kiosk.store.log.entry import sha256_hex
from kiosk.store.log.facts import VisitFinishedFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.transaction import Transaction
from models.verification.decision import Reason

if TYPE_CHECKING:
    from models.ink.ink import Ink

_WAYS_TO_LEAVE = (Outcome.DECLINED, Outcome.EXPIRED, Outcome.FAILED, Outcome.ENROLMENT_FAILED)


class Visits:
    """The calls on visits. One that changes a visit gives it back as it now stands on disk.

    `seen` is the `Visit.version` that staff had in front of them. If the visit has another by
    the time of the write, nothing is done.
    """

    def __init__(
        self, transactions: Transactions, models: DeferredModels, documents: Documents
    ) -> None:
        self._transactions = transactions
        self._models = models
        self._documents = documents
        self._comparer = InkComparer(transactions, models)
        self._early: WeakKeyDictionary[Ink, EarlyComparison] = WeakKeyDictionary()

    def open(
        self, request: Request, *, claim: bool = False, screen_state: ScreenState | None = None
    ) -> Visit:
        """Opens a visit. One for the pad is queued if there is room, or with `claim` starts now."""
        request = request.checked()
        with self._transactions.writing() as tx:
            visit, is_new = lifecycle.open_visit(
                tx, request, self._merchant, claim=claim, screen_state=screen_state
            )
            return lifecycle.save_or_end(tx, self._new(visit)) if is_new else catch_up(tx, visit)

    def ask(
        self,
        request: Request,
        parties: Sequence[Party] | None,
        need: int | None,
        document: str | None,
        screen_state: ScreenState,
    ) -> Visit:
        """Opens what a till or staff ask for: one visit or, with `parties`, a group."""
        if parties is not None:
            return self.open_group(
                request, parties, need, document=document, screen_state=screen_state
            )
        if document is not None:
            raise BadValueError("a document needs `signers`, each with the `places` to sign in")
        if need is not None:
            raise BadValueError("`need` goes with `signers`")
        return self.open(request, screen_state=screen_state)

    def open_group(
        self,
        request: Request,
        parties: Sequence[Party],
        need: int | None = None,
        *,
        document: str | None = None,
        screen_state: ScreenState | None = None,
    ) -> Visit:
        """Asks several people to sign one request, and gives the visit that stands for the whole.

        `need` is how many of them must sign, by default all. `document` is one of the till's own.
        """
        request, parties = request.checked(), [party.checked() for party in parties]
        needed = len(parties) if need is None else need
        groups.require_sound(request, parties, needed)
        sha256 = None if document is None else self._sha256_of(document, request)
        request = on_document.bound_to(request, parties, sha256)

        def opened(tx: Transaction) -> tuple[Visit, bool]:
            def is_same(earlier: Visit) -> bool:
                return groups.is_same(storage.progress_of(tx, earlier), parties, needed)

            return lifecycle.open_visit(
                tx, request, self._merchant, screen_state=screen_state, is_same=is_same
            )

        # Finding the places takes longest, so a retry and a busy terminal are answered first.
        with self._transactions.reading() as tx:
            whole, is_new = opened(tx)
        if not is_new:
            return self.get(whole.id)
        placed = on_document.with_places(self._documents, document, parties) if document else []
        with self._transactions.writing() as tx:
            whole, is_new = opened(tx)
            if not is_new:
                return catch_up(tx, whole)
            if document:
                stored.require(tx, document)
            return lifecycle.open_group(tx, self._new(whole), parties, needed, placed)

    def _sha256_of(self, document: str, request: Request) -> str | None:
        """A repeated request is answered even if its document has expired since."""
        with self._transactions.reading() as tx:
            earlier = storage.with_same_key(tx, request)
            if earlier and earlier.document and earlier.document.id == document:
                return earlier.request.document_sha256
            return stored.load(tx, document, request.till).contents.sha256

    def progress(self, visit_id: str) -> Progress:
        """The visit and its people's visits, all as of one moment."""
        if not (visit := self.get(visit_id)).group:
            return Progress(visit)
        with self._transactions.reading() as tx:
            return storage.progress_of(tx, load(tx, visit_id))

    @property
    def _merchant(self) -> str:
        return self._transactions.settings.name

    @property
    def _limits(self) -> TellerSettings:
        return self._transactions.settings.tellers

    def _new(self, visit: Visit) -> Visit:
        """A visit that was just opened, with its check. Raises if that cannot be passed."""
        checks.require_possible(visit := self._with_check(visit))
        return visit

    def _with_check(self, visit: Visit) -> Visit:
        rules = self._transactions.settings.verification.rules
        return checks.with_check(visit, self._models.preset, rules)

    def claim_next(self) -> Visit | None:
        """Takes the oldest waiting visit for the screen. With none, it writes nothing."""
        if not self.waiting():
            return None
        with self._transactions.writing() as tx:
            for visit_id in tx.visits.with_status(Listing.QUEUED, limit=1):
                return lifecycle.begin(tx, load(tx, visit_id))
        return None

    def name_signer(self, visit_id: str, signer_id: str) -> Visit:
        """Says whose visit it is. An unknown id raises and changes nothing, as it may be a slip."""
        signer_id = text.identifier("signer's id", signer_id)
        with self._transactions.writing() as tx:
            visit = load_unfinished(tx, visit_id)
            if visit.request.signer is not None or visit.tries or visit.group:
                raise VisitStateError("this visit's signer can no longer be changed")
            if visit.request.kind is VisitKind.VERIFY and not visit.request.allow_capture:
                require_signer(tx, signer_id)
            return lifecycle.save_or_end(tx, whose.for_id(tx, visit, signer_id))

    def compare_early(self, visit_id: str, ink: "Ink") -> None:
        """Does the slow part of `submit` for ink from the pad, in case that very object follows.

        It is no try, and records nothing. What it finds is kept only as long as the ink is.
        """
        ink_bytes = _usable(ink)
        position, snapshot = self._snapshot(visit_id, Source.PAD)
        compared = self._comparer.compare(snapshot, ink)
        self._early[ink] = EarlyComparison(visit_id, position, ink_bytes, compared)

    def submit(self, visit_id: str, ink: "Ink", source: Source = Source.PAD) -> Visit:
        """Compares or captures one signature. Unusable ink raises, and is not a try.

        If the signer is locked or suspended by now, no try is added and the visit is held.
        """
        early = self._early.pop(ink, None)
        ink_bytes = early.ink_bytes if early else _usable(ink)
        while True:
            compared = (
                None if early else self._comparer.compare(self._snapshot(visit_id, source)[1], ink)
            )
            with self._transactions.writing(for_verdict=True) as tx:
                if (visit := catch_up(tx, load_unfinished(tx, visit_id))).outcome:
                    return visit
                tries.require_open_to_ink(visit, source)
                visit = self._with_check(visit)
                if early:
                    compared, early = early.if_still_valid(tx, visit), None
                if recorded := tries.record_ink(
                    tx, visit, ink_bytes, self._comparer.if_current(compared)
                ):
                    return recorded

    def _snapshot(self, visit_id: str, source: Source) -> tuple[int, SignerSnapshot | None]:
        """The log's position, and what the visit's ink must be compared with as of then."""
        with self._transactions.reading() as tx:
            tries.require_open_to_ink(visit := load(tx, visit_id), source)
            return tx.log.position, tries.snapshot_for(tx, self._with_check(visit))

    def verify_once(
        self, request: Request, ink: "Ink", preview: Callable[[], str | None] | None = None
    ) -> Visit:
        """A whole visit of one try, in one commit, by default from a file. Only a refer stays open.

        A repeated idempotency key gives the first visit back, unless that was for other ink.
        `preview` draws the picture that the ink came from, if staff will need it.
        """
        request, ink_bytes = request.checked(Source.FILE), _usable(ink)
        while True:
            with self._transactions.reading() as tx:
                visit, is_new = self._open_for_one_try(tx, request, ink_bytes)
                snapshot = tries.snapshot_for(tx, visit) if is_new else None
            compared = self._comparer.compare(snapshot, ink)
            if compared and compared.match.decision.reason is Reason.REPLAY:
                compared = self._comparer.compare_as_resent(visit, compared, ink)
            if compared and preview:
                compared = tries.with_preview(visit, compared, preview)
            # A customer at the pad goes ahead of another program.
            with self._transactions.writing(for_verdict=not visit.is_remote) as tx:
                visit, is_new = self._open_for_one_try(tx, request, ink_bytes)
                if not is_new:
                    return catch_up(tx, visit)
                if ended := tries.record_ink(
                    tx, visit, ink_bytes, self._comparer.if_current(compared)
                ):
                    return lifecycle.finish(tx, ended, ended.hold) if ended.hold else ended

    def _open_for_one_try(
        self, tx: Transaction, request: Request, ink_bytes: bytes
    ) -> tuple[Visit, bool]:
        def is_same(earlier: Visit) -> bool:
            if earlier.ink_sha256 is None:  # Its signer was locked, say, so no ink was kept.
                return earlier.cannot_sign or earlier.outcome not in (None, *SUCCESSES)
            return earlier.ink_sha256 == sha256_hex(ink_bytes)

        visit, is_new = lifecycle.open_visit(
            tx, request, self._merchant, claim=True, is_same=is_same
        )
        if is_new:
            if not visit.enrolled:
                require_signer(tx, request.signer or "")
            visit = replace(self._new(visit), tries_left=1)
            tries.require_open_to_ink(visit, request.source or Source.FILE)
        return visit, is_new

    def leave(self, visit_id: str, outcome: Outcome) -> Visit:
        """Ends a visit that the screen is done with, in one of the `_WAYS_TO_LEAVE`.

        A held visit ends as its hold, and one with a failed try as a reject. A refer stays open.
        """
        if outcome not in _WAYS_TO_LEAVE:
            raise BadValueError(f"a visit cannot be left as {outcome}")
        with self._transactions.writing() as tx:
            visit = load(tx, visit_id)
            return visit if visit.outcome else lifecycle.abandon(tx, visit, outcome)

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
        learn: bool | None = None,
        learn_rejected: bool = False,
        despite_suspension: bool = False,
        was_told: bool | None = None,
        overturn: bool = False,
    ) -> Visit:
        """Finishes a visit on other proof of identity. `StaffApproval` explains the options.

        With `overturn` it must have ended badly, and the answer is its follow-up visit.
        """
        decide = decisions.overturn if overturn else decisions.approve
        approval = StaffApproval(
            by, reason, self._limits, learn, despite_suspension, learn_rejected, was_told
        )
        with self._transactions.writing() as tx:
            return decide(tx, load_as_seen(tx, visit_id, seen), approval)

    def refuse(
        self, visit_id: str, by: Staff, reason: str = "", *, seen: str | None = None
    ) -> Visit:
        reason = text.line("reason", reason, text.MAX_REASON)
        with self._transactions.writing() as tx:
            visit = storage.unfinished(load_as_seen(tx, visit_id, seen))
            visit = replace(visit, decided_by=by.checked(tx), staff_reason=reason)
            return lifecycle.finish(tx, visit, visit.hold or Outcome.REJECT)

    def get(self, visit_id: str) -> Visit:
        return self._fresh(lambda tx: [visit_id])[0]

    def with_reference(self, till: str, reference: str) -> list[Visit]:
        """The visits to which that till gave this reference, newest first."""
        return self._fresh(lambda tx: tx.visits.with_reference(f"{scoped(till, reference)}"))

    def waiting(self) -> list[Visit]:
        """The queue, oldest first."""
        # The kiosk asks this all day, so it is also when groups and visits from elsewhere catch up.
        visits = self._fresh(lambda tx: listed(tx, *MAY_BE_OVERDUE))
        return [visit for visit in visits if visit.listing is Listing.QUEUED]

    def active(self) -> list[Visit]:
        """The visits that have begun and are not referred, on the screen or elsewhere."""
        visits = self._fresh(lambda tx: listed(tx, Listing.ON_SCREEN, Listing.OFF_SCREEN))
        return [visit for visit in visits if visit.status is Status.ACTIVE]

    def latest_with(self, status: Status, limit: int) -> list[Visit]:
        """The newest visits with that status, among which is whoever stands at the counter."""
        return self._fresh(lambda tx: tx.visits.latest_with_status(status, limit))

    def count(self, status: Status) -> int:
        """How many are in that list of the index, so ACTIVE counts only those on the screen."""
        with self._transactions.reading() as tx:
            return tx.visits.count(status)

    def latest(self, limit: int = 20, signer_id: str | None = None) -> list[Visit]:
        if signer_id is None:
            return self._fresh(lambda tx: tx.visits.latest(limit))
        return self._fresh(
            lambda tx: tx.visits.of_subject(require_signer(tx, signer_id).subject, limit)
        )

    def outcomes_since(self, revision: int) -> tuple[Counter[Outcome], int]:
        """Counts the outcomes after a `Service.revision`, and gives the revision to ask next.

        A request with several signers counts once.
        """
        with self._transactions.reading() as tx:
            events = tx.log.of_kind(EventKind.VISIT_FINISHED, after=revision)
            own = (event for event in events if event.entry.terminal in tx.identity.public_keys)
            finished = tx.log.all_facts(own, VisitFinishedFacts)
            outcomes = (Outcome(facts.outcome) for facts in finished if not facts.part_of)
            return Counter(outcomes), tx.log.position

    def _fresh(self, ids_in: Callable[[Transaction], list[str]]) -> list[Visit]:
        """Loads those visits. It writes only if one of them is overdue."""
        with self._transactions.reading() as tx:
            visits = [load(tx, visit_id) for visit_id in ids_in(tx)]
            if not any(is_overdue(tx, visit) for visit in visits):
                return visits
        with self._transactions.writing() as tx:
            visit_ids = ids_in(tx)
            for visit_id in visit_ids:
                catch_up(tx, load(tx, visit_id))
            return [load(tx, visit_id) for visit_id in visit_ids]

    def ink(self, visit_id: str) -> "Ink | None":
        """The signature that the receipt names. Never an enrolment's, which is a reference."""
        with self._transactions.reading() as tx:
            return ink_of(tx, load(tx, visit_id))

    def case(self, visit_id: str) -> Case:
        self.get(visit_id)  # It may be due to expire.
        with self._transactions.reading() as tx:
            return Case.of(tx, load(tx, visit_id), self._limits)

    def review(self, visit_id: str) -> Review:
        with self._transactions.reading() as tx:
            return Review.of(tx, load(tx, visit_id), self._limits)


def _usable(ink: "Ink") -> bytes:
    """The ink as it is stored. Raises if it cannot be a signature."""
    deferred.require_usable(ink)
    return encode_inks([ink])
