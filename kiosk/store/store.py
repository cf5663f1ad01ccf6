"""The store of one data folder. Threads may share it, and processes may each open it."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from kiosk.appliance.key_hardware import Place
from kiosk.store import creation, database, files
from kiosk.store.clock import Clock, Timeline
from kiosk.store.database import PageCheck
from kiosk.store.errors import (
    DiskFullError,
    StoreBusyError,
    StoreDamagedError,
    StoreError,
    WrongKeyError,
    explaining_failures,
)
from kiosk.store.keys.cipher import new_key
from kiosk.store.keys.identity import Identity
from kiosk.store.keys.keyring import Keyring
from kiosk.store.log.log import ChainHead
from kiosk.store.log.withdrawal_list import append_withdrawals
from kiosk.store.master_key import KeyFile
from kiosk.store.schema import MIGRATIONS, migrate, schema_version
from kiosk.store.tables.local import LocalValues
from kiosk.store.transaction import NEEDS_SCRUB, Transaction
from models.formats.atomic import write_atomically

# Set from the kiosk's start until it stops cleanly.
_SERVING = "serving"
_VISIT_BYTES = 100_000
_UNSCRUBBED = "it is done, but old copies stay while {}; the next sigkiosk command removes them"


class Store:
    def __init__(self, path: Path, key_file: KeyFile, clock: Clock) -> None:
        self.path = path
        self.folder = path.parent
        self.key_file = key_file
        self.masters: list[bytes] = []
        self.db = database.connect(path)
        self._clock = clock
        self._lock = threading.RLock()
        self._identity: Identity | None = None
        self._serving = False
        self._fault: str | None = None
        self.page_check: PageCheck | None = None

    @classmethod
    def open(
        cls, folder: Path, clock: Clock, *, create: bool = False, throwaway: bool = False
    ) -> Self:
        """A `throwaway` store keeps its key to itself, whatever file the environment names."""
        key_file = KeyFile.inside(folder) if throwaway else KeyFile.of(folder)
        with explaining_failures(folder):
            creation.require_database(folder, create)
            store = cls(folder / files.DATABASE, key_file, clock)
            try:
                store._prepare(create)
            except BaseException:
                store.close()
                raise
        return store

    def _prepare(self, create: bool) -> None:
        public_key = self.folder / files.PUBLIC_KEY
        was_made = public_key.exists()
        if not schema_version(self.db):
            if was_made:
                raise StoreDamagedError("the database is empty")
            if not create:
                raise creation.missing(self.folder)
            creation.initialise(self.db, self.folder, self.key_file, self._clock)
        self.upgrade()
        with self.reading() as tx:
            needs_scrub = tx.local.get(NEEDS_SCRUB, bool)
        if create and not was_made:
            write_atomically(public_key, tx.identity.public_pem(), private=True)
        if needs_scrub:
            with suppress(StoreError):
                self.scrub(patience_s=0)

    def upgrade(self) -> None:
        if schema_version(self.db) < len(MIGRATIONS):
            with database.writing(self.db, self.folder):
                migrate(self.db)
                # With the wrong key this raises, and nothing changes.
                self._begin(write=True).subjects.index_names()

    def start_serving(self) -> None:
        """If the kiosk last stopped uncleanly, the pages are checked. Damage stops all use."""
        if self._serving:
            return
        with self.writing() as tx:
            if tx.local.get(_SERVING, bool):
                self.page_check = self.page_check or PageCheck(self.path)
            tx.local.put(_SERVING, True)
        self._serving = True

    def close(self) -> None:
        with self._lock:
            if self.page_check:
                self.page_check.stop()
            if self._serving and (self.page_check is None or self.page_check.passed):
                with suppress(StoreError), self.writing() as tx:
                    tx.log.mark_time()
                    tx.local.remove(_SERVING)
            self._serving = False
            self.db.close()

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction(write=False)

    @contextmanager
    def writing(self, *, defer_checkpoint: bool = False) -> Iterator[Transaction]:
        """When the block ends without an error, all that it wrote is on disk.

        A `hurried` commit is as safe, but leaves any checkpoint to the next one.
        """
        with self._transaction(write=True) as tx:
            database.plan_checkpoint(self.db, put_off=defer_checkpoint)
            yield tx
            tx.log.save()
        if tx.log.new_withdrawals:
            # The log holds them too, so a full disk need not fail the commit here.
            with suppress(OSError):
                append_withdrawals(self.folder / files.ERASURES, tx.log.new_withdrawals)
        if tx.must_scrub:
            self.scrub(database.PATIENCE_S)

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[Transaction]:
        if self.page_check and self.page_check.damage:
            raise self.page_check.damage.with_traceback(None)
        with self._lock:
            changes = self.db.total_changes
            try:
                with (
                    explaining_failures(self.folder),
                    database.writing(self.db, self.folder) if write else database.reading(self.db),
                ):
                    yield self._begin(write)
            except StoreError as error:
                if not isinstance(error, StoreBusyError):
                    self._fault = error.code
                raise
            if self.db.total_changes != changes:
                self._fault = None

    def _begin(self, write: bool) -> Transaction:
        try:
            keyring, local = self._unlock()
        except WrongKeyError:
            if write:
                raise
            # A rotation may have finished between our snapshot and our reading of the key.
            self.db.rollback()
            self.db.execute("BEGIN")
            keyring, local = self._unlock()
        self._identity = self._identity or local.require("identity", Identity)
        return Transaction(self.db, keyring, local, self._identity, self._clock)

    def fault(self) -> str | None:
        """The code of the last failure, unless a visit could be written now. Only trying tells."""
        if self._fault:
            with suppress(StoreError), self.writing() as tx:
                tx.local.put("trial", "0" * _VISIT_BYTES)
                tx.local.remove("trial")
        return self._fault

    def _unlock(self) -> tuple[Keyring, LocalValues]:
        """Finds the master key that fits now: another process may have rotated it."""
        row = self.db.execute("SELECT id FROM subjects WHERE slot = 1").fetchone()
        if row is None:
            raise StoreDamagedError("the terminal's own key is missing")
        for master in self._master_keys():
            keyring = Keyring(self.db, master)
            with suppress(StoreDamagedError):
                keyring.key_of(row[0])
                self.masters = [master]
                return keyring, LocalValues(self.db, keyring, row[0])
        raise WrongKeyError(f"{self.key_file.path} is not the key of the store in {self.folder}")

    def _master_keys(self) -> Iterator[bytes]:
        yield from self.masters
        yield from self.key_file.read()

    def scrub(self, patience_s: float) -> None:
        """Removes the copies of deleted rows that the write-ahead log and a dead backup hold."""
        shutil.rmtree(self.folder / files.SCRATCH, ignore_errors=True)
        try:
            scrubbed = database.keep_trying(self._try_to_scrub, patience_s, 0.05)
        except DiskFullError as error:  # It would say that nothing was recorded.
            raise DiskFullError(_UNSCRUBBED.format("the disk is full")) from error
        if not scrubbed:
            raise StoreBusyError(_UNSCRUBBED.format("another program reads the store"))

    def _try_to_scrub(self) -> bool:
        with self._lock, explaining_failures(self.folder):
            with self.reading() as tx:
                position = tx.log.position
            if not database.empty_write_ahead_log(self.db, self.folder):
                return False
            with self._transaction(write=True) as tx:
                # Otherwise the mark may be for another erasure, made just now.
                if tx.log.position == position:
                    tx.local.remove(NEEDS_SCRUB)
            return True

    def check_pages(self) -> None:
        """Reads the whole file, and raises if its structure is damaged."""
        with self.reading():
            database.check_pages(self.db)

    def rotate_key(self, by: str, new_file: Path | None = None, place: Place | None = None) -> None:
        """Re-wraps every key. At each step, the key file opens whatever is on disk.

        The new key is sealed as the old one was, unless it gets a `new_file` or a new `place`.
        """
        source = self.key_file
        target = KeyFile(new_file, self.folder) if new_file else source
        master = new_key()
        with self.writing() as tx:
            seal = target.seal_when_new() if new_file else target.sealed_by
            if place:
                seal = None if place is Place.CARD else place
            target.put(tx.identity.terminal, [master, tx.keyring.master], seal)
            tx.keyring.rewrap(master)
            tx.note("key-rotated", {"by": by, "sealed_by": seal})
            tx.local.put(NEEDS_SCRUB, True)
        self.key_file, self.masters = target, [master]
        with self.writing() as tx:
            target.put(tx.identity.terminal, [tx.keyring.master], target.sealed_by)
            if new_file and source.is_inside:
                source.put(tx.identity.terminal, [], source.sealed_by)
            tx.scrub_after_commit()

    def size_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.folder.glob(f"{files.DATABASE}*"))

    def copy_to(self, path: Path) -> "Store":
        """A consistent snapshot, while others go on writing."""
        with closing(sqlite3.connect(path)) as copy, self._lock:
            self.db.backup(copy)
        snapshot = Store(path, self.key_file, self._clock)
        snapshot.masters = self.masters
        return snapshot

    def start_new_chain(self, latest_clock: int = 0) -> tuple[str, ChainHead]:
        """Becomes a new terminal, whose first entry links to the old head. Gives the old end.

        Its events come after `latest_clock`, the latest that the old terminal is known to reach.
        """
        with self.writing() as tx:
            old, reading = tx.log.head, self._clock()
            tx.local.put("identity", tx.identity.successor())
            tx.local.put("head", ChainHead(0, old.hash, max(old.clock, latest_clock)))
            # Neither this board's uptime nor the old board's correction says anything here.
            timeline = tx.local.require("timeline", Timeline)
            here = Timeline(reading.boot, reading.uptime_ms, timeline.running_ms)
            tx.local.put("timeline", replace(here, latest_trusted_ms=timeline.latest_trusted_ms))
        self._identity = None
        return tx.identity.terminal, old
