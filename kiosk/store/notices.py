"""What a restore must not undo, in lists outside the database. They hold only random UUIDs."""

import io
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kiosk.lines import bounded_lines
from kiosk.store import entry
from models.formats.atomic import give_to_folder_owner

NOTICED = (
    entry.TOMBSTONE,
    entry.SUSPENDED,
    entry.RESUMED,
    entry.SIGNATURE_REMOVED,
    entry.SIGNATURES_REPLACED,
    entry.PIN_RESET,
    entry.RECOVERY_KEY_REPLACED,
)
_MAX_CLOCK = 2**53
_MAX_LINE_BYTES = 128


class Notice(NamedTuple):
    """Those fields of an entry, so an audit export serves as a list too."""

    clock: int
    kind: str
    subject: str


def notices_in(db: sqlite3.Connection, after_position: int = 0) -> Iterator[Notice]:
    """Entries are not encrypted, so no key is needed."""
    query = f"""SELECT clock, kind, subject FROM events
        WHERE position > ? AND kind IN ({", ".join("?" * len(NOTICED))})"""
    return (Notice(*row) for row in db.execute(query, [after_position, *NOTICED]))


def read_notices(path: Path, from_byte: int = 0) -> set[Notice]:
    """Those in a list. A line that a power cut or `from_byte` tore is passed over."""
    notices = set()
    with path.open("rb") as raw, io.TextIOWrapper(raw, "utf-8-sig", "replace") as file:
        if from_byte:  # A pipe cannot seek.
            raw.seek(from_byte)
        for line in bounded_lines(file):
            with suppress(ValueError, KeyError, TypeError, OverflowError, RecursionError):
                if any(kind in line for kind in NOTICED):
                    row = json.loads(line)
                    notice = Notice(int(row["clock"]), row["kind"], str(row["subject"]))
                    if notice.kind in NOTICED and notice.clock < _MAX_CLOCK:
                        notices.add(notice)
    return notices


def append_notices(path: Path, notices: Iterable[Notice]) -> None:
    with open(path, "a", encoding="utf-8", opener=_owner_only) as file:
        # Each line starts with its own line break, so a torn one cannot swallow the next.
        file.writelines(f"\n{json.dumps(notice._asdict())}" for notice in notices)
        file.flush()
        os.fsync(file.fileno())
    give_to_folder_owner(path, path.parent)


def complete_notices(path: Path, notices: Iterable[Notice]) -> None:
    """Appends those that the list lacks."""
    if unlisted := set(notices) - (read_notices(path) if path.exists() else set()):
        append_notices(path, sorted(unlisted))


def extend_notices(path: Path, latest: Sequence[Notice]) -> None:
    """As `complete_notices`, for the latest ones: it reads only where they could already be."""
    size = path.stat().st_size if path.exists() else 0
    listed = read_notices(path, max(0, size - len(latest) * _MAX_LINE_BYTES)) if size else set()
    if unlisted := set(latest) - listed:
        append_notices(path, sorted(unlisted))


def _owner_only(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
