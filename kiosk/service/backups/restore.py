"""Brings a terminal back from a backup, and repeats the withdrawals that came after it.

The lists of withdrawals are not signed, so they can only take access away, and never give it. They
name no signature and no PIN, so where one was changed, the signer or operator waits for staff.
"""

import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from kiosk.errors import RefusedError
from kiosk.host import on_same_disk
from kiosk.service import history
from kiosk.service.access.operators import void_pin
from kiosk.service.access.staff import Staff
from kiosk.service.backups import folders, withdrawals
from kiosk.service.backups.backup import drop_recovery_key
from kiosk.service.erasure import remember_erased
from kiosk.service.signers.signer import Signer
from kiosk.service.visits import lifecycle
from kiosk.service.visits.visit import Outcome
from kiosk.settings import SETTINGS_FILE
from kiosk.store import archive, database, files
from kiosk.store.clock import Clock, system_clock
from kiosk.store.errors import StoreBusyError, explaining_failures
from kiosk.store.keys.master_key import KeyFile
from kiosk.store.log.facts import RecoveryKeyReplacedFacts, RestoredFacts, SuspendedFacts
from kiosk.store.log.kinds import EventKind, Trait, kinds_with
from kiosk.store.log.withdrawal_list import (
    Withdrawal,
    complete_withdrawals,
    read_withdrawals,
    withdrawals_in,
)
from kiosk.store.maintenance import start_new_chain
from kiosk.store.store import Store
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction
from models.formats.atomic import move_into_place, write_atomically


@dataclass
class RepeatedWithdrawals:
    """What was done again, and what staff must now put right."""

    erasures_applied: int = 0
    suspensions_applied: int = 0
    signatures_changed: list[str] = field(default_factory=list)
    pins_changed: list[str] = field(default_factory=list)
    recovery_key_changed: bool = False


def repeat_withdrawals(
    tx: Transaction, heard: set[Withdrawal], logged: set[Withdrawal], by: Staff
) -> RepeatedWithdrawals:
    """`heard` are from the lists, and `logged` are those that the backup holds."""
    done = RepeatedWithdrawals(erasures_applied=_erase_again(tx, heard, logged))
    # A fleet's terminal gets the very signatures and PINs from its hub.
    is_alone = not tx.peers.all
    for subject, kinds in _later_kinds(heard, logged).items():
        match tx.subjects.kind_of(subject):
            case SubjectKind.SIGNER:
                signer = history.current(tx, Signer, subject)
                standing = [
                    kind for kind in kinds if kind in (EventKind.SUSPENDED, EventKind.RESUMED)
                ]
                has_changed = any(kind in kinds for kind in kinds_with(Trait.ENDS_SIGNATURE))
                if has_changed and not is_alone:
                    tx.peers.await_history()
                if has_changed and is_alone:
                    _suspend(tx, signer, by, "their signatures were changed after the backup")
                    done.signatures_changed.append(signer.id)
                elif standing[-1:] == [EventKind.SUSPENDED] and not signer.suspended:
                    _suspend(tx, signer, by, "suspended after the backup")
                    done.suspensions_applied += 1
            case SubjectKind.OPERATOR if is_alone and EventKind.PIN_RESET in kinds:
                done.pins_changed.append(void_pin(tx, subject, by))
            case SubjectKind.TERMINAL if EventKind.RECOVERY_KEY_REPLACED in kinds:
                drop_recovery_key(tx)
                tx.note(RecoveryKeyReplacedFacts(by=by.name))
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
    return {notice.subject for notice in notices if notice.kind == EventKind.TOMBSTONE}


def _later_kinds(heard: set[Withdrawal], logged: set[Withdrawal]) -> dict[str, list[str]]:
    """For each subject, in order, the notices after the last that the backup holds about them."""
    last_logged = {notice.subject: notice.clock for notice in sorted(logged)}
    later = defaultdict(list)
    for notice in sorted(heard):
        if notice.clock > last_logged.get(notice.subject, 0):
            later[notice.subject].append(notice.kind)
    return later


def _suspend(tx: Transaction, signer: Signer, by: Staff, reason: str) -> None:
    facts = SuspendedFacts(signer=signer.id, by=by.name, reason=reason)
    history.record(tx, signer, facts)


_WAL = f"{files.DATABASE}-wal"


@dataclass(frozen=True)
class Restored:
    """What a restore did.

    `lists` are where it learnt of later acts. `set_aside` holds the store that was replaced,
    encrypted like a backup, and `other_settings` the backup's settings if they are not in force.
    """

    terminal: str
    old_terminal: str
    old_sequence: int
    old_utc: str
    repeated: RepeatedWithdrawals
    lists: list[Path]
    set_aside: Path | None
    other_settings: Path | None


def require_no_store(data: Path) -> None:
    if (data / files.DATABASE).exists():
        raise RefusedError(f"{data} holds a store; --replace sets it aside")


def restore(
    backup: Path,
    recovery_key: str,
    data: Path,
    by: Staff,
    *,
    replace: bool = False,
    erasure_lists: Sequence[Path] = (),
    clock: Clock = system_clock,
) -> Restored:
    """Nothing in `data` changes until the restored store is whole."""
    recovery_key = archive.recovery_key_in(recovery_key)
    if not replace:
        require_no_store(data)
    lists = [*erasure_lists, *backup.parent.glob(f"*{files.ERASURES}"), *data.glob(files.ERASURES)]
    heard = {notice for path in lists for notice in read_withdrawals(path)}
    staging = data / files.SCRATCH / "restore"
    with explaining_failures(data):
        heard |= _notices_of_stopped_store(data)
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(mode=0o700, parents=True)
        try:
            place = folders.BackupFolder(backup.absolute(), not on_same_disk(backup, data))
            manifest = archive.read_archive(backup, recovery_key, staging / files.DATABASE)
            for name, content in manifest.files.items():
                write_atomically(staging / name, content, private=True)
            with closing(Store(staging / files.DATABASE, KeyFile.of(data), clock)) as store:
                store.masters = list(manifest.master_keys)
                store.upgrade()
                store.check_pages()
                old_terminal, old_head = start_new_chain(store, max(heard)[0] if heard else 0)
                with store.writing() as tx:
                    old = old_head.as_earlier(old_terminal)
                    tx.note(RestoredFacts(earlier=old, by=by.name))
                    last = tx.log.get(f"{old_terminal}:{old_head.sequence}")
                    repeated = repeat_withdrawals(tx, heard, set(tx.log.withdrawals()), by)
                    folders.remember(tx, place)
                    withdrawals.clear_marks(tx)
                    # They may have ended since, and must not be approved a second time.
                    lifecycle.end_all_unfinished(tx, Outcome.FAILED)
                    notices = tx.log.withdrawals()
                set_aside = _set_aside(data, recovery_key, tx.identity.terminal)
                with store.writing() as tx:
                    key = store.key_file.key_for_new_store(tx.identity.terminal, is_restored=True)
                    tx.keyring.rewrap(key)
            other_settings = _keep_other_settings(data, manifest)
            _install(staging, data, manifest, tx.identity.public_pem())
            complete_withdrawals(data / files.ERASURES, notices)
        finally:
            shutil.rmtree(data / files.SCRATCH, ignore_errors=True)
    old_utc = last.entry.utc if last else ""
    return Restored(
        tx.identity.terminal,
        old_terminal,
        old_head.sequence,
        old_utc,
        repeated,
        lists,
        set_aside,
        other_settings,
    )


def _notices_of_stopped_store(data: Path) -> set[Withdrawal]:
    """As many as can still be read."""
    notices: set[Withdrawal] = set()
    if not (path := data / files.DATABASE).exists() or not path.stat().st_size:
        return notices
    with suppress(sqlite3.DatabaseError), closing(database.connect(path)) as db:
        if not database.take_sole_use(db):
            raise StoreBusyError(f"the store in {data} is in use: stop the kiosk first")
        notices.update(withdrawals_in(db))
    return notices


def _set_aside(data: Path, recovery_key: str, terminal: str) -> Path | None:
    """Encrypted to the recovery key, so nothing is lost and the board cannot read it."""
    if not (data / files.DATABASE).exists():
        return None
    _notices_of_stopped_store(data)  # The kiosk may have been started meanwhile.
    manifest = archive.Manifest(
        KeyFile.of(data).salvage(), {path.name: path.read_bytes() for path in data.glob(_WAL)}
    )
    path = data / f"replaced-by-{terminal[:8]}.age"
    archive.write_archive(path, archive.recipient_of(recovery_key), manifest, data / files.DATABASE)
    return path


def _keep_other_settings(data: Path, manifest: archive.Manifest) -> Path | None:
    """The board's own file stays in force, but the backup's may hold a preset or a limit."""
    theirs, own = manifest.files.get(SETTINGS_FILE), data / SETTINGS_FILE
    if theirs is None or not own.exists() or own.read_bytes() == theirs:
        return None
    write_atomically(path := data / f"backed-up-{SETTINGS_FILE}", theirs, private=True)
    return path


def _install(staging: Path, data: Path, manifest: archive.Manifest, public_pem: bytes) -> None:
    for name in manifest.files.keys() - {_WAL}:
        if not (data / name).exists():
            move_into_place(staging / name, data / name)
    # In this order, a power cut leaves a store that is whole or says that it is gone.
    write_atomically(data / files.PUBLIC_KEY, public_pem, private=True)
    for name in (files.DATABASE, _WAL, f"{files.DATABASE}-shm"):
        (data / name).unlink(missing_ok=True)
    move_into_place(staging / files.DATABASE, data / files.DATABASE)
