"""Legal holds: which are in force, and the deletions that wait for one to be lifted.

A hold is an event about each subject whose records it keeps. While it is in force, this terminal
orders no erasure, withdrawal or retention of them. But in a fleet another terminal may order one
before it has heard of the hold. A deletion can wait and a loss cannot be undone, so every terminal
that knew of the hold first keeps its copy, and carries the order out once the hold is lifted.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kiosk.service.errors import LegalHoldError
from kiosk.store.log.facts import LegalHoldLiftedFacts, LegalHoldPlacedFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.log.log import StoredEvent
from kiosk.store.transaction import Transaction

ID_LENGTH = 8
KINDS = EventKind.LEGAL_HOLD_PLACED, EventKind.LEGAL_HOLD_LIFTED

_ERASURES = "erasures put off"
_PAYLOADS = "payloads put off"


@dataclass(frozen=True)
class LegalHold:
    """An order to keep all of a signer's records or, with `visit`, those of one request.

    `visits` are all that the request has. With `erasure_waits`, another terminal has erased its
    copy, and lifting the hold erases this one.
    """

    id: str
    subject: str
    signer: str | None = None
    visit: str | None = None
    visits: tuple[str, ...] = ()
    reason: str = ""
    by: str = ""
    utc: str = ""
    erasure_waits: bool = False

    def __str__(self) -> str:
        scope = f" on visit {self.visit}" if self.visit else ""
        return f"legal hold {self.id}{scope}, placed by {self.by} on {self.utc[:10]}: {self.reason}"

    def covers(self, visit_id: str | None) -> bool:
        return not self.visits or visit_id in self.visits


def holds_on(tx: Transaction, subject: str) -> list[LegalHold]:
    """Those in force on all or some of a subject's records, oldest first."""
    events = [one for one in tx.log.of_kinds_about(subject, KINDS) if tx.peers.counts(one.entry)]
    if not (events and tx.subjects.kind_of(subject)):
        return []
    holds: list[LegalHold] = []
    is_erased = subject in erasures_put_off(tx)
    for event in events:
        if event.entry.kind == EventKind.LEGAL_HOLD_PLACED:
            holds.append(_placed(tx, event, is_erased))
        elif lifted := tx.log.facts(event, LegalHoldLiftedFacts):
            holds = [one for one in holds if one.id != lifted.hold]
        elif is_erased:  # The hub passes on no payload about someone who was erased.
            holds = holds[1:]
    return holds


def _placed(tx: Transaction, event: StoredEvent, erasure_waits: bool) -> LegalHold:
    entry = event.entry
    unknown = LegalHoldPlacedFacts(entry.hash[:ID_LENGTH], None, (), "not known here", "staff")
    facts = tx.log.facts(event, LegalHoldPlacedFacts) or unknown
    return LegalHold(
        id=facts.hold,
        subject=entry.subject,
        signer=facts.signer,
        visit=next(iter(facts.visits), None),
        visits=facts.visits,
        reason=facts.reason,
        by=facts.by,
        utc=entry.utc,
        erasure_waits=erasure_waits,
    )


def all_holds(tx: Transaction, after: int = 0) -> list[LegalHold]:
    """Those in force on the subjects that got one after that position in the log."""
    placed = tx.log.of_kind(EventKind.LEGAL_HOLD_PLACED, after)
    subjects = dict.fromkeys(event.entry.subject for event in placed)
    return [hold for subject in subjects for hold in holds_on(tx, subject)]


def once_each(holds: Iterable[LegalHold]) -> list[LegalHold]:
    """A hold on a request is on each of its signers, and staff see it once."""
    found: dict[str, LegalHold] = {}
    for hold in holds:
        found.setdefault(hold.id, hold)
    return list(found.values())


def require_none(holds: Sequence[LegalHold]) -> None:
    if holds:
        listed = "; and ".join(map(str, once_each(holds)))
        raise LegalHoldError(f"nothing was deleted, because of {listed}")


def erasures_put_off(tx: Transaction) -> list[str]:
    """The subjects that have a tombstone, and that a hold has kept whole."""
    return tx.local.get(_ERASURES, list[str]) or []


def set_erasures_put_off(tx: Transaction, subjects: Iterable[str]) -> None:
    tx.local.put(_ERASURES, sorted(set(subjects)))


def payloads_put_off(tx: Transaction) -> dict[str, list[str]]:
    """By subject, the entries whose payloads another terminal deleted, and a hold has kept."""
    return tx.local.get(_PAYLOADS, dict[str, list[str]]) or {}


def set_payloads_put_off(tx: Transaction, entries: dict[str, list[str]]) -> None:
    tx.local.put(_PAYLOADS, entries)


def put_off_if_held(tx: Transaction, event: StoredEvent, holds: Sequence[LegalHold]) -> bool:
    """Whether those keep a payload that another terminal has deleted. If so, it is noted."""
    entry = event.entry
    if not holds:
        return False
    payload = tx.log.open(event)
    visit_id = payload.for_export.get("visit") if payload else None
    # A learned reference may have judged the visit that is held.
    if entry.kind != EventKind.LEARNED and not any(one.covers(visit_id) for one in holds):
        return False
    waiting = payloads_put_off(tx)
    waiting.setdefault(entry.subject, []).append(entry.id)
    set_payloads_put_off(tx, waiting)
    return True
