"""Bringing a terminal back from a backup, on the same board or a blank one."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from kiosk.errors import RefusedError
from kiosk.service import visit_steps
from kiosk.service.events import Kind
from kiosk.service.staff import Staff
from kiosk.service.visit import Outcome, Status
from kiosk.store import archive, database, files
from kiosk.store.clock import Clock, system_clock
from kiosk.store.entry import TOMBSTONE
from kiosk.store.erasure_list import append_erasures, read_erasures
from kiosk.store.errors import StoreBusyError, WrongKeyError
from kiosk.store.master_key import KeyFile
from kiosk.store.store import Store
from kiosk.store.transaction import Transaction

_WAL = f"{files.DATABASE}-wal"


@dataclass(frozen=True)
class Restored:
    """`set_aside` holds the store that was replaced, encrypted like a backup."""

    terminal: str
    old_terminal: str
    old_sequence: int
    erasures_applied: int
    set_aside: Path | None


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
    if (data / files.DATABASE).exists() and not replace:
        raise RefusedError(f"{data} holds a store; --replace sets it aside")
    lists = [*erasure_lists, *backup.parent.glob(f"*{files.ERASURES}"), *data.glob(files.ERASURES)]
    erased = {subject for path in lists for subject in read_erasures(path)}
    staging = data / files.SCRATCH / "restore"
    with database.explaining_failures(data):
        erased |= _tombstones_of_stopped_store(data)
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(mode=0o700, parents=True)
        try:
            manifest = archive.read_archive(backup, recovery_key, staging / files.DATABASE)
            for name, content in manifest.files.items():
                files.write_file(staging / name, content)
            with closing(Store(staging / files.DATABASE, KeyFile.of(data), clock)) as store:
                store.masters = list(manifest.master_keys)
                store.upgrade()
                store.check_pages()
                old_terminal, old_head = store.start_new_chain()
                with store.writing() as tx:
                    old = {"terminal": old_terminal, **vars(old_head)}
                    tx.note(Kind.RESTORED, {"from": old, "by": by.name})
                    applied = _catch_up(tx, erased)
                    tombstones = tx.log.erased_subjects()
                set_aside = _set_aside(data, recovery_key, tx.identity.terminal)
                with store.writing() as tx:
                    tx.keyring.rewrap(_master_key_for(data))
            _install(staging, data, manifest, tx.identity.public_pem())
            append_erasures(data / files.ERASURES, tombstones)
        finally:
            shutil.rmtree(data / files.SCRATCH, ignore_errors=True)
    return Restored(tx.identity.terminal, old_terminal, old_head.sequence, applied, set_aside)


def _catch_up(tx: Transaction, erased: set[str]) -> int:
    """Does what must have happened since the backup, and counts the erasures that found someone."""
    unapplied = sorted(erased - {tx.local.subject, *tx.log.erased_subjects()})
    applied = sum(tx.subjects.kind_of(subject) is not None for subject in unapplied)
    for subject in unapplied:
        tx.erase(subject)
    # These may have ended since, and must not be approved a second time.
    for status in (Status.WAITING, Status.ACTIVE, Status.REFERRED):
        for visit_id in tx.visits.with_status(status):
            visit_steps.finish(tx, visit_steps.load(tx, visit_id), Outcome.FAILED)
    return applied


def _tombstones_of_stopped_store(data: Path) -> set[str]:
    """As many as can still be read. They are not encrypted, so no key is needed."""
    erased: set[str] = set()
    if not (path := data / files.DATABASE).exists() or not path.stat().st_size:
        return erased
    with suppress(sqlite3.DatabaseError), closing(database.connect(path)) as db:
        if not database.take_sole_use(db):
            raise StoreBusyError(f"the store in {data} is in use: stop the kiosk first")
        for (subject,) in db.execute("SELECT subject FROM events WHERE kind = ?", [TOMBSTONE]):
            erased.add(subject)
    return erased


def _set_aside(data: Path, recovery_key: str, terminal: str) -> Path | None:
    """Encrypted to the recovery key, so nothing is lost and the board cannot read it."""
    if not (data / files.DATABASE).exists():
        return None
    _tombstones_of_stopped_store(data)  # The kiosk may have been started meanwhile.
    manifest = archive.Manifest(
        KeyFile.of(data).salvage(), {path.name: path.read_bytes() for path in data.glob(_WAL)}
    )
    path = data / f"replaced-by-{terminal[:8]}.age"
    archive.write_archive(path, archive.recipient_of(recovery_key), manifest, data / files.DATABASE)
    return path


def _master_key_for(data: Path) -> bytes:
    """The board's own key if it has one. A ruined one in the data folder is made anew."""
    key_file = KeyFile.of(data)
    if key_file.path == data / files.MASTER_KEY:
        try:
            key_file.read()
        except WrongKeyError:
            key_file.path.unlink(missing_ok=True)
    return key_file.read_or_make()


def _install(staging: Path, data: Path, manifest: archive.Manifest, public_pem: bytes) -> None:
    for name in manifest.files.keys() - {_WAL}:
        if not (data / name).exists():
            files.move_into_place(staging / name, data / name)
    # In this order, a power cut leaves a store that is whole or says that it is gone.
    files.write_file(data / files.PUBLIC_KEY, public_pem)
    for name in (files.DATABASE, _WAL, f"{files.DATABASE}-shm"):
        (data / name).unlink(missing_ok=True)
    files.move_into_place(staging / files.DATABASE, data / files.DATABASE)
