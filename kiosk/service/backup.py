"""Encrypted backups, made while the kiosk runs."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from kiosk.errors import CannotRunError, RefusedError
from kiosk.evidence.audit import verify_log
from kiosk.service.events import Kind
from kiosk.service.service import Service
from kiosk.service.staff import Staff
from kiosk.settings import CALIBRATION_FILE, SETTINGS_FILE
from kiosk.store import archive, files
from kiosk.store.errors import DiskFullError, ReadOnlyError, StoreDamagedError
from kiosk.store.failures import explaining_failures
from kiosk.store.notices import complete_notices, notices_in
from kiosk.store.store import Store
from kiosk.store.timeline import Moment
from models.formats.atomic import give_to_folder_owner

_RECIPIENT = "recovery-recipient"
_LAST_BACKUP = "last-backup"


class NoRecoveryKeyError(CannotRunError):
    code = "no-recovery-key"


@dataclass(frozen=True)
class Backup:
    """`sequence` is the last entry that it holds."""

    path: Path
    sequence: int
    made: Moment


def has_recovery_key(service: Service) -> bool:
    with service.store.reading() as tx:
        return tx.local.get(_RECIPIENT, str) is not None


def make_recovery_key(
    service: Service, by: Staff, show: Callable[[str], None], *, replace: bool = False
) -> None:
    """It is shown before it counts, so no backup is ever made for a key that nobody has."""
    if has_recovery_key(service) and not replace:
        raise RefusedError("there is a recovery key already; --replace makes a new one")
    key = archive.new_recovery_key()
    with service.records.writing() as tx:
        tx.local.put(_RECIPIENT, archive.recipient_of(key))
        tx.note(Kind.RECOVERY_KEY_MADE, {"by": by.checked(tx)})
        show(key)


def last_backup(service: Service) -> Backup | None:
    with service.store.reading() as tx:
        return tx.local.get(_LAST_BACKUP, Backup)


def back_up(service: Service, destination: Path, by: Staff, keep: int | None = None) -> Backup:
    """`destination` is a folder, or a new file. `keep` limits this terminal's in a folder."""
    with service.store.reading() as tx:
        recipient = tx.local.get(_RECIPIENT, str)
        prefix = f"sigkiosk-{tx.identity.terminal[:8]}-"
    if recipient is None:
        raise NoRecoveryKeyError("there is no recovery key yet: run `sigkiosk key recovery`")
    into_folder = destination.is_dir()
    folder = destination if into_folder else destination.parent
    if not folder.is_dir():
        raise RefusedError(f"there is no folder {folder}")
    if not into_folder and destination.exists():
        raise RefusedError(f"{destination} exists, and a backup never overwrites")
    if keep and not into_folder:
        raise RefusedError(f"--keep needs a folder, and {destination} is not one")

    with _snapshot(service.store, folder) as snapshot:
        # A flipped bit is no reason to go without a backup, but must not push good ones out.
        faults = verify_log(snapshot).faults
        with snapshot.reading() as tx:
            sequence, now = tx.log.head.sequence, tx.now
            notices = list(notices_in(snapshot.db))
            manifest = archive.Manifest([tx.keyring.master], _files_to_keep(service))
        snapshot.close()
        path = folder / f"{prefix}{sequence:012}.age" if into_folder else destination
        with explaining_failures(folder):
            archive.write_archive(path, recipient, manifest, snapshot.path)
    # Beside the backups, so that restoring an older one does not bring anyone back.
    complete_notices(folder / f"{prefix}{files.ERASURES}", notices)
    if faults:
        raise StoreDamagedError(f"{faults[0]}; {path} holds it as it is, and none was deleted")
    if keep:
        others = sorted(set(folder.glob(f"{prefix}{'[0-9]' * 12}.age")) - {path}, reverse=True)
        for old in others[keep - 1 :]:
            old.unlink()

    backup = Backup(path.absolute(), sequence, now)
    # A failing card is when a backup is wanted most.
    with suppress(DiskFullError, ReadOnlyError), service.records.writing() as tx:
        tx.note(Kind.BACKED_UP, {"sequence": sequence, "by": by.checked(tx)})
        tx.local.put(_LAST_BACKUP, backup)
    return backup


@contextmanager
def _snapshot(store: Store, fallback: Path) -> Iterator[Store]:
    """In the data folder if it can be, where an erasure removes what a killed backup leaves."""
    shutil.rmtree(store.folder / files.SCRATCH, ignore_errors=True)
    with explaining_failures(store.folder):
        has_room = shutil.disk_usage(store.folder).free > 2 * store.size_bytes()
        in_data = has_room and os.access(store.folder, os.W_OK)
        parent = store.folder / files.SCRATCH if in_data else fallback
        parent.mkdir(mode=0o700, exist_ok=True)
        if in_data:
            give_to_folder_owner(parent, store.folder)
    with tempfile.TemporaryDirectory(dir=parent, prefix=".", ignore_cleanup_errors=True) as scratch:
        give_to_folder_owner(Path(scratch), parent)
        try:
            with explaining_failures(parent):
                snapshot = store.copy_to(Path(scratch, files.DATABASE))
            with closing(snapshot):
                yield snapshot
        except CannotRunError:
            if Path(scratch).exists():
                raise
            raise CannotRunError("an erasure or another backup cut in: run it again") from None


def _files_to_keep(service: Service) -> dict[str, bytes]:
    data = service.store.folder
    named = filter(None, [service.settings.verification.calibration, service.settings.screen.logo])
    paths = [data / SETTINGS_FILE, *data.glob(f"*{CALIBRATION_FILE}"), *named]
    return {
        path.name: path.read_bytes() for path in paths if path.parent == data and path.is_file()
    }
