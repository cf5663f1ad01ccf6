"""The folders that backups go to: which they are, and which files in them are this terminal's."""

from dataclasses import dataclass
from pathlib import Path

from kiosk.store import files
from kiosk.store.clock import Moment
from kiosk.store.keys.identity import Identity
from kiosk.store.transaction import Transaction

LAST_BACKUP = "last-backup"
_PLACES = "backup-places"
_MAX_PLACES = 5


@dataclass(frozen=True)
class Backup:
    """A backup that was written. `sequence` is the last entry that it holds."""

    path: Path
    sequence: int
    made: Moment


@dataclass(frozen=True)
class BackupFolder:
    """A folder that has been backed up to, known by the latest backup in it.

    `inherited` names the backups there from before a restore, newest first.
    """

    backup: Path
    on_other_disk: bool = False
    inherited: tuple[str, ...] | None = None

    @property
    def folder(self) -> Path:
        return self.backup.parent

    def is_connected(self, identity: Identity) -> bool:
        """A stick that is gone leaves its mount point behind, as an empty folder on the card."""
        own = (backups_of(terminal, self.folder) for terminal in identity.public_keys)
        return self.backup.exists() or any(own)


def places(tx: Transaction) -> list[BackupFolder]:
    """The last backup's comes first."""
    if known := tx.local.get(_PLACES, list[BackupFolder]):
        return known
    last = tx.local.get(LAST_BACKUP, Backup)
    return [BackupFolder(last.path)] if last else []


def remember(tx: Transaction, place: BackupFolder) -> None:
    others = [one for one in places(tx) if one.folder != place.folder]
    tx.local.put(_PLACES, [place, *others][:_MAX_PLACES])


def backup_name(terminal: str, sequence: int) -> str:
    return f"{_prefix(terminal)}{sequence:012}.age"


def notice_list(terminal: str, folder: Path) -> Path:
    return folder / f"{_prefix(terminal)}{files.ERASURES}"


def backups_of(terminal: str, folder: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder.glob(f"{_prefix(terminal)}{'[0-9]' * 12}.age"), reverse=True)


def mark_origin(identity: Identity, folder: Path) -> None:
    """Says, by an empty file's name, which terminal this one began as.

    Going back to an older backup makes a terminal that has never heard of this one, and that must
    still expire its backups.
    """
    terminal, *ancestors = identity.public_keys
    if ancestors:
        (folder / f"{_prefix(terminal)}from-{ancestors[-1][:8]}").touch()


def inherited_backups(
    identity: Identity, folder: Path, known: BackupFolder | None
) -> tuple[str, ...]:
    """The backups that this terminal made under its earlier identities, newest first.

    They are listed once for each disk. Any that come later are by an old board that lives on.
    """
    if known and known.inherited is not None and known.backup.exists():
        return tuple(name for name in known.inherited if (folder / name).exists())
    terminal, *ancestors = identity.public_keys
    marks = folder.glob(f"sigkiosk-*-from-{ancestors[-1][:8]}") if ancestors else ()
    abandoned = {mark.name.split("-")[1] for mark in marks}
    abandoned -= {one[:8] for one in (terminal, *ancestors)}
    earlier = [*sorted(abandoned), *ancestors]
    return tuple(path.name for one in earlier for path in backups_of(one, folder))


def _prefix(terminal: str) -> str:
    return f"sigkiosk-{terminal[:8]}-"
