"""SQLite, set up so that a commit is on disk and a deleted row is gone."""

import errno
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kiosk.store.errors import (
    DiskFullError,
    ReadOnlyError,
    StoreBusyError,
    StoreDamagedError,
    StoreError,
)
from kiosk.store.schema import APPLICATION_ID, MIGRATIONS

PATIENCE_S = 30
_WAL_PAGES = 1000
_PRAGMAS = (
    "synchronous=FULL",
    "fullfsync=ON",
    "secure_delete=ON",
    "temp_store=MEMORY",
    # Otherwise the write-ahead log keeps its greatest size for as long as the kiosk runs.
    f"journal_size_limit={4 * _WAL_PAGES * 4096}",
)


def connect(path: Path) -> sqlite3.Connection:
    """Opens a file that exists. Transactions are the caller's to begin."""
    if sqlite3.sqlite_version_info < (3, 37):  # It would call our STRICT tables malformed.
        raise StoreError(f"SQLite 3.37 or later is needed, and this is {sqlite3.sqlite_version}")
    options = "immutable=1" if _is_frozen(path) else "mode=rw"
    db = sqlite3.connect(
        f"{path.absolute().as_uri()}?{options}",
        uri=True,
        timeout=PATIENCE_S,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        for pragma in _PRAGMAS:
            db.execute(f"PRAGMA {pragma}")
    except BaseException:
        db.close()
        raise
    return db


def _is_frozen(path: Path) -> bool:
    """An auditor's read-only copy or mount, where SQLite must not make its two side files."""
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    return not writable and not Path(f"{path}-wal").exists()


@contextmanager
def reading(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN")
    try:
        yield
    finally:
        db.rollback()


@contextmanager
def writing(db: sqlite3.Connection, folder: Path) -> Iterator[None]:
    with _turn_to_write(folder):
        # IMMEDIATE waits for other programs here. A read that turned into a write could only fail.
        db.execute("BEGIN IMMEDIATE")
        try:
            yield
            db.commit()
        finally:
            db.rollback()


@contextmanager
def _turn_to_write(folder: Path) -> Iterator[None]:
    """Keeps our checkpoints and our other processes' commits apart.

    SQLite lets them overlap, and before 3.51.3 that can lose a commit and damage the file:
    sqlite.org/wal.html#walresetbug. Raspberry Pi OS has an older one.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl

    deadline = time.monotonic() + PATIENCE_S
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise _busy(folder) from None
                time.sleep(0.002)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # A child that was forked meanwhile shares it.
        os.close(descriptor)


def plan_checkpoint(db: sqlite3.Connection, *, put_off: bool) -> None:
    """The commit that takes the write-ahead log past this size also waits for a checkpoint."""
    db.execute(f"PRAGMA wal_autocheckpoint={_WAL_PAGES * (2 if put_off else 1)}")


def schema_version(db: sqlite3.Connection) -> int:
    """0 for a database that is still empty."""
    query = "SELECT * FROM pragma_user_version, pragma_application_id"
    version, application = db.execute(query).fetchone()
    if version and application != APPLICATION_ID:
        raise StoreDamagedError("it is another program's database")
    if version > len(MIGRATIONS):
        raise StoreError(f"the store has format {version}, from a later sigkiosk: upgrade this one")
    return int(version)


def migrate(db: sqlite3.Connection) -> None:
    """Call this inside a write transaction, so that it happens wholly or not at all."""
    for step in MIGRATIONS[schema_version(db) :]:
        for statement in step:
            db.execute(statement)
    db.execute(f"PRAGMA application_id={APPLICATION_ID}")
    db.execute(f"PRAGMA user_version={len(MIGRATIONS)}")


def use_write_ahead_log(db: sqlite3.Connection) -> None:
    # SQLite does not wait for another process that is making the same switch.
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            db.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def empty_write_ahead_log(db: sqlite3.Connection, folder: Path) -> bool:
    """False if a reader still needs old pages. Waiting for one would hold up verdicts."""
    db.execute("PRAGMA busy_timeout=0")
    try:
        with _turn_to_write(folder):
            return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout={PATIENCE_S * 1000}")


def take_sole_use(db: sqlite3.Connection) -> bool:
    """False if anyone else has the database open, even idly."""
    db.execute("PRAGMA busy_timeout=0")
    db.execute("PRAGMA locking_mode=EXCLUSIVE")
    try:
        db.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if _code(error) == sqlite3.SQLITE_BUSY:
            return False
        raise
    return True


def check_pages(db: sqlite3.Connection) -> None:
    (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise StoreDamagedError(verdict.splitlines()[-1])


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def explaining_failures(folder: Path) -> Iterator[None]:
    """Turns what SQLite and the system report into what staff can act on."""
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
    code = _code(error) if isinstance(error, sqlite3.Error) else None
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
        return _busy(folder)
    if failed:
        return StoreError(f"the disk failed under {folder}: {error}")
    return StoreDamagedError(str(error))


def _busy(folder: Path) -> StoreBusyError:
    return StoreBusyError(f"another program is holding the store in {folder}")


def _is_full(folder: Path) -> bool:
    import shutil

    try:
        return shutil.disk_usage(folder).free < 64 * 1024
    except OSError:
        return False
