"""When an approval is an override, which takes a supervisor and a real reason.

A teller may approve a close call, or someone who gave no signature, up to the owner's limit. The
terminal knows no exchange rates and reads no text, so whatever it cannot put a value on counts as
above the limit.
"""

from collections.abc import Sequence
from decimal import Decimal

from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff
from kiosk.service.errors import ReasonTooShortError
from kiosk.service.signers.signer import Signer
from kiosk.service.visits.visit import Request, Visit
from kiosk.settings import TellerSettings
from kiosk.store.clock import HOUR_MS
from kiosk.store.log.facts import TryAcceptedFacts, TryFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.transaction import Transaction
from models.verification.decision import Verdict

# In bytes, since two Chinese characters say as much as five letters.
_MIN_DIFFERENT_BYTES = 5


def overrides_in(
    tx: Transaction, visit: Visit, signers: Sequence[Signer], limits: TellerSettings
) -> tuple[SupervisorCause, ...]:
    """Why approving the visit now would take a supervisor. `signers` are whose it may be."""
    is_rejected = any(one.verdict is Verdict.REJECT for one in visit.tries)
    found = {
        SupervisorCause.OVERTURN: visit.outcome is not None,
        SupervisorCause.REJECTED: is_rejected or any(_was_just_rejected(tx, s) for s in signers),
        SupervisorCause.SUSPENDED: any(one.suspended for one in signers),
        SupervisorCause.LOCKED: any(one.lockout.needs_staff for one in signers),
    }
    causes = (_by_value(visit.request, limits), *(cause for cause in found if found[cause]))
    return tuple(filter(None, causes))


def _by_value(request: Request, limits: TellerSettings) -> SupervisorCause | None:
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
    return SupervisorCause.AMOUNT if amount > limit else None


def _was_just_rejected(tx: Transaction, signer: Signer) -> bool:
    """Whether a try was rejected in the last hour, with no accept since.

    It reads the log and not their failures, or unlocking and starting again would hide it.
    """
    kinds = EventKind.TRY_ACCEPTED, EventKind.TRY_FAILED
    recent = tx.log.ids_with_payload(signer.subject, kinds, tx.log.position_older_than(HOUR_MS))
    events = sorted(filter(None, map(tx.log.get, recent)), key=lambda one: -one.entry.clock)
    for facts in (tx.log.facts(event, TryFacts) for event in events):
        if isinstance(facts, TryAcceptedFacts) and not facts.remote:
            return False
        if facts and facts.verdict == Verdict.REJECT:
            return True
    return False


def require_real_reason(reason: str, overrides: Sequence[SupervisorCause], by: Staff) -> None:
    """Refuses a reason such as "x". The owner's scripts are asked only above the limit."""
    is_asked = bool(overrides) if by.operator else SupervisorCause.AMOUNT in overrides
    different = "".join({char for char in reason.casefold() if char.isalnum()})
    if is_asked and len(different.encode()) < _MIN_DIFFERENT_BYTES:
        raise ReasonTooShortError(
            f"{overrides[0].act} needs a real reason: say in a few words how you know who this is"
        )
