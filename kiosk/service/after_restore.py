"""Repeats, in a restored store, the withdrawals that came after its backup.

The lists of them are not signed, so they never give access, nor lift a legal hold. They name
no signature, PIN or failed try, so after a change or a lock the signer or operator waits for staff.
A fleet's terminal first looks for the event at the hub, and does this only if it never got there.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from kiosk.service import backup_folders, history, legal_holds, withdrawals
from kiosk.service.access.operators import record_role, void_pin
from kiosk.service.access.roles import Role
from kiosk.service.access.staff import Staff
from kiosk.service.erasure import remember_erased
from kiosk.service.signer_admin import biometrics
from kiosk.service.signer_admin.deletions import carry_out_deletions, put_off_erasure
from kiosk.service.signer_admin.hold_calls import place_hold
from kiosk.service.signers.signer import Signer
from kiosk.service.visits.shared_records import clear_groups, note_groups_of
from kiosk.store.log.facts import CannotSignFacts, RecoveryKeyReplacedFacts, SuspendedFacts
from kiosk.store.log.kinds import EventKind, Trait, kinds_with
from kiosk.store.log.withdrawal_list import Withdrawal
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction

_STANDING = (EventKind.SUSPENDED, EventKind.RESUMED)
_ABILITY = (EventKind.CANNOT_SIGN, EventKind.CAN_SIGN)
_OF_SIGNATURES = kinds_with(Trait.ENDS_SIGNATURE)
_CHANGES = (
    *_OF_SIGNATURES,
    EventKind.PIN_RESET,
    EventKind.ROLE_CHANGED,
    EventKind.LOCKED,
    EventKind.BIOMETRICS_WITHDRAWN,
)


@dataclass
class RepeatedWithdrawals:
    """What was done again, and what staff must now put right."""

    erasures_applied: int = 0
    suspensions_applied: int = 0
    signatures_changed: list[str] = field(default_factory=list)
    signers_locked: list[str] = field(default_factory=list)
    pins_changed: list[str] = field(default_factory=list)
    roles_changed: list[str] = field(default_factory=list)
    biometrics_withdrawn: list[str] = field(default_factory=list)
    legal_holds_placed: list[str] = field(default_factory=list)
    marked_cannot_sign: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    recovery_key_changed: bool = False


def repeat_withdrawals(
    tx: Transaction, heard: set[Withdrawal], logged: set[Withdrawal], by: Staff
) -> RepeatedWithdrawals:
    """Does again what the lists tell of (`heard`) and the backup does not hold (`logged`)."""
    done = RepeatedWithdrawals(erasures_applied=_erase_again(tx, heard, logged))
    done.legal_holds_placed = _hold_again(tx, heard, logged, by)
    changes = []
    for subject, later in _after_the_backup(heard, logged).items():
        kinds = [one.kind for one in later]
        changes += [one for one in later if one.kind in _CHANGES]
        match tx.subjects.kind_of(subject):
            case SubjectKind.SIGNER:
                _repeat_standing(tx, history.current(tx, Signer, subject), kinds, by, done)
            case SubjectKind.TERMINAL if EventKind.RECOVERY_KEY_REPLACED in kinds:
                tx.local.remove(backup_folders.RECOVERY_RECIPIENT)
                tx.note(RecoveryKeyReplacedFacts(by=by.name))
                done.recovery_key_changed = True
    changes = [one for one in changes if tx.subjects.kind_of(one.subject)]
    if not tx.peers.all:
        _withdraw_access(tx, changes, by, done)
    elif changes:
        withdrawals.set_awaited(tx, [*withdrawals.awaited(tx), *changes])
        if any(_is_of_signer(tx, one) for one in changes):
            tx.peers.await_history()
    return done


def _repeat_standing(
    tx: Transaction, signer: Signer, kinds: list[str], by: Staff, done: RepeatedWithdrawals
) -> None:
    """Marks or suspends a signer again. `kinds` are those of their later notices, in order."""

    def last_among(wanted: tuple[EventKind, ...]) -> str | None:
        return next((kind for kind in reversed(kinds) if kind in wanted), None)

    if last_among(_ABILITY) == EventKind.CANNOT_SIGN and not signer.cannot_sign:
        marked = CannotSignFacts(signer.id, by.name, "marked after the backup")
        signer, _ = history.record(tx, signer, marked)
        done.marked_cannot_sign.append(signer.id)
    if EventKind.RENAMED in kinds and not tx.peers.all:
        done.renamed.append(signer.id)
    is_suspended_for_change = not tx.peers.all and last_among(_OF_SIGNATURES)
    was_suspended = last_among(_STANDING) == EventKind.SUSPENDED
    if was_suspended and not (signer.suspended or is_suspended_for_change):
        _suspend(tx, signer, by, "suspended after the backup")
        done.suspensions_applied += 1


def repeat_what_the_hub_lacks(tx: Transaction) -> None:
    """Once the whole hub has been read, acts on the awaited changes that never reached it."""
    logged = set(tx.log.withdrawals())
    lost = [
        one
        for one in withdrawals.awaited(tx)
        if one not in logged
        and (_is_of_signer(tx, one) or withdrawals.is_pin_outdated(tx, one.subject))
    ]
    _withdraw_access(tx, lost, Staff("the restore"), RepeatedWithdrawals())
    withdrawals.set_awaited(tx, [])


def _is_of_signer(tx: Transaction, change: Withdrawal) -> bool:
    return tx.subjects.kind_of(change.subject) in (SubjectKind.SIGNER, SubjectKind.SET_ASIDE)


def _withdraw_access(
    tx: Transaction, changes: list[Withdrawal], by: Staff, done: RepeatedWithdrawals
) -> None:
    """Suspends those signers, takes those operators' PINs or powers, and names them in `done`."""
    changed = {one.subject for one in changes if one.kind != EventKind.LOCKED}
    withdrawn = {one.subject for one in changes if one.kind == EventKind.BIOMETRICS_WITHDRAWN}
    for subject in dict.fromkeys(one.subject for one in changes):
        match tx.subjects.kind_of(subject):
            case SubjectKind.SIGNER | SubjectKind.SET_ASIDE if subject in withdrawn:
                biometrics.record_withdrawal(tx, signer := history.current(tx, Signer, subject), by)
                carry_out_deletions(tx)
                done.biometrics_withdrawn.append(signer.id)
            case SubjectKind.SIGNER if subject in changed:
                signer = history.current(tx, Signer, subject)
                _suspend(tx, signer, by, "their signatures were changed after the backup")
                done.signatures_changed.append(signer.id)
            case SubjectKind.SIGNER:
                signer = history.current(tx, Signer, subject)
                if not signer.suspended:  # Staff see only the last reason.
                    _suspend(tx, signer, by, "too many failed tries locked them after the backup")
                done.signers_locked.append(signer.id)
            case SubjectKind.OPERATOR:
                kinds = {one.kind for one in changes if one.subject == subject}
                if kinds != {EventKind.ROLE_CHANGED}:
                    done.pins_changed.append(void_pin(tx, subject, by))
                if EventKind.ROLE_CHANGED in kinds:
                    done.roles_changed.append(record_role(tx, subject, Role.AUDITOR, by))


def _erase_again(tx: Transaction, heard: set[Withdrawal], logged: set[Withdrawal]) -> int:
    """Counts the erasures that found someone."""
    own = tx.subjects.all(SubjectKind.TERMINAL)
    unapplied = sorted(_erased(heard).difference(_erased(logged), own))
    applied = sum(tx.subjects.kind_of(subject) is not None for subject in unapplied)
    on_hold = _notices_of_holds(heard | logged)
    for subject in unapplied:
        # It crossed with a hold that nobody has lifted since.
        if on_hold[subject][-1:] == [EventKind.LEGAL_HOLD_PLACED] and tx.subjects.kind_of(subject):
            put_off_erasure(tx, subject)
            tx.log.append_packed(EventKind.TOMBSTONE, subject, None)
            continue
        remember_erased(tx, subject)
        note_groups_of(tx, subject)
        tx.erase(subject)
    if not tx.peers.all:
        clear_groups(tx)
    return applied


def _hold_again(
    tx: Transaction, heard: set[Withdrawal], logged: set[Withdrawal], by: Staff
) -> list[str]:
    """Gives the new holds' ids. A list names no visit, so each is on a whole subject."""
    all_notices, placed = _notices_of_holds(heard | logged), []
    for subject, later in list(_notices_of_holds(heard - logged).items()):
        kinds, new = all_notices[subject], EventKind.LEGAL_HOLD_PLACED
        may_stand = kinds[-1] == new or 2 * kinds.count(new) > len(kinds)
        if new in later and may_stand and tx.subjects.kind_of(subject):
            signers = {subject: history.current(tx, Signer, subject).id or None}
            placed.append(place_hold(tx, signers, (), by, "a hold was placed after the backup").id)
    return placed


def _notices_of_holds(notices: set[Withdrawal]) -> defaultdict[str, list[str]]:
    """For each subject, the kinds of those that placed or lifted a legal hold, in order."""
    kinds = defaultdict(list)
    for notice in sorted(one for one in notices if one.kind in legal_holds.KINDS):
        kinds[notice.subject].append(notice.kind)
    return kinds


def _erased(notices: set[Withdrawal]) -> set[str]:
    return {notice.subject for notice in notices if notice.kind == EventKind.TOMBSTONE}


def _after_the_backup(
    heard: set[Withdrawal], logged: set[Withdrawal]
) -> dict[str, list[Withdrawal]]:
    """For each subject, in order, those after the last that the backup holds about them."""
    last_logged = {notice.subject: notice.clock for notice in sorted(logged)}
    later = defaultdict(list)
    for notice in sorted(heard):
        if notice.clock > last_logged.get(notice.subject, 0):
            later[notice.subject].append(notice)
    return later


def _suspend(tx: Transaction, signer: Signer, by: Staff, reason: str) -> None:
    facts = SuspendedFacts(signer=signer.id, by=by.name, reason=reason)
    history.record(tx, signer, facts)
