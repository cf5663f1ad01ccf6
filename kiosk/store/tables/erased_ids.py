"""Which signers' ids were erased, each as a mark: a hash that only this terminal's key can make.

A copy of the marks lies beside the backups, for the ids that a backup is too old to hold. It is a
sorted file of its own, since a mark in the list of withdrawals would tie an id to its subject.
"""

import re
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from kiosk.lines import bounded_lines
from kiosk.store.keys.identity import Identity
from kiosk.store.tables.local import LocalValues, local_names
from kiosk.store.tables.names import folded
from models.formats.atomic import write_atomically

_PREFIX = "erased "
_MARK = re.compile("[0-9a-f]{16}")


def mark_of(identity: Identity, signer_id: str) -> str:
    return identity.keyed_hash(f"{_PREFIX}{folded(signer_id)}")[:8].hex()


def keep_marks(local: LocalValues, marks: Iterable[str]) -> None:
    for mark in sorted(marks):
        local.put(_PREFIX + mark, True)


def has_mark(local: LocalValues, mark: str) -> bool:
    return bool(local.get(_PREFIX + mark, bool))


def marks_of(local: LocalValues) -> set[str]:
    return local.names(_PREFIX)


def marks_in(db: sqlite3.Connection) -> set[str]:
    """Those in a database. They are the names of values, so no key is needed."""
    return local_names(db, _PREFIX)


def read_marks(path: Path) -> set[str]:
    with path.open("rb") as file:
        return set(filter(_MARK.fullmatch, map(str.strip, bounded_lines(file))))


def complete_marks(path: Path, marks: set[str]) -> None:
    """Adds those that the file lacks."""
    listed = read_marks(path) if path.exists() else set()
    if marks - listed:
        lines = (f"{mark}\n" for mark in sorted(marks | listed))
        write_atomically(path, "".join(lines).encode(), private=True)
