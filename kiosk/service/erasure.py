"""Erases subjects, with an entry that says who and why."""

from collections.abc import Sequence

from kiosk.service.events import Kind
from kiosk.store.transaction import Transaction


def erase_subjects(tx: Transaction, subjects: Sequence[str], by: str, cause: str) -> None:
    """The entry outlives them, so `cause` must hold nothing about a signer."""
    kinds = {subject: tx.subjects.kind_of(subject) for subject in subjects}
    tx.note(Kind.ERASURE_ORDERED, {"subjects": kinds, "by": by, "cause": cause})
    for subject in subjects:
        tx.erase(subject)
