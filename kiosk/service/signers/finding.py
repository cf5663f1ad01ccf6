"""Finds the signer who holds an id."""

from kiosk.service import history, text
from kiosk.service.errors import SignerChangedError, SuspendedError, UnknownSignerError
from kiosk.service.signers.signer import Signer
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction


def holders_of(tx: Transaction, signer_id: str) -> list[str]:
    """The subjects enrolled under an id. Only a fleet's conflict has more than one."""
    return tx.subjects.named(SubjectKind.SIGNER, text.identifier("signer's id", signer_id))


def find_signer(tx: Transaction, signer_id: str) -> Signer | None:
    found = holders_of(tx, signer_id)
    return history.current(tx, Signer, found[0]) if found else None


def near_misses(tx: Transaction, signer_id: str) -> list[Signer]:
    """The signers whose id is not that one, but is only a slip away from it."""
    signer_id = text.identifier("signer's id", signer_id)
    near = tx.subjects.named_loosely(SubjectKind.SIGNER, signer_id)
    holders = holders_of(tx, signer_id)
    return [history.current(tx, Signer, subject) for subject in near if subject not in holders]


def is_contested(tx: Transaction, signer: Signer) -> bool:
    """Whether two terminals of a fleet enrolled this id before either heard of the other."""
    return len(tx.subjects.named(SubjectKind.SIGNER, signer.id)) > 1


def require_uncontested(tx: Transaction, signer_id: str, subject: str | None = None) -> Signer:
    if is_contested(tx, signer := require_signer(tx, signer_id, subject)):
        raise SuspendedError(
            f"{signer.id!r} was enrolled at two terminals: `sigkiosk fleet conflicts` shows both"
        )
    return signer


def require_signer(tx: Transaction, signer_id: str, subject: str | None = None) -> Signer:
    """Whoever holds that id. With `subject`, it must still be that very person."""
    if not (holders := holders_of(tx, signer_id)):
        hint = "".join(f", but {one.id!r} is" for one in near_misses(tx, signer_id)[:1])
        raise UnknownSignerError(f"unknown signer: nobody is enrolled as {signer_id!r}{hint}")
    if subject is not None and subject not in holders:
        raise SignerChangedError(f"{signer_id!r} is now someone else's id: look them up again")
    return history.current(tx, Signer, subject or holders[0])
