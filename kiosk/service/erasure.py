"""Erases subjects, with an entry that says who and why."""

from collections.abc import Sequence
from contextlib import suppress

from kiosk.store.errors import StoreDamagedError
from kiosk.store.log.facts import ErasureOrderedFacts
from kiosk.store.tables.names import folded
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction


def erase_subjects(tx: Transaction, subjects: Sequence[str], by: str, cause: str) -> None:
    """The entry outlives them, so `cause` must hold nothing about a signer."""
    kinds = {subject: tx.subjects.kind_of(subject) for subject in subjects}
    tx.note(ErasureOrderedFacts(subjects=kinds, by=by, cause=cause))
    for subject in subjects:
        remember_erased(tx, subject)
        tx.erase(subject)


def remember_erased(tx: Transaction, subject: str) -> None:
    """Keeps a keyed hash of a signer's id, and nothing with it, so that `import` passes it by."""
    if tx.subjects.kind_of(subject) == SubjectKind.SIGNER:
        with suppress(StoreDamagedError):  # Damage is no reason to keep them.
            tx.local.put(_mark_of(tx, tx.subjects.name_of(subject)), True)


def was_erased(tx: Transaction, signer_id: str) -> bool:
    return bool(tx.local.get(_mark_of(tx, signer_id), bool))


def _mark_of(tx: Transaction, signer_id: str) -> str:
    return f"erased {tx.identity.keyed_hash(f'erased {folded(signer_id)}')[:8].hex()}"
