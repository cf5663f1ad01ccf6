"""The tables that belong to this terminal alone: named values, a cache, and its visits.

Nothing in them is sent to a fleet, and all of it is encrypted.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

from kiosk.store.codec import decode, encode
from kiosk.store.errors import StoreDamagedError
from kiosk.store.keys.identity import Identity
from kiosk.store.keys.keyring import Keyring
from kiosk.store.tables.bundles import Bundles

_Record = TypeVar("_Record")


class LocalValues:
    """Named values, encrypted under the terminal's own key."""

    def __init__(self, db: sqlite3.Connection, keyring: Keyring, subject: str) -> None:
        self._db = db
        self._keyring = keyring
        self.subject = subject

    def get(self, name: str, shape: type[_Record]) -> _Record | None:
        row = self._db.execute("SELECT sealed FROM local WHERE name = ?", [name]).fetchone()
        if row is None:
            return None
        return decode(shape, self._keyring.unseal(self.subject, f"local {name}", row[0]))

    def require(self, name: str, shape: type[_Record]) -> _Record:
        if (record := self.get(name, shape)) is None:
            raise StoreDamagedError(f"the terminal's {name} is missing")
        return record

    def put(self, name: str, record: object) -> None:
        sealed = self._keyring.seal(self.subject, f"local {name}", encode(record))
        query = "INSERT INTO local VALUES (?, ?) ON CONFLICT DO UPDATE SET sealed = excluded.sealed"
        self._db.execute(query, [name, sealed])

    def remove(self, name: str) -> None:
        self._db.execute("DELETE FROM local WHERE name = ?", [name])

    def names(self, prefix: str) -> set[str]:
        return local_names(self._db, prefix)


def local_names(db: sqlite3.Connection, prefix: str) -> set[str]:
    """What follows that prefix in the names of the local values."""
    rows = db.execute("SELECT name FROM local WHERE name GLOB ?", [f"{prefix}*"])
    return {name.removeprefix(prefix) for (name,) in rows}


def name_for_entry(entry_id: str) -> str:
    """The name of what is derived from one entry's payload, and is deleted with it."""
    return f"entry {entry_id}"


class DerivedCache:
    """A cache of what is computed from a signer's ink, under that signer's key.

    `stamp` names what a value was computed from. A stale or damaged value is simply absent.
    """

    def __init__(self, db: sqlite3.Connection, keyring: Keyring) -> None:
        self._db = db
        self._keyring = keyring
        self.bundles = Bundles(db, keyring)

    def get(self, subject: str, name: str, stamp: str) -> bytes | None:
        query = "SELECT sealed FROM derived WHERE subject = ? AND name = ? AND stamp = ?"
        if row := self._db.execute(query, [subject, name, stamp]).fetchone():
            with suppress(StoreDamagedError):
                return self._keyring.unseal(subject, f"{name} {stamp}", row[0])
        return None

    def put(self, subject: str, name: str, stamp: str, value: bytes) -> None:
        sealed = self._keyring.seal(subject, f"{name} {stamp}", value)
        query = "INSERT OR REPLACE INTO derived VALUES (?, ?, ?, ?)"
        self._db.execute(query, [subject, name, stamp, sealed])

    def clear(self, subject: str) -> None:
        self._db.execute("DELETE FROM derived WHERE subject = ?", [subject])
        self.bundles.drop(subject)


# An erased visit keeps its id and retry key, so a late retry is not taken for a new request.
_ERASE = "UPDATE visits SET status = 'erased', subject = NULL, reference_hash = NULL, sealed = NULL"


class VisitIndex:
    """This terminal's visits, each under its subject's key, and the ways to find one again."""

    def __init__(self, db: sqlite3.Connection, keyring: Keyring, identity: Identity) -> None:
        self._db = db
        self._keyring = keyring
        self._identity = identity

    def _hash(self, purpose: str, text: str | None) -> bytes | None:
        return None if text is None else self._identity.keyed_hash(f"{purpose} {text}")

    def save(
        self,
        visit_id: str,
        subject: str,
        status: str,
        content: bytes,
        *,
        retry_key: str | None,
        reference: str | None,
    ) -> None:
        hashes = [self._hash("retry", retry_key), self._hash("reference", reference)]
        sealed = self._keyring.seal(subject, f"visit {visit_id}", content)
        self._db.execute(
            """INSERT INTO visits
                (id, subject, status, retry_hash, reference_hash, sealed, position)
            VALUES (?, ?, ?, ?, ?, ?, (SELECT max(position) FROM events))
            ON CONFLICT (id) DO UPDATE SET subject = excluded.subject, status = excluded.status,
                reference_hash = excluded.reference_hash, sealed = excluded.sealed,
                position = excluded.position""",
            [visit_id, subject, status, *hashes, sealed],
        )

    def status(self, visit_id: str) -> str | None:
        """None only if there never was such a visit."""
        row = self._db.execute("SELECT status FROM visits WHERE id = ?", [visit_id]).fetchone()
        return row[0] if row else None

    def count(self, status: str) -> int:
        query = "SELECT count(*) FROM visits WHERE status = ?"
        return int(self._db.execute(query, [status]).fetchone()[0])

    def get(self, visit_id: str) -> bytes | None:
        query = "SELECT subject, sealed FROM visits WHERE id = ? AND sealed NOT NULL"
        row = self._db.execute(query, [visit_id]).fetchone()
        return self._keyring.unseal(row[0], f"visit {visit_id}", row[1]) if row else None

    def _ids(self, condition: str, values: Sequence[object]) -> list[str]:
        rows = self._db.execute(f"SELECT id FROM visits WHERE {condition}", values)
        return [visit_id for (visit_id,) in rows]

    def with_retry_key(self, key: str) -> str | None:
        return next(iter(self._ids("retry_hash = ?", [self._hash("retry", key)])), None)

    def with_reference(self, reference: str) -> list[str]:
        """Newest first."""
        hashed = self._hash("reference", reference)
        return self._ids("reference_hash = ? ORDER BY number DESC", [hashed])

    def with_status(self, status: str, limit: int = -1) -> list[str]:
        """Oldest first."""
        return self._ids("status = ? ORDER BY number LIMIT ?", [status, limit])

    def latest_with_status(self, status: str, limit: int) -> list[str]:
        return self._ids("status = ? ORDER BY number DESC LIMIT ?", [status, limit])

    def of_subject(self, subject: str, limit: int = -1) -> list[str]:
        """Newest first."""
        return self._ids("subject = ? ORDER BY number DESC LIMIT ?", [subject, limit])

    def latest(self, limit: int) -> list[str]:
        return self._ids("sealed NOT NULL ORDER BY number DESC LIMIT ?", [limit])

    def numbered(self, statuses: Sequence[str]) -> list[tuple[int, str]]:
        """The ids in those lists, each after its number, newest first."""
        among = f"status IN ({', '.join('?' * len(statuses))})"
        query = f"SELECT number, id FROM visits WHERE {among} ORDER BY number DESC"
        return self._db.execute(query, statuses).fetchall()

    def unchanged_since(self, status: str, position: int) -> list[str]:
        return self._ids("status = ? AND position <= ?", [status, position]) if position else []

    def erase(self, visit_id: str) -> None:
        self._db.execute(f"{_ERASE} WHERE id = ?", [visit_id])

    def erase_of_subject(self, subject: str) -> None:
        self._db.execute(f"{_ERASE} WHERE subject = ?", [subject])
