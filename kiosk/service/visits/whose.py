"""Whose a visit is, and whether they may be judged now."""

from msgspec.structs import replace

from kiosk.service import history
from kiosk.service.signers.finding import holders_of
from kiosk.service.signers.signer import Signer
from kiosk.service.signers.standing import is_barred
from kiosk.service.visits.storage import save
from kiosk.service.visits.visit import Outcome, Visit, VisitKind
from kiosk.store.transaction import Transaction


def for_id(tx: Transaction, visit: Visit, signer_id: str) -> Visit:
    """Gives a visit to whoever holds that id. If two people do, nothing tells whose it is."""
    holders = holders_of(tx, signer_id)
    signer = history.current(tx, Signer, holders[0]) if len(holders) == 1 else None
    return for_signer(tx, replace(visit, contested=len(holders) > 1), signer_id, signer)


def with_present_holder(tx: Transaction, visit: Visit) -> Visit:
    """Moves a stranger's visit to whoever has come to hold the id that they gave, and saves it."""
    if visit.enrolled or visit.signer is None or visit.request.kind is VisitKind.ENROL:
        return visit
    holders = holders_of(tx, visit.signer)
    is_unchanged = len(holders) > 1 if visit.contested else not holders
    return visit if is_unchanged else save(tx, for_id(tx, visit, visit.signer))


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
    is_marked = signer is not None and bool(signer.cannot_sign)
    visit = replace(visit, cannot_sign=is_marked and visit.request.kind is not VisitKind.ENROL)
    if visit.request.kind is not VisitKind.VERIFY or visit.is_capture:
        return replace(visit, hold=None, wait_s=0)
    if signer is None:
        return replace(visit, hold=Outcome.SUSPENDED if visit.contested else Outcome.UNKNOWN_SIGNER)
    wait_s = visit.lockout_of(signer).wait_s(tx.now)
    if is_barred(tx, signer):
        return replace(visit, hold=Outcome.SUSPENDED, wait_s=wait_s)
    return replace(visit, hold=None if wait_s == 0 else Outcome.LOCKED, wait_s=wait_s)
