"""SQLite, set up so that a commit is on disk and a deleted row is gone."""

import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path

from kiosk.store.errors import StoreDamagedError, StoreError, busy, primary_code

# How long a call waits for a store that is in use.
PATIENCE_S = 30
_RETRY_S = 0.02
_PAGE_BYTES = 4096
_WAL_PAGES = 1000
_PRAGMAS = (
    "synchronous=FULL",
    "fullfsync=ON",
    "secure_delete=ON",
    "temp_store=MEMORY",
    # Otherwise the write-ahead log keeps its greatest size for as long as the kiosk runs.
    f"journal_size_limit={4 * _WAL_PAGES * _PAGE_BYTES}",
)


def connect(path: Path) -> sqlite3.Connection:
    """Opens a file that exists. Transactions are the caller's to begin."""
    if sqlite3.sqlite_version_info < (3, 37):  # It would call our STRICT tables malformed.
        raise StoreError(f"SQLite 3.37 or later is needed, and this is {sqlite3.sqlite_version}")
    options = "immutable=1" if _is_read_only_copy(path) else "mode=rw"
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


def connect_to_read(path: Path) -> sqlite3.Connection:
    db = connect(path)
    db.execute("PRAGMA query_only=ON")
    return db


def wait_for_locks(db: sqlite3.Connection, patience_s: float) -> None:
    """Sets how long a statement waits for a lock that another connection holds."""
    db.execute(f"PRAGMA busy_timeout={round(patience_s * 1000)}")


def _is_read_only_copy(path: Path) -> bool:
    """Whether it is such as an auditor's copy, where SQLite must not make its two side files."""
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    return not writable and not Path(f"{path}-wal").exists()


def keep_trying(attempt: Callable[[], bool], patience_s: float, every_s: float) -> bool:
    deadline = time.monotonic() + patience_s
    while not attempt():
        if time.monotonic() >= deadline:
            return False
        time.sleep(every_s)
    return True


def plan_checkpoint(db: sqlite3.Connection, *, defer: bool) -> None:
    """Sets the size of the write-ahead log past which a commit also waits for a checkpoint."""
    db.execute(f"PRAGMA wal_autocheckpoint={_WAL_PAGES * (2 if defer else 1)}")


def use_write_ahead_log(db: sqlite3.Connection, folder: Path) -> None:
    # SQLite does not wait for another process that is making the same switch.
    if not keep_trying(lambda: _unless_busy(db, "PRAGMA journal_mode=WAL"), PATIENCE_S, _RETRY_S):
        raise busy(folder)


def try_to_empty_write_ahead_log(db: sqlite3.Connection) -> bool:
    """False if a reader still needs old pages. Waiting for one would hold up verdicts."""
    wait_for_locks(db, 0)
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def take_sole_use(db: sqlite3.Connection) -> bool:
    """False if anyone else has the database open, even idly."""
    wait_for_locks(db, 0)
    db.execute("PRAGMA locking_mode=EXCLUSIVE")
    return _unless_busy(db, "BEGIN EXCLUSIVE")


def _unless_busy(db: sqlite3.Connection, statement: str) -> bool:
    try:
        db.execute(statement)
    except sqlite3.OperationalError as error:
        if primary_code(error) == sqlite3.SQLITE_BUSY:
            return False
        raise
    return True


def check_pages(db: sqlite3.Connection) -> None:
    (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise StoreDamagedError(verdict.splitlines()[-1])
