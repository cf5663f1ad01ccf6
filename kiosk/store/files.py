"""The files of a data folder, and how to write one so that a power cut leaves old or new."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

DATABASE = "store.db"
MASTER_KEY = "master.key"
# Written last when a store is made, so it also tells a lost store from one that never was.
PUBLIC_KEY = "terminal.pem"
# Random UUIDs, kept outside the database so that a restore still learns of them when it is ruined.
ERASURES = "erasures.jsonl"
SCRATCH = "scratch"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Gives an owner-only file that takes the place of `path` once it is whole and on disk."""
    try:
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.partial-")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        move_into_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def move_into_place(source: Path, path: Path) -> None:
    give_to_folder_owner(source, path.parent)
    source.replace(path)
    if os.name == "posix":
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def give_to_folder_owner(path: Path, folder: Path) -> None:
    """A command run with sudo must not leave files that the kiosk's own user cannot open."""
    if os.name == "posix" and os.geteuid() == 0 and (owner := folder.stat()).st_uid != 0:
        os.chown(path, owner.st_uid, owner.st_gid)
