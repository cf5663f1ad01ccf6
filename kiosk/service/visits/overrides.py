"""When an approval is an override, which takes a supervisor and a real reason.

A teller may approve a close call, or someone who gave no signature, up to the owner's limit. The
terminal knows no exchange rates and reads no text, so whatever it cannot put a value on counts as
above the limit. So does a document that staff asked for, or a text that a teller did: they can type
any amount beside it. Nor does the terminal know who may act for whom, so a teller's word for that
is not enough.
"""

from collections.abc import Sequence
from decimal import Decimal

from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff, is_tellers_word
from kiosk.service.errors import ReasonTooShortError
from kiosk.service.lockout import FAILURES_BEFORE_LOCK, counts_against_signer
from kiosk.service.signers.signer import Signer
from kiosk.service.visits.visit import Request, Visit
from kiosk.settings import TellerSettings
from kiosk.store.clock import HOUR_MS
from kiosk.store.log.facts import TryFacts, TryFailedFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.transaction import Transaction
from models.verification.decision import Verdict

# In bytes, since two Chinese characters say as much as five letters.
_MIN_DIFFERENT_BYTES = 5


def overrides_in(
    tx: Transaction, visit: Visit, signers: Sequence[Signer], limits: TellerSettings
) -> tuple[SupervisorCause, ...]:
    """Why approving the visit now would take a supervisor. `signers` are whose it may be."""
    lately = [one for signer in signers for one in _failed_lately(tx, signer)]
    verdicts = {*(one.verdict for one in visit.tries), *(one.verdict for one in lately)}
    is_tellers = is_tellers_word(tx, visit.request.operator)
    found = {
        SupervisorCause.ATTORNEY: is_tellers and bool(visit.on_behalf_of),
        SupervisorCause.OVERTURN: visit.outcome is not None,
        SupervisorCause.REJECTED: Verdict.REJECT in verdicts,
        SupervisorCause.SUSPENDED: any(one.suspended for one in signers),
        SupervisorCause.LOCKED: any(is_locked_for_tellers(tx, one) for one in signers),
    }
    by_value = _by_value(visit.request, limits, is_tellers=is_tellers)
    causes = (by_value, *(cause for cause in found if found[cause]))
    return tuple(filter(None, causes))


def _by_value(
    request: Request, limits: TellerSettings, *, is_tellers: bool
) -> SupervisorCause | None:
    try:
        amount = abs(Decimal(request.amount or 0))
    except ArithmeticError:  # 0.1.0 stored any text as an amount.
        return SupervisorCause.UNKNOWN_AMOUNT
    if not amount:
        may_have_value = bool(request.text or request.document_sha256)
        return SupervisorCause.UNKNOWN_AMOUNT if may_have_value and not limits.no_amount else None
    limit = limits.limits.get(request.currency) if limits.limits else limits.limit
    if limit is None or not amount.is_finite():
        return SupervisorCause.UNKNOWN_AMOUNT
    if amount > limit:
        return SupervisorCause.AMOUNT
    is_staffs_word = (request.operator and request.document_sha256) or (is_tellers and request.text)
    return SupervisorCause.UNKNOWN_AMOUNT if is_staffs_word and not limits.no_amount else None


def is_locked_for_tellers(tx: Transaction, signer: Signer) -> bool:
    """Whether they have a full lock, or would have but for staff who kept ending the run.

    Otherwise a teller could give a forger try after try, until one was accepted for any amount.
    """
    if not signer.lockout.failures:
        return False
    return signer.lockout.needs_staff or len(_failed_lately(tx, signer)) >= FAILURES_BEFORE_LOCK


def _failed_lately(tx: Transaction, signer: Signer) -> list[TryFacts]:
    """Their failed tries of the last hour, with no accept since.

    It reads the log and not their failures, or unlocking and starting again would hide them.
    """
    kinds = EventKind.TRY_ACCEPTED, EventKind.TRY_FAILED
    recent = tx.log.ids_with_payload(signer.subject, kinds, tx.log.position_older_than(HOUR_MS))
    events = sorted(filter(None, map(tx.log.get, recent)), key=lambda one: -one.entry.clock)
    failed: list[TryFacts] = []
    for facts in (tx.log.facts(event, TryFacts) for event in events):
        if isinstance(facts, TryFailedFacts):
            failed.append(facts)
        elif facts and not facts.remote:
            break
    return list(filter(counts_against_signer, failed))


def require_real_reason(reason: str, overrides: Sequence[SupervisorCause], by: Staff) -> None:
    """Refuses a reason such as "x". The owner's scripts are asked only above the limit."""
    is_asked = bool(overrides) if by.operator else SupervisorCause.AMOUNT in overrides
    different = "".join({char for char in reason.casefold() if char.isalnum()})
    if is_asked and len(different.encode()) < _MIN_DIFFERENT_BYTES:
        raise ReasonTooShortError(
            f"{overrides[0].act} needs a real reason: say in a few words how you know who this is"
        )
