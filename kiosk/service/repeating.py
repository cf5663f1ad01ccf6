"""Repeats, in a restored store, the withdrawals that came after its backup.

The lists of them are not signed, so they can only take access away, and never give it. They name
no signature and no PIN, so where one was changed, the signer or operator waits for staff.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from kiosk.service import history
from kiosk.service.backup import drop_recovery_key
from kiosk.service.erasure import remember_erased
from kiosk.service.events import Kind
from kiosk.service.operators import void_pin
from kiosk.service.signer import Signer
from kiosk.service.staff import Staff
from kiosk.store.log.entry import TOMBSTONE
from kiosk.store.log.withdrawal_list import Withdrawal
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction

_SIGNATURE_CHANGES = {Kind.SIGNATURE_REMOVED, Kind.SIGNATURES_REPLACED}


@dataclass
class Repeated:
    """What was done again, and what staff must now put right."""

    erasures_applied: int = 0
    suspensions_applied: int = 0
    signatures_changed: list[str] = field(default_factory=list)
    pins_changed: list[str] = field(default_factory=list)
    recovery_key_changed: bool = False


def repeat_withdrawals(
    tx: Transaction, heard: set[Withdrawal], logged: set[Withdrawal], by: Staff
) -> Repeated:
    """`heard` are from the lists, and `logged` are those that the backup holds."""
    done = Repeated(erasures_applied=_erase_again(tx, heard, logged))
    # A fleet's terminal gets the very signatures and PINs from its hub.
    is_alone = not tx.peers.all
    for subject, kinds in _later_kinds(heard, logged).items():
        match tx.subjects.kind_of(subject):
            case SubjectKind.SIGNER:
                signer = history.current(tx, Signer, subject)
                standing = [kind for kind in kinds if kind in (Kind.SUSPENDED, Kind.RESUMED)]
                has_changed = bool(_SIGNATURE_CHANGES.intersection(kinds))
                if has_changed and not is_alone:
                    tx.peers.await_history()
                if has_changed and is_alone:
                    _suspend(tx, signer, by, "their signatures were changed after the backup")
                    done.signatures_changed.append(signer.id)
                elif standing[-1:] == [Kind.SUSPENDED] and not signer.suspended:
                    _suspend(tx, signer, by, "suspended after the backup")
                    done.suspensions_applied += 1
            case SubjectKind.OPERATOR if is_alone and Kind.PIN_RESET in kinds:
                done.pins_changed.append(void_pin(tx, subject, by))
            case SubjectKind.TERMINAL if Kind.RECOVERY_KEY_REPLACED in kinds:
                drop_recovery_key(tx)
                tx.note(Kind.RECOVERY_KEY_REPLACED, {"by": by.name})
                done.recovery_key_changed = True
    return done


def _erase_again(tx: Transaction, heard: set[Withdrawal], logged: set[Withdrawal]) -> int:
    """Counts the erasures that found someone."""
    own = tx.subjects.all(SubjectKind.TERMINAL)
    unapplied = sorted(_erased(heard).difference(_erased(logged), own))
    applied = sum(tx.subjects.kind_of(subject) is not None for subject in unapplied)
    for subject in unapplied:
        remember_erased(tx, subject)
        tx.erase(subject)
    return applied


def _erased(notices: set[Withdrawal]) -> set[str]:
    return {notice.subject for notice in notices if notice.kind == TOMBSTONE}


def _later_kinds(heard: set[Withdrawal], logged: set[Withdrawal]) -> dict[str, list[str]]:
    """For each subject, in order, the notices after the last that the backup holds about them."""
    last_logged = {notice.subject: notice.clock for notice in sorted(logged)}
    later = defaultdict(list)
    for notice in sorted(heard):
        if notice.clock > last_logged.get(notice.subject, 0):
            later[notice.subject].append(notice.kind)
    return later


def _suspend(tx: Transaction, signer: Signer, by: Staff, reason: str) -> None:
    facts = {"signer": signer.id, "by": by.name, "reason": reason}
    history.record(tx, signer, Kind.SUSPENDED, facts)
