"""A signer's history as staff read it: their visits, and what was done to their record."""

from dataclasses import dataclass

from kiosk.service.signers.signer import EnrolMode
from kiosk.store.log.facts import DisclosedFacts, EnrolledFacts, Facts, VisitFinishedFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.log.log import StoredEvent
from kiosk.store.transaction import Transaction

# Tries are left out, since each belongs to a visit.
_TOLD = (
    EventKind.ENROLLED,
    EventKind.SIGNATURE_REMOVED,
    EventKind.LEARNED,
    EventKind.REFERENCE_REMOVED,
    EventKind.VISIT_FINISHED,
    EventKind.SUSPENDED,
    EventKind.RESUMED,
    EventKind.LOCKED,
    EventKind.UNLOCKED,
    EventKind.RENAMED,
    EventKind.CANNOT_SIGN,
    EventKind.CAN_SIGN,
    EventKind.DISCLOSED,
    EventKind.BIOMETRICS_WITHDRAWN,
    EventKind.LEGAL_HOLD_PLACED,
    EventKind.LEGAL_HOLD_LIFTED,
)
_ENROLMENTS = {EnrolMode.ADD: "signature-added", EnrolMode.REPLACE: "signatures-replaced"}


@dataclass(frozen=True)
class PastEvent:
    """One line of a signer's history. It has only the fields that its kind gives a meaning."""

    utc: str
    kind: str
    by: str | None
    supervisor: str | None
    reason: str
    visit: str | None
    outcome: str | None
    label: str | None
    name: str | None
    amount: str
    currency: str


@dataclass(frozen=True)
class PastEvents:
    """The newest come first. If there are older ones, ask again with this `before`."""

    events: list[PastEvent]
    before: int | None


def past_of(tx: Transaction, subject: str, before: int | None, limit: int) -> PastEvents:
    """What retention has deleted is left out, as is what a revoked terminal did afterwards."""
    found = tx.log.latest_about(subject, _TOLD, before, limit + 1)
    events = [
        _told(event, facts)
        for event in found[:limit]
        if tx.peers.counts(event.entry) and (facts := tx.log.facts(event, Facts)) is not None
    ]
    return PastEvents(events, found[limit - 1].position if len(found) > limit else None)


def _told(event: StoredEvent, facts: Facts) -> PastEvent:
    request = facts.request if isinstance(facts, VisitFinishedFacts) else None
    return PastEvent(
        utc=event.entry.utc,
        kind=_kind_of(event, facts),
        by=getattr(facts, "by", None),
        supervisor=getattr(facts, "supervisor", None),
        reason=getattr(facts, "reason", None) or "",
        visit=getattr(facts, "visit", None),
        outcome=getattr(facts, "outcome", None),
        label=getattr(facts, "label", None),
        name=getattr(facts, "name", None),
        amount=request.amount if request else "",
        currency=request.currency if request else "",
    )


def _kind_of(event: StoredEvent, facts: Facts) -> str:
    match facts:
        case EnrolledFacts():
            return _ENROLMENTS.get(EnrolMode(facts.mode), "enrolled")
        case VisitFinishedFacts():
            return "visit"
        case DisclosedFacts():
            return "dispute-page" if facts.visit else "exported"
    return event.entry.kind
