"""SQLite, set up so that a commit is on disk and a deleted row is gone."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from kiosk.store.errors import (
    StoreDamagedError,
    StoreError,
    busy,
    explaining_failures,
    primary_code,
)

PATIENCE_S = 30
_ASK_EVERY_S = 0.002
_WAL_PAGES = 1000
_PRAGMAS = (
    "synchronous=FULL",
    "fullfsync=ON",
    "secure_delete=ON",
    "temp_store=MEMORY",
    # Otherwise the write-ahead log keeps its greatest size for as long as the kiosk runs.
    f"journal_size_limit={4 * _WAL_PAGES * 4096}",
)

_Item = TypeVar("_Item")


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
    sqlite.org/wal.html#walresetbug. Raspberry Pi OS has an older one. An automatic checkpoint runs
    inside its commit, and the one on closing runs only when nobody else has the database open.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl

    def take() -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not keep_trying(take, PATIENCE_S, _ASK_EVERY_S):
            raise busy(folder)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # A child that was forked meanwhile shares it.
        os.close(descriptor)


def keep_trying(attempt: Callable[[], bool], patience_s: float, every_s: float) -> bool:
    deadline = time.monotonic() + patience_s
    while not attempt():
        if time.monotonic() >= deadline:
            return False
        time.sleep(every_s)
    return True


def in_turns(items: Sequence[_Item], size: int) -> Iterator[Sequence[_Item]]:
    """Batches to write. Writers form no queue, so only a pause lets a waiting verdict in."""
    for start in range(0, len(items), size):
        yield items[start : start + size]
        time.sleep(5 * _ASK_EVERY_S)


def plan_checkpoint(db: sqlite3.Connection, *, put_off: bool) -> None:
    """The commit that takes the write-ahead log past this size also waits for a checkpoint."""
    db.execute(f"PRAGMA wal_autocheckpoint={_WAL_PAGES * (2 if put_off else 1)}")


def use_write_ahead_log(db: sqlite3.Connection, folder: Path) -> None:
    # SQLite does not wait for another process that is making the same switch.
    if not keep_trying(lambda: _unless_busy(db, "PRAGMA journal_mode=WAL"), PATIENCE_S, 0.02):
        raise busy(folder)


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


class PageCheck:
    """Reads the whole database on a thread and a connection of its own."""

    def __init__(self, path: Path) -> None:
        self.passed = False
        self.damage: StoreDamagedError | None = None
        self._folder = path.parent
        self._stopping = False
        self._db = connect(path)
        self._thread = threading.Thread(target=self._run, name="page check", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            with explaining_failures(self._folder):
                check_pages(self._db)
            self.passed = True
        except StoreError as error:
            # Any other failure, such as being stopped, leaves the check to the next start.
            if isinstance(error, StoreDamagedError) and not self._stopping:
                self.damage = error

    def wait(self) -> None:
        self._thread.join()

    def stop(self) -> None:
        self._stopping = True
        while self._thread.is_alive():
            self._db.interrupt()
            self._thread.join(0.05)
        self._db.close()
