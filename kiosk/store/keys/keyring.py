"""Every subject's key, wrapped by the master key."""

import sqlite3
import uuid
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from kiosk.store.errors import StoreDamagedError
from kiosk.store.keys.cipher import SEALED_KEY_BYTES, new_key, seal, unseal

_WRAPPED = "SELECT id, slot, wrapped FROM subjects JOIN keys USING (slot)"


class Keyring:
    """The subjects' keys, unwrapped as they are needed.

    It lives for one transaction, so a key that another process destroys is not remembered.
    """

    def __init__(self, db: sqlite3.Connection, master: bytes) -> None:
        self._db = db
        self.master = master
        self._keys: dict[str, bytes] = {}

    @classmethod
    def opened_by(
        cls, db: sqlite3.Connection, masters: Iterable[bytes], subject: str
    ) -> Self | None:
        """The keyring under whichever of those master keys unwraps that subject's key."""
        for keyring in (cls(db, master) for master in masters):
            with suppress(StoreDamagedError):
                keyring.key_of(subject)
                return keyring
        return None

    def add(self, kind: str) -> str:
        """Makes a subject with a key of its own, and gives its random UUID."""
        subject = uuid.uuid4().hex
        self.adopt(subject, kind, new_key())
        return subject

    def adopt(self, subject: str, kind: str, key: bytes) -> None:
        wrapped = seal(self.master, f"key {subject}", key)
        slot = self._db.execute("INSERT INTO keys (wrapped) VALUES (?)", [wrapped]).lastrowid
        query = "INSERT INTO subjects (id, kind, slot) VALUES (?, ?, ?)"
        self._db.execute(query, [subject, kind, slot])
        self._keys[subject] = key

    def unwrap(self, subject: str, wrapped: bytes) -> bytes:
        return unseal(self.master, f"key {subject}", wrapped)

    def key_of(self, subject: str) -> bytes:
        if subject not in self._keys:
            row = self._db.execute(f"{_WRAPPED} WHERE id = ?", [subject]).fetchone()
            if row is None:
                raise StoreDamagedError(f"the key of {subject} is missing")
            self._keys[subject] = self.unwrap(subject, row[2])
        return self._keys[subject]

    def seal(self, subject: str, purpose: str, plain: bytes) -> bytes:
        return seal(self.key_of(subject), purpose, plain)

    def unseal(self, subject: str, purpose: str, sealed: bytes) -> bytes:
        return unseal(self.key_of(subject), purpose, sealed)

    def destroy(self, subject: str) -> None:
        query = "UPDATE keys SET wrapped = ? WHERE slot = (SELECT slot FROM subjects WHERE id = ?)"
        self._db.execute(query, [bytes(SEALED_KEY_BYTES), subject])
        self._db.execute("DELETE FROM subjects WHERE id = ?", [subject])
        self._keys.pop(subject, None)

    def rewrap(self, master: bytes) -> None:
        rewrapped = [
            (seal(master, f"key {subject}", self.unwrap(subject, wrapped)), slot)
            for subject, slot, wrapped in self._db.execute(_WRAPPED)
        ]
        self._db.executemany("UPDATE keys SET wrapped = ? WHERE slot = ?", rewrapped)
        self.master = master
