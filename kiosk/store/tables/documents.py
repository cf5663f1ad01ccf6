"""The tables of documents, and of what each request adds to one. No fleet gets them.

A document is a subject with a key of its own and no events. Its bytes are in parts, so that no
transaction is long and no more than one part is in memory. Erasing it destroys the key at once,
and leaves the parts to `delete_loose_parts`.
"""

import sqlite3
from enum import StrEnum
from typing import NamedTuple

from kiosk.store.errors import StoreDamagedError
from kiosk.store.keys.keyring import Keyring
from kiosk.store.tables.subjects import SubjectKind

PART_BYTES = 512 * 1024


class SealState(StrEnum):
    """How far one request's copy of a document has come."""

    OPEN = "open"  # people are still signing
    DUE = "due"  # all have signed, and the seal is still to be made
    SEALED = "sealed"
    VOID = "void"  # the request ended badly


class SealRow(NamedTuple):
    """One request's use of a document. `subject` owns the request, and the key of its content."""

    visit: str
    subject: str
    document: str
    state: str


class DocumentTables:
    """The documents, each under its own key, and the requests that use them."""

    def __init__(self, db: sqlite3.Connection, keyring: Keyring) -> None:
        self._db = db
        self._keyring = keyring

    def add(self, record: bytes) -> str:
        document = self._keyring.add(SubjectKind.DOCUMENT)
        sealed = self._keyring.seal(document, "document", record)
        self._db.execute("INSERT INTO documents VALUES (?, ?)", [document, sealed])
        return document

    def record(self, document: str) -> bytes | None:
        """None if it was erased, or never was."""
        row = self._db.execute("SELECT sealed FROM documents WHERE id = ?", [document]).fetchone()
        return self._keyring.unseal(document, "document", row[0]) if row else None

    def exists(self, document: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM documents WHERE id = ?", [document]).fetchone())

    def has_any(self) -> bool:
        query = "SELECT 1 FROM documents UNION ALL SELECT 1 FROM erased_documents"
        return bool(self._db.execute(query).fetchone())

    def put_part(self, document: str, number: int, content: bytes) -> None:
        sealed = self._keyring.seal(document, f"part {number}", content)
        self._db.execute("INSERT INTO document_parts VALUES (?, ?, ?)", [document, number, sealed])

    def part(self, document: str, number: int) -> bytes:
        query = "SELECT sealed FROM document_parts WHERE document = ? AND number = ?"
        if not (row := self._db.execute(query, [document, number]).fetchone()):
            raise StoreDamagedError(f"part {number} of document {document} is missing")
        return self._keyring.unseal(document, f"part {number}", row[0])

    def unused(self) -> list[str]:
        """Those that no request is signing, or has signed."""
        query = "SELECT id FROM documents EXCEPT SELECT document FROM seals WHERE state != ?"
        return [document for (document,) in self._db.execute(query, [SealState.VOID])]

    def erase(self, document: str) -> None:
        self._db.execute("DELETE FROM documents WHERE id = ?", [document])
        self._db.execute("INSERT OR IGNORE INTO erased_documents VALUES (?)", [document])
        self._keyring.destroy(document)

    def has_loose_parts(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM erased_documents").fetchone())

    def delete_loose_parts(self, limit: int) -> None:
        """Frees the room of a few parts whose key is destroyed."""
        query = """DELETE FROM document_parts WHERE rowid IN (SELECT rowid FROM document_parts
            WHERE document IN (SELECT id FROM erased_documents) LIMIT ?)"""
        if self._db.execute(query, [limit]).rowcount < limit:
            self._db.execute("DELETE FROM erased_documents")

    def reusable_bytes(self) -> int:
        """The room in the database that deleted rows have left."""
        query = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        return int(self._db.execute(query).fetchone()[0])

    def put_seal(self, row: SealRow, content: bytes = b"") -> None:
        sealed = self._keyring.seal(row.subject, f"{row.state} {row.visit}", content)
        self._db.execute("INSERT OR REPLACE INTO seals VALUES (?, ?, ?, ?, ?)", [*row, sealed])

    def _seals(self, column: str, value: str) -> list[SealRow]:
        query = f"SELECT visit, subject, document, state FROM seals WHERE {column} = ?"
        return list(map(SealRow._make, self._db.execute(query, [value])))

    def seal_of(self, visit_id: str) -> SealRow | None:
        return next(iter(self._seals("visit", visit_id)), None)

    def seals_in(self, state: SealState) -> list[SealRow]:
        return self._seals("state", state)

    def content(self, row: SealRow) -> bytes:
        query = "SELECT sealed FROM seals WHERE visit = ?"
        (sealed,) = self._db.execute(query, [row.visit]).fetchone()
        return self._keyring.unseal(row.subject, f"{row.state} {row.visit}", sealed)

    def erase_of_subject(self, subject: str) -> None:
        """Erases that subject's seals, and each document that only those requests used."""
        for row in self._seals("subject", subject):
            self._db.execute("DELETE FROM seals WHERE visit = ?", [row.visit])
            if all(one.state == SealState.VOID for one in self._seals("document", row.document)):
                self.erase(row.document)
