"""A store's connections to SQLite: one that writers take in turn, and a few for readers.

Readers never wait for a writer. Each borrows a connection, and sees the last commit before it
began. Writers form a queue, in which a verdict goes first and the rest keep their order.

Between processes there are two `flock` locks:

- The data folder's is held by whoever writes or makes a checkpoint. SQLite would let a checkpoint
  overlap another process's commit, and before 3.51.3 that can lose the commit and damage the file:
  sqlite.org/wal.html#walresetbug. Raspberry Pi OS has an older one. An automatic checkpoint runs
  inside its commit, readers make none, and the one on closing runs only when nobody else has the
  database open.
- The public key file's is held, shared, by each verdict that has to wait. Other writers hold back
  while it is. The database's own files cannot serve: closing one drops SQLite's locks on it.
"""

import os
import sqlite3
import sys
import threading
import time
from bisect import insort
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

from kiosk.store import database, files
from kiosk.store.errors import busy

if sys.platform != "win32":
    import fcntl

MAX_READERS = 4
_ASK_EVERY_S = 0.002
# How long a checkpoint keeps writers out, so that the reads in progress can end.
_READS_END_S = 0.05

_Item = TypeVar("_Item")


class Connections:
    """The connections to one database. A thread may have one transaction open at a time."""

    def __init__(self, path: Path) -> None:
        self.writer = database.connect(path)
        self.queue = WriterQueue(path.parent)
        self._readers = _ReaderPool(path.absolute())
        self._writer_lock = threading.Lock()
        self._thread = threading.local()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._not_nested(), self._readers.borrow() as db:
            db.execute("BEGIN")
            try:
                yield db
            finally:
                db.rollback()

    @contextmanager
    def writing(
        self, *, for_verdict: bool = False, wait: bool = True
    ) -> Iterator[sqlite3.Connection]:
        """Commits if the block ends without an error."""
        patience_s = database.PATIENCE_S if wait else 0
        with self._not_nested(), self.queue.turn(patience_s, for_verdict), self._writer_lock:
            database.wait_for_locks(self.writer, patience_s)
            database.plan_checkpoint(self.writer, defer=for_verdict)
            # IMMEDIATE waits for other programs here. A read that became a write could only fail.
            self.writer.execute("BEGIN IMMEDIATE")
            try:
                yield self.writer
                self.writer.commit()
            finally:
                self.writer.rollback()

    def empty_write_ahead_log(self) -> bool:
        """False if a reader still needs old pages."""
        with self.queue.turn(database.PATIENCE_S), self._writer_lock:
            # With no commit between the tries, even readers that overlap all leave the old pages.
            give_up_s = time.monotonic() + _READS_END_S
            while not database.try_to_empty_write_ahead_log(self.writer):
                if time.monotonic() >= give_up_s or self.queue.has_verdict():
                    return False
                time.sleep(_ASK_EVERY_S)
            return True

    def close(self) -> None:
        """Waits for the transactions that are open."""
        self._readers.close()
        with self._writer_lock:
            self.writer.close()

    @contextmanager
    def _not_nested(self) -> Iterator[None]:
        """An inner transaction could wait for ever for the outer, and would not see its writes."""
        if getattr(self._thread, "in_transaction", False):
            raise RuntimeError("this thread already has a transaction open")
        self._thread.in_transaction = True
        try:
            yield
        finally:
            self._thread.in_transaction = False


class _ReaderPool:
    """Read-only connections, opened as they are needed, and never more than `MAX_READERS`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self._lent = 0
        self._is_closed = False
        self._changed = threading.Condition()

    @contextmanager
    def borrow(self) -> Iterator[sqlite3.Connection]:
        with self._changed:
            self._changed.wait_for(lambda: self._lent < MAX_READERS)
            if self._is_closed:
                raise sqlite3.ProgrammingError("the store is closed")
            db = self._idle.pop() if self._idle else database.connect_to_read(self._path)
            self._lent += 1
        try:
            yield db
        finally:
            with self._changed:
                self._idle.append(db)
                self._lent -= 1
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._lent)
            while self._idle:
                self._idle.pop().close()


class WriterQueue:
    """Gives the writers of one data folder their turns, in this process and against others."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._verdict_file = folder / files.PUBLIC_KEY
        # A ticket is (whether it is not a verdict, its number), so verdicts sort first.
        self._tickets: list[tuple[bool, int]] = []
        self._numbers = count()
        self._is_taken = False
        self._changed = threading.Condition()

    def __len__(self) -> int:
        """How many of this process's writers are waiting."""
        return len(self._tickets)

    @contextmanager
    def turn(self, patience_s: float, for_verdict: bool = False) -> Iterator[None]:
        with ExitStack() as folder_lock:
            with self._changed:
                self._wait_for_turn(folder_lock, time.monotonic() + patience_s, for_verdict)
                self._is_taken = True
            try:
                yield
            finally:
                folder_lock.close()
                with self._changed:
                    self._is_taken = False
                    self._changed.notify_all()

    def _wait_for_turn(self, folder_lock: ExitStack, give_up_s: float, for_verdict: bool) -> None:
        insort(self._tickets, ticket := (not for_verdict, next(self._numbers)))
        is_announced = False
        with ExitStack() as waiting:
            waiting.callback(self._changed.notify_all)
            waiting.callback(self._tickets.remove, ticket)
            while True:
                is_next = not self._is_taken and self._tickets[0] == ticket
                may_ask = is_next and (for_verdict or not self.has_verdict())
                if may_ask and _try_to_lock(self._folder, folder_lock):
                    return
                if (left_s := give_up_s - time.monotonic()) <= 0:
                    raise busy(self._folder)
                if for_verdict and not is_announced:
                    with suppress(OSError):
                        is_announced = _try_to_lock(self._verdict_file, waiting, shared=True)
                # Another process cannot tell us when it is done.
                self._changed.wait(_ASK_EVERY_S if is_next else left_s)

    def has_verdict(self) -> bool:
        """Whether a verdict is waiting, in any process. A store being made has no such file."""
        with suppress(OSError), ExitStack() as probe:
            return not _try_to_lock(self._verdict_file, probe)
        return False


def _try_to_lock(path: Path, until: ExitStack, *, shared: bool = False) -> bool:
    """Takes a file's `flock` if it is free, and holds it until that stack closes."""
    if sys.platform == "win32":
        return True
    with ExitStack() as attempt, suppress(BlockingIOError):
        attempt.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        # Closing is not enough: a child that was forked meanwhile shares the lock.
        attempt.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        until.push(attempt.pop_all())
        return True
    return False


def in_turns(items: Sequence[_Item], size: int) -> Iterator[Sequence[_Item]]:
    """Batches to write, with a pause after each in which another process can get its turn."""
    for start in range(0, len(items), size):
        yield items[start : start + size]
        time.sleep(5 * _ASK_EVERY_S)
