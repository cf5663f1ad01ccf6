"""What a judged try does to its signer and its visit."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from kiosk.service import history
from kiosk.service.events import Kind
from kiosk.service.signers.matcher import BestMatch
from kiosk.service.signers.signer import Signer
from kiosk.service.visits import lifecycle
from kiosk.service.visits.visit import Outcome, Status, Try, Visit
from kiosk.store.clock import DAY_MS
from kiosk.store.codec import Payload
from kiosk.store.log.entry import sha256_hex
from kiosk.store.transaction import Transaction
from models.verification.decision import Reason, Verdict

if TYPE_CHECKING:
    from models.verification.verifier import Verifier


def record_capture(tx: Transaction, visit: Visit, ink: bytes) -> Visit:
    visit = lifecycle.with_key(tx, visit)
    entry = tx.log.append(Kind.CAPTURED, visit.subject, Payload.of({"visit": visit.id}, ink))
    visit = replace(visit, ink_entry=entry.id, ink_sha256=sha256_hex(ink))
    return lifecycle.finish(tx, visit, Outcome.CAPTURED)


def record_try(
    tx: Transaction,
    visit: Visit,
    signer: Signer,
    ink: bytes,
    match: BestMatch,
    verifier: "Verifier",
) -> Visit:
    decision, signature = match.decision, match.signature
    attempt = Try(
        entry="",
        verdict=decision.verdict,
        score=float(decision.score),
        reason=decision.reason,
        experts={name: float(score) for name, score in decision.experts.items()},
        model=verifier.version,
        preset=verifier.preset,
        signature=signature.label,
        references=signature.references,
    )
    facts = {"visit": visit.id, "signer": signer.id, "running_ms": tx.now.running_ms}
    facts |= {name: value for name, value in vars(attempt).items() if name != "entry"}
    accepted = decision.verdict is Verdict.ACCEPT
    kind = Kind.TRY_ACCEPTED if accepted else Kind.TRY_FAILED
    signer, entry = history.record(tx, signer, kind, facts, ink)
    if accepted and decision.confident and may_learn(tx, signer):
        learn(tx, signer, signature.enrolment, visit, ink, by=None)

    status = _status_after(visit, attempt)
    # Staff decide on the signature that was referred, not on a worse one that came after it.
    if status is not Status.REFERRED or decision.verdict is not Verdict.REJECT:
        visit = replace(visit, ink_entry=entry.id, ink_sha256=sha256_hex(ink))
    wait_s = signer.lockout.wait_s(tx.now)
    visit = replace(
        visit,
        status=status,
        tries=(*visit.tries, replace(attempt, entry=entry.id)),
        tries_left=visit.tries_left - 1 if wait_s == 0 else 0,
        wait_s=wait_s,
    )
    if accepted:
        return lifecycle.finish(tx, visit, Outcome.ACCEPT)
    if not visit.tries_left and status is not Status.REFERRED:
        visit = replace(visit, hold=Outcome.REJECT)
    return lifecycle.settle(tx, visit)


def _status_after(visit: Visit, attempt: Try) -> Status:
    if visit.request.unattended or attempt.reason is Reason.REPLAY:
        return Status.ACTIVE
    was_referred = visit.status is Status.REFERRED
    return Status.REFERRED if was_referred or attempt.verdict is Verdict.REFER else Status.ACTIVE


def may_learn(tx: Transaction, signer: Signer) -> bool:
    return signer.learned_at is None or tx.now.proven_ms_since(signer.learned_at) >= DAY_MS


def learn(
    tx: Transaction, signer: Signer, enrolment: str, visit: Visit, ink: bytes, by: str | None
) -> None:
    """The event has its own copy of the ink, so the reference outlives the visit's retention."""
    facts = {"enrolment": enrolment, "visit": visit.id, "by": by, "at": asdict(tx.now)}
    history.record(tx, signer, Kind.LEARNED, facts, ink)
