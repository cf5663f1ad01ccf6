"""This terminal's visits, encrypted, and the ways to find one again."""

import sqlite3
from collections.abc import Sequence

from kiosk.store.identity import Identity
from kiosk.store.keyring import Keyring

# An erased visit keeps its id and retry key, so a late retry is not taken for a new request.
_ERASE = "UPDATE visits SET status = 'erased', subject = NULL, reference_hash = NULL, sealed = NULL"


class VisitIndex:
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

    def unchanged_since(self, status: str, position: int) -> list[str]:
        return self._ids("status = ? AND position <= ?", [status, position]) if position else []

    def erase(self, visit_id: str) -> None:
        self._db.execute(f"{_ERASE} WHERE id = ?", [visit_id])

    def erase_of_subject(self, subject: str) -> None:
        self._db.execute(f"{_ERASE} WHERE subject = ?", [subject])
