"""Lists of erased subjects outside the database, for a restore to learn from."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from kiosk.store.entry import TOMBSTONE
from kiosk.store.files import give_to_folder_owner


def read_erasures(path: Path) -> set[str]:
    """Reads such a list, or an audit export. A line that a power cut tore is passed over."""
    erased = set()
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                if TOMBSTONE in line and (entry := json.loads(line))["kind"] == TOMBSTONE:
                    erased.add(str(entry["subject"]))
    return erased


def append_erasures(path: Path, subjects: Iterable[str]) -> None:
    # Each line starts with its own line break, so a torn one cannot swallow the next.
    lines = (f"\n{json.dumps({'kind': TOMBSTONE, 'subject': subject})}" for subject in subjects)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(lines)
        file.flush()
        os.fsync(file.fileno())
    give_to_folder_owner(path, path.parent)
