"""Which records are one person's: those that an export hands over and an erasure removes."""

from kiosk.service import text, visit_steps
from kiosk.service.errors import BadValueError
from kiosk.service.signer import require_signer
from kiosk.store.subjects import SubjectKind
from kiosk.store.transaction import Transaction


def subjects_of(tx: Transaction, signer_id: str, subject: str | None = None) -> list[str]:
    """The signer, and the visits in which that id was given while it was not enrolled."""
    signer_id = text.identifier("signer's id", signer_id)
    if subject is not None:
        require_signer(tx, signer_id, subject)
    kinds = (SubjectKind.SIGNER, SubjectKind.SET_ASIDE, SubjectKind.STRANGER)
    subjects = [subject for kind in kinds for subject in tx.subjects.named(kind, signer_id)]
    return subjects or [require_signer(tx, signer_id).subject]


def stranger_of(tx: Transaction, receipt_id: str) -> str:
    if tx.peers.all and receipt_id.isascii() and not tx.visits.status(receipt_id):
        # Other terminals' visits are in no index here.
        for subject in tx.subjects.all(SubjectKind.STRANGER):
            payloads = filter(None, map(tx.log.open, list(tx.log.about(subject))))
            if any(payload.facts.get("visit") == receipt_id for payload in payloads):
                return subject
    visit = visit_steps.load(tx, receipt_id)
    if visit.enrolled:
        raise BadValueError(f"that visit is by {visit.signer!r}, who is enrolled: name them")
    return visit.subject
