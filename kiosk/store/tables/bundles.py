"""Bundles: one value of each of some hundreds of signers, cached under a single key.

Opening each signer's own key takes most of a search among thousands. A bundle's key is worked out
from all its members' wrapped keys, so destroying any one of those destroys it too, and an erasure
is as final as without it.
"""

import hmac
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

import msgspec

from kiosk.store.errors import StoreDamagedError
from kiosk.store.keys.keyring import Keyring, seal, unseal

_SLOTS = 512


@dataclass(frozen=True, repr=False)
class SignerBundle:
    """The subjects of one kind in a run of key slots, oldest first."""

    number: int
    subjects: Sequence[str]
    key: bytes


class Bundles:
    """The bundles' rows, which lie in the cache's table. A stale or damaged one is absent."""

    def __init__(self, db: sqlite3.Connection, keyring: Keyring) -> None:
        self._db = db
        self._keyring = keyring

    def of_kind(self, kind: str) -> list[SignerBundle]:
        # The plus sign keeps SQLite off the index by kind, after which it would have to sort.
        query = f"""SELECT slot / {_SLOTS}, id, wrapped FROM subjects JOIN keys USING (slot)
            WHERE +kind = ? ORDER BY slot"""
        found = []
        for number, rows in groupby(self._db.execute(query, [kind]), lambda row: row[0]):
            _, subjects, wrapped = zip(*rows, strict=True)
            key = hmac.digest(self._keyring.master, b"bundle" + b"".join(wrapped), "sha256")
            found.append(SignerBundle(number, subjects, key))
        return found

    def get(self, bundle: SignerBundle, name: str, stamp: str) -> list[bytes] | None:
        query = "SELECT sealed FROM derived WHERE subject = ? AND name = ? AND stamp = ?"
        if row := self._db.execute(query, [f"bundle {bundle.number}", name, stamp]).fetchone():
            with suppress(StoreDamagedError):
                packed = unseal(bundle.key, f"{name} {stamp}", row[0])
                return msgspec.msgpack.decode(packed, type=list[bytes])
        return None

    def put(self, bundle: SignerBundle, name: str, stamp: str, values: Sequence[bytes]) -> None:
        sealed = seal(bundle.key, f"{name} {stamp}", msgspec.msgpack.encode(values))
        query = "INSERT OR REPLACE INTO derived VALUES (?, ?, ?, ?)"
        self._db.execute(query, [f"bundle {bundle.number}", name, stamp, sealed])

    def drop(self, subject: str) -> None:
        """Deletes those that the subject is in."""
        own = f"SELECT 'bundle ' || (slot / {_SLOTS}) FROM subjects WHERE id = ?"
        self._db.execute(f"DELETE FROM derived WHERE subject = ({own})", [subject])
