"""One consistent view of the store. All that is written through it commits together."""

import sqlite3

from kiosk.store.clock import Clock, Moment
from kiosk.store.keys.identity import Identity
from kiosk.store.keys.keyring import Keyring
from kiosk.store.log.entry import Entry
from kiosk.store.log.facts import Facts
from kiosk.store.log.finished_visits import FinishedVisits
from kiosk.store.log.kinds import EventKind
from kiosk.store.log.log import Log
from kiosk.store.tables.documents import DocumentTables
from kiosk.store.tables.local import DerivedCache, LocalValues, VisitIndex
from kiosk.store.tables.subjects import Subjects

# Set until old pages have left the write-ahead log, so that a crash cannot cut an erasure short.
NEEDS_SCRUB = "needs-scrub"
# The subject of a terminal's notes. A fleet gets its key, so it is not the one that guards `local`.
NOTES = "notes"


class Transaction:
    """The parts of the store, as one reader or writer sees them. Use it only inside its block."""

    def __init__(
        self,
        db: sqlite3.Connection,
        keyring: Keyring,
        local: LocalValues,
        identity: Identity,
        clock: Clock,
    ) -> None:
        self.keyring = keyring
        self.local = local
        self.identity = identity
        self.subjects = Subjects(db, keyring, identity)
        self.log = Log(db, keyring, local, identity, clock)
        self.peers = self.log.peers
        self.derived = DerivedCache(db, keyring)
        self.visits = VisitIndex(db, keyring, identity)
        self.finished_visits = FinishedVisits(db, self.log, identity)
        self.documents = DocumentTables(db, keyring)
        self.must_scrub = False

    @property
    def now(self) -> Moment:
        return self.log.now

    def note(self, facts: Facts) -> Entry:
        """Logs an event about the terminal itself. It is never erased, so it names no signer."""
        return self.log.append(self.local.require(NOTES, str), facts)

    def erase(self, subject: str) -> None:
        """Destroys a subject's key and all that is under it, and leaves a tombstone."""
        self.destroy(subject)
        self.log.append_packed(EventKind.TOMBSTONE, subject, None)

    def destroy(self, subject: str) -> None:
        """On its own, this is for a tombstone that another terminal has logged."""
        self.log.delete_payloads_about(subject)
        self.derived.clear(subject)
        self.visits.erase_of_subject(subject)
        self.documents.erase_of_subject(subject)
        self.keyring.destroy(subject)
        self.scrub_after_commit()

    def scrub_after_commit(self) -> None:
        if not self.must_scrub:
            self.must_scrub = True
            self.local.put(NEEDS_SCRUB, True)
