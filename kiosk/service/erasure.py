"""Erases subjects, with an entry that says who and why."""

from collections.abc import Sequence
from contextlib import suppress

from kiosk.store.errors import StoreDamagedError
from kiosk.store.log.facts import ErasureOrderedFacts, NameKeptExactFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.tables.erased_ids import has_mark, keep_marks, mark_of
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction

# Subjects that have outlived a name that folds like theirs, and whose events do not yet say so.
_TO_KEEP_EXACT = "to keep exact"


def erase_subjects(
    tx: Transaction, subjects: Sequence[str], by: str, cause: str, supervisor: str | None = None
) -> None:
    """Erases them, and logs who ordered it. That entry stays, so `cause` must name no signer."""
    kinds = {subject: tx.subjects.kind_of(subject) for subject in subjects}
    tx.note(ErasureOrderedFacts(subjects=kinds, by=by, cause=cause, supervisor=supervisor))
    for subject in subjects:
        remember_erased(tx, subject)
        tx.erase(subject)
    log_exact_names(tx)


def remember_erased(tx: Transaction, subject: str) -> None:
    """Keeps what must outlast a subject that is about to be erased.

    That is a keyed hash of a signer's id, and nothing with it, so that `import` passes it by. It
    is also which others have a name that folds alike, for `log_exact_names`.
    """
    with suppress(StoreDamagedError):  # Damage is no reason to keep them.
        if tx.subjects.kind_of(subject) == SubjectKind.SIGNER:
            keep_marks(tx.local, [mark_of(tx.identity, tx.subjects.name_of(subject))])
        if alike := tx.subjects.folding_alike(subject):
            tx.local.put(_TO_KEEP_EXACT, [*exact_names_to_log(tx), *alike])


def exact_names_to_log(tx: Transaction) -> list[str]:
    return tx.local.get(_TO_KEEP_EXACT, list[str]) or []


def log_exact_names(tx: Transaction) -> None:
    """Logs that an erased person's id must never come to mean another whose id folds alike.

    A terminal that learns the history later never sees the erased id, so only an event can tell it.
    """
    for subject in exact_names_to_log(tx):
        kinds = [event.entry.kind for event in tx.log.about(subject)]
        if tx.subjects.kind_of(subject) and EventKind.NAME_KEPT_EXACT not in kinds:
            tx.log.append(subject, NameKeptExactFacts())
    tx.local.remove(_TO_KEEP_EXACT)


def was_erased(tx: Transaction, signer_id: str) -> bool:
    return has_mark(tx.local, mark_of(tx.identity, signer_id))
