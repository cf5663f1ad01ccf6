"""The index of the visits that have ended, at any terminal whose events are in the log.

A row leads from a visit's id, reference or outcome to its `visit-finished` event. The last two are
kept as 16 bits of a keyed hash, so a stale copy in an index page cannot single out an erased one,
and whoever searches must check what they find. The triggers in `schema.py` delete a row together
with the last record of its visit.
"""

import sqlite3
from contextlib import suppress
from typing import NamedTuple

from kiosk.store.codec import decode
from kiosk.store.errors import MalformedFactsError, StoreDamagedError
from kiosk.store.keys.identity import Identity
from kiosk.store.keys.keyring import Keyring, unseal
from kiosk.store.log.entry import Entry, sha256_hex
from kiosk.store.log.facts import VisitFinishedFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.log.log import Log, StoredEvent

_PAGE = 500
_PAST_ANY_POSITION = 2**63 - 1
_ROWS = "finished_visits AS this JOIN events USING (position)"
# A restore ends the backup's open visits, which the lost board may have ended already.
_IS_REPEAT = """EXISTS (
    SELECT 1 FROM finished_visits AS other JOIN events AS first ON first.position = other.position
    WHERE other.visit = this.visit AND other.position != this.position
    AND (first.utc, first.terminal, first.sequence) < (events.utc, events.terminal, events.sequence)
)"""


class Ending(NamedTuple):
    """A `visit-finished` event, with the wrapped key that opens it.

    `sealed` is None once its payload is deleted. A repeat ends a visit that had already ended.
    """

    position: int
    terminal: str
    sequence: int
    utc: str
    trusted: int
    subject: str
    wrapped_key: bytes | None
    sealed: bytes | None
    payload_sha256: str
    is_repeat: int

    def facts(self, keyring: Keyring) -> VisitFinishedFacts | None:
        """As `Log.facts`, but with no further query, since a report reads a great many."""
        if self.sealed is None:
            return None
        if self.wrapped_key is None or sha256_hex(self.sealed) != self.payload_sha256:
            raise StoreDamagedError(f"entry {self.terminal}:{self.sequence} is damaged")
        key = keyring.unwrap(self.subject, self.wrapped_key)
        content = unseal(key, f"event {EventKind.VISIT_FINISHED}", self.sealed)
        return decode(VisitFinishedFacts, content)


class FinishedVisits:
    """The ways to find a visit's last event."""

    def __init__(self, db: sqlite3.Connection, log: Log, identity: Identity) -> None:
        self._db = db
        self._log = log
        self._identity = identity

    def _bucket(self, purpose: str, text: str | None) -> int | None:
        if text is None:
            return None
        return int.from_bytes(self._identity.keyed_hash(f"finished {purpose} {text}")[:2])

    def add(self, entry: Entry, facts: VisitFinishedFacts) -> None:
        outcome = self._bucket("outcome", facts.outcome)
        reference = self._bucket("reference", facts.request.reference)
        self._db.execute(
            """INSERT INTO finished_visits
            SELECT position, ?, ?, ?, ? FROM events WHERE terminal = ? AND sequence = ?""",
            [facts.visit, facts.follows, outcome, reference, entry.terminal, entry.sequence],
        )

    def index_all(self) -> None:
        """Makes the index anew, after a change of format."""
        self._db.execute("DELETE FROM finished_visits")
        for event in self._log.of_kind(EventKind.VISIT_FINISHED):
            # One damaged event must not lock everyone out.
            with suppress(StoreDamagedError, MalformedFactsError):
                if facts := self._log.facts(event, VisitFinishedFacts):
                    self.add(event.entry, facts)

    def event_of(self, visit_id: str) -> StoredEvent | None:
        query = f"SELECT terminal || ':' || sequence FROM {_ROWS} WHERE visit = ?"
        row = self._db.execute(f"{query} AND NOT {_IS_REPEAT}", [visit_id]).fetchone()
        return self._log.get(row[0]) if row else None

    def follow_up_of(self, visit_id: str) -> str | None:
        query = "SELECT visit FROM finished_visits WHERE follows = ?"
        row = self._db.execute(query, [visit_id]).fetchone()
        return row[0] if row else None

    def candidates(
        self,
        before: int | None,
        limit: int,
        *,
        utc_range: tuple[str, str] | None,
        subjects: list[str] | None,
        reference: str | None,
        outcome: str | None,
    ) -> list[tuple[int, str | None]]:
        """The positions and ids of visits that may match, the last first. A repeat has no id."""
        conditions: list[str] = ["position < ?"]
        values: list[object] = [_PAST_ANY_POSITION if before is None else before]
        if utc_range:
            # The plus sign keeps SQLite on the narrower index, if there is one.
            utc = "utc" if subjects is None and reference is None else "+utc"
            conditions.append(f"kind = 'visit-finished' AND {utc} >= ? AND {utc} < ?")
            values += utc_range
        if subjects is not None:
            conditions.append(f"subject IN ({', '.join('?' * len(subjects))})")
            values += subjects
        for name, text in (("reference", reference), ("outcome", outcome)):
            if text is not None:
                conditions.append(f"{name}_bucket = ?")
                values.append(self._bucket(name, text))
        page = f"""SELECT position FROM {_ROWS}
            WHERE {" AND ".join(conditions)} ORDER BY position DESC LIMIT ?"""
        # Inside the page's query, SQLite would look for repeats among all that it has to sort.
        query = f"""SELECT position, iif({_IS_REPEAT}, NULL, visit) FROM {_ROWS}
            WHERE position IN ({page}) ORDER BY position DESC"""
        return self._db.execute(query, [*values, limit]).fetchall()

    def page_between(self, utc_range: tuple[str, str], last: Ending | None) -> list[Ending]:
        """The next few in order of time, from the first of those times to before the second."""
        start = (last.utc, last.position) if last else (utc_range[0], 0)
        query = f"""SELECT position, terminal, sequence, utc, trusted, subject, wrapped, sealed,
                payload_sha256, {_IS_REPEAT}
            FROM events LEFT JOIN payloads USING (position)
            LEFT JOIN finished_visits AS this USING (position)
            LEFT JOIN subjects ON subjects.id = subject LEFT JOIN keys USING (slot)
            WHERE events.kind = 'visit-finished' AND utc >= ?1 AND (utc > ?1 OR position > ?2)
            AND utc < ?3 ORDER BY utc, position LIMIT {_PAGE}"""
        return list(map(Ending._make, self._db.execute(query, [*start, utc_range[1]])))
