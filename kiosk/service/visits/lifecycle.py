"""The life of a visit: the steps that it takes inside one transaction."""

import uuid
from dataclasses import asdict, dataclass, replace

from kiosk.service import history, text
from kiosk.service.errors import (
    BusyError,
    ErasedVisitError,
    IdempotencyError,
    NoPadError,
    UnknownVisitError,
    VisitStateError,
)
from kiosk.service.events import Kind
from kiosk.service.receipts import RECEIPT, sign_for_next_entry
from kiosk.service.signers.signer import (
    Invitation,
    SignatureOrigin,
    Signer,
    find_signer,
    is_barred,
    origin_of,
)
from kiosk.service.visits.visit import Outcome, Request, Status, Visit, VisitKind
from kiosk.store.codec import Facts, Payload, decode, encode
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction


def scoped(till: str, key: str | None) -> str | None:
    return None if key is None else f"{till}\n{key}"


def load(tx: Transaction, visit_id: str) -> Visit:
    if visit_id.isascii():
        if content := tx.visits.get(visit_id):
            return decode(Visit, content)
        if tx.visits.status(visit_id):
            raise ErasedVisitError(f"visit {visit_id} was erased")
    raise UnknownVisitError(f"there is no visit {visit_id!r}")


def load_unfinished(tx: Transaction, visit_id: str) -> Visit:
    return unfinished(load(tx, visit_id))


def unfinished(visit: Visit) -> Visit:
    if visit.outcome:
        raise VisitStateError(f"visit {visit.id} has already ended as {visit.outcome}")
    return visit


def retry_key(visit: Visit) -> str | None:
    """A follow-up is keyed by the visit that it follows, so that there is at most one."""
    return visit.follows or scoped(visit.request.till, visit.request.idempotency_key)


def asked_before(
    tx: Transaction, request: Request, invitation: Invitation | None = None
) -> Visit | None:
    """The visit that an earlier copy of this request made, as it now stands."""
    key = scoped(request.till, request.idempotency_key)
    if not (key and (earlier := tx.visits.with_retry_key(key))):
        return None
    visit = load(tx, earlier)
    if (visit.request, visit.invitation) != (request, invitation):
        raise IdempotencyError("that idempotency key was used for another request")
    return expire_if_due(tx, visit)


def save(tx: Transaction, visit: Visit) -> Visit:
    visit = with_key(tx, visit)
    reference = scoped(visit.request.till, visit.request.reference)
    tx.visits.save(
        visit.id,
        visit.subject,
        visit.status,
        encode(visit),
        retry_key=retry_key(visit),
        reference=reference,
    )
    return visit


def with_key(tx: Transaction, visit: Visit) -> Visit:
    """A stranger's key carries the id that they gave, so that erasing the id finds the visit."""
    if visit.subject:
        return visit
    return replace(visit, subject=tx.subjects.add(SubjectKind.STRANGER, visit.signer))


def begin(tx: Transaction, request: Request, status: Status, merchant: str) -> Visit:
    """A new visit, not yet saved."""
    visit = Visit(uuid.uuid4().hex, request, tx.now, status, request.merchant or merchant)
    if request.signer is None:
        return visit
    return for_signer(tx, visit, request.signer, find_signer(tx, request.signer))


def for_signer(tx: Transaction, visit: Visit, signer_id: str, signer: Signer | None) -> Visit:
    """Moves a visit that has no ink yet under its signer's key."""
    if visit.subject and not visit.enrolled:
        # An export or a dispute page may have been logged under the key that it had so far.
        was_logged = tx.log.last_position_about(visit.subject)
        (tx.erase if was_logged else tx.keyring.destroy)(visit.subject)
    if signer is None:
        visit = replace(visit, subject="", signer=signer_id, signer_name="", enrolled=False)
    else:
        visit = replace(
            visit, subject=signer.subject, signer=signer.id, signer_name=signer.name, enrolled=True
        )
    return with_standing(tx, visit, signer)


def signer_of(tx: Transaction, visit: Visit) -> Signer | None:
    return history.current(tx, Signer, visit.subject) if visit.enrolled else None


def with_standing(tx: Transaction, visit: Visit, signer: Signer | None) -> Visit:
    """Holds the visit if its signer may not be judged now, and releases it if they may."""
    if visit.request.kind is not VisitKind.VERIFY or visit.is_capture:
        return replace(visit, hold=None, wait_s=0)
    if signer is None:
        return replace(visit, hold=Outcome.UNKNOWN_SIGNER)
    wait_s = signer.lockout.wait_s(tx.now)
    if is_barred(tx, signer):
        return replace(visit, hold=Outcome.SUSPENDED, wait_s=wait_s)
    return replace(visit, hold=None if wait_s == 0 else Outcome.LOCKED, wait_s=wait_s)


def release_held(tx: Transaction, signer: Signer) -> None:
    """Staff have just changed the signer's standing, so a visit that it held may go on."""
    for visit_id in tx.visits.with_status(Status.ACTIVE):
        visit = load(tx, visit_id)
        if visit.subject == signer.subject and visit.hold in (Outcome.LOCKED, Outcome.SUSPENDED):
            save(tx, with_standing(tx, visit, signer))


def settle(tx: Transaction, visit: Visit) -> Visit:
    """Saves the visit. One that is held ends at once if no staff are there to step in."""
    if visit.hold and (visit.request.unattended or visit.hold is Outcome.UNKNOWN_SIGNER):
        return finish(tx, visit, visit.hold)
    return save(tx, visit)


def walk_away(tx: Transaction, visit: Visit, outcome: Outcome) -> Visit:
    """Leaving neither undoes a failed try nor ends a refer."""
    if visit.status is Status.REFERRED:
        return save(tx, replace(visit, tries_left=0))
    return finish(tx, visit, visit.hold or (Outcome.REJECT if visit.tries else outcome))


def has_expired(tx: Transaction, visit: Visit) -> bool:
    """Nobody knows how long a board was off, so a reboot expires whatever was waiting."""
    if visit.status is not Status.WAITING:
        return False
    waited_ms = tx.now.running_ms - visit.opened.running_ms
    return tx.now.boot != visit.opened.boot or waited_ms >= visit.request.expires_in_s * 1000


def expire_if_due(tx: Transaction, visit: Visit) -> Visit:
    return walk_away(tx, visit, Outcome.EXPIRED) if has_expired(tx, visit) else visit


def finish(tx: Transaction, visit: Visit, outcome: Outcome) -> Visit:
    visit = replace(
        with_key(tx, visit),
        status=Status.FINISHED,
        outcome=outcome,
        hold=None,
        tries_left=0,
        finished=tx.now,
    )
    receipt = sign_for_next_entry(tx, RECEIPT, _claims(tx, visit))
    facts = {
        "visit": visit.id,
        "signer": visit.signer,
        "outcome": outcome,
        "request": asdict(visit.request),
        "tries": [one.entry for one in visit.tries],
        "by": visit.decided_by,
        "reason": visit.staff_reason,
        "follows": visit.follows,
        "despite_suspension": visit.despite_suspension,
        "receipt": receipt,
    }
    entry = tx.log.append(Kind.VISIT_FINISHED, visit.subject, Payload.of(facts))
    return save(tx, replace(visit, receipt=receipt, finish_entry=entry.id))


def _claims(tx: Transaction, visit: Visit) -> Facts:
    """A till holds these, so they have no score and none of staff's reasons."""
    request, judged = visit.request, visit.deciding_try
    # Otherwise a till could turn any id into a name by asking and cancelling.
    is_proven = visit.outcome in (Outcome.ACCEPT, Outcome.ENROLLED, Outcome.STAFF_APPROVED)
    signature = (
        origin_in(tx, visit) if visit.outcome in (Outcome.ACCEPT, Outcome.ENROLLED) else None
    )
    # Words from the settings, or stored by 0.1.0, may hold marks that the screen leaves out.
    return {
        "id": visit.id,
        "kind": request.kind,
        "outcome": visit.outcome,
        "verdict": judged and judged.verdict,
        "signer": visit.signer,
        "signer_name": text.visible(visit.signer_name) if is_proven else "",
        "signature": signature and asdict(signature),
        "merchant": text.visible(visit.merchant),
        "amount": text.visible(request.amount),
        "currency": text.visible(request.currency),
        "text": text.visible(request.text),
        "document_sha256": request.document_sha256,
        "ink_sha256": visit.ink_sha256,
        "model": judged and judged.model,
        "preset": judged and judged.preset,
        "operator": visit.decided_by,
        "till": request.till,
        "reference": request.reference,
        "follows": visit.follows,
    }


def origin_in(tx: Transaction, visit: Visit) -> SignatureOrigin | None:
    """The signature that a visit enrolled, or that its ink fitted best, whatever the verdict."""
    if visit.deciding_try:
        return origin_of(tx, visit.deciding_try.references[0])
    if visit.outcome is Outcome.ENROLLED and visit.ink_entry:
        return origin_of(tx, visit.ink_entry)
    return None


@dataclass(frozen=True)
class ScreenState:
    """What no record tells: the visit on the screen, and why there is no pad.

    `places` is how many requests may wait behind the one that is being served.
    """

    places: int
    on_screen: str | None = None
    no_pad: str | None = None

    def is_full(self, tx: Transaction) -> bool:
        waiting = (load(tx, visit_id) for visit_id in tx.visits.with_status(Status.WAITING))
        ahead = sum(not has_expired(tx, visit) for visit in waiting)
        ahead += tx.visits.count(Status.ACTIVE)
        # A refer counts only while its customer is still at the screen.
        ahead += self.on_screen is not None and tx.visits.status(self.on_screen) == Status.REFERRED
        return ahead > self.places

    def require_room(self, tx: Transaction) -> None:
        if self.no_pad:
            raise NoPadError(f"the terminal has no pad: {self.no_pad}")
        if self.is_full(tx):
            raise BusyError("the terminal is serving someone else")
