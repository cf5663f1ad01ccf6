"""Why the store cannot be used, told so that staff can act on it.

After any of these errors, nobody is accepted and nothing is overwritten.
"""

import errno
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kiosk.errors import CannotRunError


class StoreError(CannotRunError):
    code = "store-failed"


class StoreMissingError(StoreError):
    code = "store-missing"


class StoreDamagedError(StoreError):
    code = "store-damaged"

    def __init__(self, cause: str) -> None:
        super().__init__(f"the store is damaged ({cause}); `sigkiosk restore` brings back a backup")


class MalformedFactsError(StoreError, ValueError):
    """An event does not have the facts of its kind. A faulty terminal of a fleet can write one."""


class StoreBusyError(StoreError):
    code = "store-busy"


class DiskFullError(StoreError):
    code = "disk-full"


class ReadOnlyError(StoreError):
    code = "read-only"


class WrongKeyError(StoreError):
    code = "wrong-key"


_FULL_BELOW_BYTES = 64 * 1024
# These say that a statement was wrong or too large, and nothing about the file.
_REFUSED_STATEMENT = (
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_MISMATCH,
    sqlite3.SQLITE_TOOBIG,
    sqlite3.SQLITE_RANGE,
    sqlite3.SQLITE_INTERRUPT,
    sqlite3.SQLITE_ABORT,
)


def primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def explaining_failures(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except (sqlite3.DatabaseError, OSError) as error:
        raise _explain(error, folder) from error
    except UnicodeDecodeError as error:
        # SQLite's own message quoted the garbage that it found.
        raise StoreDamagedError("its schema is unreadable") from error


def _explain(error: sqlite3.DatabaseError | OSError, folder: Path) -> StoreError:
    code = primary_code(error) if isinstance(error, sqlite3.Error) else None
    number = error.errno if isinstance(error, OSError) else None
    failed = code in (None, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
    if code == sqlite3.SQLITE_FULL or number == errno.ENOSPC or (failed and _is_full(folder)):
        return DiskFullError(f"the disk is full, so nothing was recorded in {folder}")
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM) or (
        number in (errno.EROFS, errno.EACCES, errno.EPERM)
    ):
        return ReadOnlyError(
            f"cannot write to {folder}: the disk is read-only, or the folder is another user's"
            " (run the command as that user, with sudo -u)"
        )
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
        return busy(folder)
    if failed:
        return StoreError(f"the disk failed under {folder}: {error}")
    if code in _REFUSED_STATEMENT:
        return StoreError(
            f"the database refused a step ({error}), so nothing was recorded. If"
            " `sigkiosk audit verify` finds the log whole, this is a fault in sigkiosk: report it"
        )
    return StoreDamagedError(str(error))


def busy(folder: Path) -> StoreBusyError:
    return StoreBusyError(f"another program is holding the store in {folder}")


def _is_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < _FULL_BELOW_BYTES
    except OSError:
        return False
