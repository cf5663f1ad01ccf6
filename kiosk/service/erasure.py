"""Finding all that is held about a person, and erasing it with an entry that says who and why."""

from collections.abc import Sequence

from kiosk.service import text, visit_steps
from kiosk.service.errors import BadValueError
from kiosk.service.events import Kind
from kiosk.service.signer import require_signer
from kiosk.store.subjects import SubjectKind
from kiosk.store.transaction import Transaction


def subjects_named(tx: Transaction, signer_id: str) -> list[str]:
    """The signer, and the visits in which that id was given while it was not enrolled."""
    signer_id = text.identifier("signer's id", signer_id)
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


def erase_subjects(tx: Transaction, subjects: Sequence[str], by: str, cause: str) -> None:
    """The entry outlives them, so `cause` must hold nothing about a signer."""
    kinds = {subject: tx.subjects.kind_of(subject) for subject in subjects}
    tx.note(Kind.ERASURE_ORDERED, {"subjects": kinds, "by": by, "cause": cause})
    for subject in subjects:
        tx.erase(subject)
