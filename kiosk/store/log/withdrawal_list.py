"""The lists of withdrawals, kept outside the database so that a restore cannot undo one.

A withdrawal is an event such as an erasure or a suspension. The lists hold only random UUIDs.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kiosk.lines import bounded_lines
from kiosk.store.log.kinds import Trait, kinds_with
from models.formats.atomic import give_to_folder_owner

_KINDS = kinds_with(Trait.WITHDRAWAL)
_MAX_CLOCK = 2**53
_MAX_LINE_BYTES = 128


class Withdrawal(NamedTuple):
    """An event that a restore must not undo.

    These are fields of its entry, so an audit export serves as a list too.
    """

    clock: int
    kind: str
    subject: str


def withdrawals_in(db: sqlite3.Connection, after_position: int = 0) -> Iterator[Withdrawal]:
    """Those in a database. Entries are not encrypted, so no key is needed."""
    query = f"""SELECT clock, kind, subject FROM events
        WHERE position > ? AND kind IN ({", ".join("?" * len(_KINDS))})"""
    return (Withdrawal(*row) for row in db.execute(query, [after_position, *_KINDS]))


def read_withdrawals(path: Path, from_byte: int = 0) -> set[Withdrawal]:
    """Those in a list. A line that a power cut or `from_byte` tore is passed over."""
    withdrawals = set()
    with path.open("rb") as file:
        if from_byte:  # A pipe cannot seek.
            file.seek(from_byte)
        for line in bounded_lines(file):
            with suppress(ValueError, KeyError, TypeError, OverflowError, RecursionError):
                if any(kind in line for kind in _KINDS):
                    row = json.loads(line)
                    withdrawal = Withdrawal(int(row["clock"]), row["kind"], str(row["subject"]))
                    if withdrawal.kind in _KINDS and withdrawal.clock < _MAX_CLOCK:
                        withdrawals.add(withdrawal)
    return withdrawals


def append_withdrawals(path: Path, withdrawals: Iterable[Withdrawal]) -> None:
    with open(path, "a", encoding="utf-8", opener=_owner_only) as file:
        # Each line starts with its own line break, so a torn one cannot swallow the next.
        file.writelines(f"\n{json.dumps(withdrawal._asdict())}" for withdrawal in withdrawals)
        file.flush()
        os.fsync(file.fileno())
    give_to_folder_owner(path, path.parent)


def complete_withdrawals(path: Path, withdrawals: Iterable[Withdrawal]) -> None:
    """Appends those that the list lacks."""
    if unlisted := set(withdrawals) - (read_withdrawals(path) if path.exists() else set()):
        append_withdrawals(path, sorted(unlisted))


def extend_withdrawals(path: Path, latest: Sequence[Withdrawal]) -> None:
    """As `complete_withdrawals`, for the latest ones: it reads only where they could already be."""
    size = path.stat().st_size if path.exists() else 0
    listed = read_withdrawals(path, max(0, size - len(latest) * _MAX_LINE_BYTES)) if size else set()
    if unlisted := set(latest) - listed:
        append_withdrawals(path, sorted(unlisted))


def _owner_only(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
