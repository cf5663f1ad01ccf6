"""A visit that ended at another terminal, read from the events that the fleet has brought.

Its last event, the receipt in that, and its tries say nearly all that its own terminal keeps.
It can only be looked at: two desks that were apart could otherwise both overturn it.
"""

from datetime import datetime
from typing import Any

import msgspec

from kiosk.service import history
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.receipts import logged_claims
from kiosk.service.signers.signer import Signer
from kiosk.service.visits.visit import (
    Check,
    Group,
    Outcome,
    Request,
    Status,
    Try,
    Turn,
    Visit,
    VisitDocument,
)
from kiosk.store.clock import Moment
from kiosk.store.log.entry import Entry, sha256_hex
from kiosk.store.log.facts import TryFacts, VisitFinishedFacts
from kiosk.store.log.kinds import Trait, kinds_with
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction


def from_log(tx: Transaction, visit_id: str) -> Visit | None:
    """None if the log has no such visit, or has it from a terminal that was revoked before it."""
    event = tx.finished_visits.event_of(visit_id)
    facts = tx.log.facts(event, VisitFinishedFacts)
    if not (event and facts and tx.peers.counts(event.entry)):
        return None
    entry = event.entry
    claims = logged_claims(facts.receipt)
    utc_ms = round(datetime.fromisoformat(entry.utc).timestamp() * 1000)
    ended = Moment(utc_ms, entry.zone, bool(entry.trusted), running_ms=0, boot="")
    enrolled = tx.subjects.kind_of(entry.subject) in (SubjectKind.SIGNER, SubjectKind.SET_ASIDE)
    # A receipt names only someone who was recognised.
    signer = history.current(tx, Signer, entry.subject) if enrolled else None
    return Visit(
        id=facts.visit,
        request=msgspec.convert(facts.request, Request, from_attributes=True),
        opened=ended,
        status=Status.FINISHED,
        merchant=claims["merchant"],
        subject=entry.subject,
        signer=facts.signer,
        signer_name=claims["signer_name"] or (signer.name if signer else ""),
        enrolled=enrolled,
        tries=tuple(filter(None, (_try_in(tx, entry_id) for entry_id in facts.tries))),
        tries_left=0,
        outcome=Outcome(facts.outcome),
        ink_entry=_ink_entry(tx, entry, facts, claims["ink_sha256"]),
        ink_sha256=claims["ink_sha256"],
        decided_by=facts.by,
        supervisor=facts.supervisor,
        overrides=tuple(one for one in SupervisorCause if one in facts.overrides),
        staff_reason=facts.reason,
        follows=facts.follows,
        finished=ended,
        receipt=facts.receipt,
        finish_entry=entry.id,
        despite_suspension=facts.despite_suspension is True,
        shown=claims.get("shown"),
        check=msgspec.convert(claims.get("check"), Check | None),
        amount_shown=claims.get("amount_shown"),
        group=_group(claims),
        turn=_turn(claims),
        document=_document(claims),
        elsewhere=entry.terminal,
    )


def _try_in(tx: Transaction, entry_id: str) -> Try | None:
    if not (facts := tx.log.facts(tx.log.get(entry_id), TryFacts)):
        return None
    return msgspec.convert({**msgspec.structs.asdict(facts), "entry": entry_id}, Try)


def _ink_entry(
    tx: Transaction, ended: Entry, facts: VisitFinishedFacts, ink_sha256: str | None
) -> str | None:
    """The event whose ink the receipt names: a try or, with none, a capture or an enrolment."""
    if ink_sha256 is None:
        return None
    with_ink = facts.tries or tx.log.ids_with_payload(ended.subject, kinds_with(Trait.INK), 0)
    for entry_id in with_ink:
        payload = tx.log.payload(entry_id)
        is_its_own = payload and payload.for_export.get("visit") in (facts.visit, facts.follows)
        if payload and is_its_own and sha256_hex(payload.ink_bytes) == ink_sha256:
            return entry_id
    return None


def _group(claims: dict[str, Any]) -> Group | None:
    if "parts" not in claims:
        return None
    return Group(tuple(part["id"] for part in claims["parts"]), claims["need"])


def _turn(claims: dict[str, Any]) -> Turn | None:
    if not (whole := claims.get("part_of")):
        return None
    return Turn(whole["id"], whole["turn"], whole["of"], claims["on_behalf_of"], has_come=True)


def _document(claims: dict[str, Any]) -> VisitDocument | None:
    """What the receipt says of it. The file stays at its own terminal, so it has no id here."""
    if "pages" not in claims:
        return None
    shown = tuple(claims["pages_shown"])
    return VisitDocument("", claims["pages"], claims["seal_key_sha256"] or "", pages_shown=shown)
