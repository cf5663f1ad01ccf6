"""When a visit's signature becomes one more of the signer's references.

    an accept that is confident          by itself
    a close call that staff approve      unless they decline, or a colleague had refused it
    any other refer that they approve    if they ask
    a reject that they approve           only if they ask for just that
    remote ink                           never by itself or by default, but if they ask
    a replay, or a suspended signer's    never
    an unclear scan                      never

For staff that takes a supervisor, so a teller alone approves a close call and nothing is learned.

One forgery cannot take a template over: at most one signature is learned in a day, the enrolment's
are never dropped, and the experts set aside the learned reference that is nearest to a probe.
"""

from msgspec.structs import replace

from kiosk.service import history
from kiosk.service.signers.signer import Signer
from kiosk.service.signers.standing import is_barred
from kiosk.service.visits.visit import NotLearned, Visit
from kiosk.store.clock import DAY_MS
from kiosk.store.log.facts import LearnedFacts
from kiosk.store.transaction import Transaction
from models.verification.decision import Reason, Verdict


def learned_within_a_day(tx: Transaction, signer: Signer) -> bool:
    return signer.learned_at is not None and tx.now.proven_ms_since(signer.learned_at) < DAY_MS


def is_learned_by_default(visit: Visit) -> bool:
    """Whether approving the visit learns its signature if staff do not say."""
    attempt = visit.deciding_try
    is_close_call = attempt is not None and attempt.reason is Reason.CLOSE_CALL
    return is_close_call and not (visit.decided_by or visit.is_remote)


def why_not_learn(tx: Transaction, visit: Visit, signer: Signer | None) -> NotLearned | None:
    """What would stop the visit's signature from becoming a reference now.

    REJECTED is given only if nothing else would, since staff can overrule it.
    """
    attempt = visit.deciding_try
    if signer is None or attempt is None or not tx.log.payload(attempt.entry):
        return NotLearned.NO_SIGNATURE
    if attempt.reason.is_unclear:
        return NotLearned.NO_SIGNATURE
    if is_barred(tx, signer):
        return NotLearned.SUSPENDED
    if attempt.reason is Reason.REPLAY:
        return NotLearned.REPLAY
    if all(one.enrolment != attempt.references[0] for one in signer.valid_signatures(tx.now)):
        return NotLearned.SIGNATURE_GONE
    if learned_within_a_day(tx, signer):
        return NotLearned.ONE_A_DAY
    # Staff can tell who stands there, but not that this is how they sign. With a second like it,
    # it would let in whoever writes so.
    return NotLearned.REJECTED if attempt.verdict is Verdict.REJECT else None


def learn_approved(
    tx: Transaction, visit: Visit, signer: Signer | None, *, even_if_rejected: bool
) -> Visit:
    """Learns the signature of a visit that staff approve. The visit says so, or why not."""
    why_not, attempt = why_not_learn(tx, visit, signer), visit.deciding_try
    if why_not is NotLearned.REJECTED and even_if_rejected:
        why_not = None
    if not why_not and signer and attempt and (payload := tx.log.payload(attempt.entry)):
        learn(tx, signer, attempt.references[0], visit, payload.ink_bytes, visit.decided_by)
    return replace(visit, learned=not why_not, not_learned=why_not)


def learn(
    tx: Transaction, signer: Signer, enrolment: str, visit: Visit, ink: bytes, by: str | None
) -> None:
    """Makes a visit's signature one of the signer's references.

    The event has its own copy of the ink, so the reference outlives the visit's retention.
    """
    facts = LearnedFacts(enrolment, visit.id, by, tx.now, supervisor=visit.supervisor)
    history.record(tx, signer, facts, ink)
