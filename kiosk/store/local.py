"""Named values that belong to this terminal alone, encrypted under its own key."""

import sqlite3
from typing import TypeVar

from kiosk.store.codec import decode, encode
from kiosk.store.errors import StoreDamagedError
from kiosk.store.keyring import Keyring

_Record = TypeVar("_Record")


class Local:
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
