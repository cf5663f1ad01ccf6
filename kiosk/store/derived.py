"""A cache of what is computed from a signer's ink, under that signer's key."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from kiosk.store.cipher import unseal
from kiosk.store.errors import StoreDamagedError
from kiosk.store.keyring import Keyring


def name_for_entry(entry_id: str) -> str:
    """The name of what is derived from one entry's payload, and is deleted with it."""
    return f"entry {entry_id}"


class Derived:
    """`stamp` names what a value was computed from. A stale or damaged value is simply absent."""

    def __init__(self, db: sqlite3.Connection, keyring: Keyring) -> None:
        self._db = db
        self._keyring = keyring

    def get(self, subject: str, name: str, stamp: str) -> bytes | None:
        query = "SELECT sealed FROM derived WHERE subject = ? AND name = ? AND stamp = ?"
        if row := self._db.execute(query, [subject, name, stamp]).fetchone():
            with suppress(StoreDamagedError):
                return self._keyring.unseal(subject, f"{name} {stamp}", row[0])
        return None

    def of_all(self, kind: str, name: str, stamp: str) -> Iterator[tuple[str, bytes | None]]:
        # The plus sign keeps SQLite off the index of names, whose order is random on the disk.
        query = """SELECT id, wrapped, sealed FROM subjects JOIN keys USING (slot)
            LEFT JOIN derived ON subject = id AND derived.name = ? AND stamp = ? WHERE +kind = ?"""
        purpose = f"{name} {stamp}"
        for subject, wrapped, sealed in self._db.execute(query, [name, stamp, kind]):
            try:
                value = sealed and unseal(self._keyring.unwrap(subject, wrapped), purpose, sealed)
            except StoreDamagedError:
                value = None
            yield subject, value

    def put(self, subject: str, name: str, stamp: str, value: bytes) -> None:
        sealed = self._keyring.seal(subject, f"{name} {stamp}", value)
        query = "INSERT OR REPLACE INTO derived VALUES (?, ?, ?, ?)"
        self._db.execute(query, [subject, name, stamp, sealed])

    def clear(self, subject: str) -> None:
        self._db.execute("DELETE FROM derived WHERE subject = ?", [subject])
