"""The backup file: an age file (age-encryption.org/v1) of one line of JSON and then the database.

It is encrypted to the public half of the recovery key, so the board cannot read its own backups.
The master key travels in the JSON line, and never lies unencrypted in any copy.
"""

import base64
import io
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import pyrage

from kiosk.errors import RefusedError
from models.formats.atomic import replacing

FORMAT = 1


class BadBackupError(RefusedError):
    code = "bad-backup"


@dataclass(frozen=True)
class Manifest:
    """What a backup holds beside the database: its keys, and small files such as the settings."""

    master_keys: Sequence[bytes] = field(repr=False)
    files: Mapping[str, bytes]


def new_recovery_key() -> str:
    return str(pyrage.x25519.Identity.generate())


def recovery_key_in(text: str) -> str:
    """Finds the key in a saved file, or as someone typed it from paper."""
    found = re.search("AGE-SECRET-KEY-1[0-9A-Z]{58}", "".join(text.split()).upper())
    try:
        return str(pyrage.x25519.Identity.from_str(found[0] if found else ""))
    except pyrage.IdentityError:
        raise BadBackupError(
            "that is not a recovery key, or it has a slip: it is AGE-SECRET-KEY-1 and 58 more"
            " letters and digits"
        ) from None


def recipient_of(recovery_key: str) -> str:
    return str(pyrage.x25519.Identity.from_str(recovery_key).to_public())


def write_archive(path: Path, recipient: str, manifest: Manifest, database: Path) -> None:
    first_line = {
        "format": FORMAT,
        "master_keys": [key.hex() for key in manifest.master_keys],
        "files": {name: base64.b64encode(data).decode() for name, data in manifest.files.items()},
    }
    with database.open("rb") as rest, replacing(path, private=True) as file:
        source = _Joined(f"{json.dumps(first_line)}\n".encode(), rest)
        sink = _Sink(file)
        try:
            pyrage.encrypt_io(source, sink, [pyrage.x25519.Recipient.from_str(recipient)])
        finally:
            sink.raise_failure()


def read_archive(path: Path, recovery_key: str, database: Path) -> Manifest:
    """Writes the database out. Raises unless the whole file is as it was written."""
    with path.open("rb") as source, replacing(database, private=True) as file:
        sink = _Sink(file, first_line=bytearray())
        try:
            pyrage.decrypt_io(source, sink, [pyrage.x25519.Identity.from_str(recovery_key)])
        except (pyrage.DecryptError, OSError) as error:
            sink.raise_failure()
            if "No matching keys" in str(error):
                raise BadBackupError(f"{path} was made for another recovery key") from None
            raise BadBackupError(f"{path} is cut short, damaged, or not a backup") from None
        sink.raise_failure()
    return _manifest(path, bytes(sink.first_line or b""))


def _manifest(path: Path, line: bytes) -> Manifest:
    try:
        listed = json.loads(line)
        if listed["format"] > FORMAT:
            raise BadBackupError(f"{path} is from a later sigkiosk: upgrade this one")
        files = {Path(name).name: base64.b64decode(data) for name, data in listed["files"].items()}
        return Manifest([bytes.fromhex(key) for key in listed["master_keys"]], files)
    except (ValueError, KeyError, TypeError):
        raise BadBackupError(f"{path} is not a sigkiosk backup") from None


class _Joined:
    """Reads as some bytes followed by a file."""

    def __init__(self, first: bytes, rest: BinaryIO) -> None:
        self._first = io.BytesIO(first)
        self._rest = rest

    def read(self, size: int) -> bytes:
        return self._first.read(size) or self._rest.read(size)


class _Sink:
    """A file for pyrage to write to. It keeps the first line back, if asked.

    It also keeps a write's error, which pyrage may lose.
    """

    def __init__(self, file: BinaryIO, first_line: bytearray | None = None) -> None:
        self._file = file
        self.first_line = first_line
        self._failure: OSError | None = None

    def write(self, data: bytes) -> int:
        rest = data
        if self.first_line is not None and not self.first_line.endswith(b"\n"):
            start, line_end, rest = data.partition(b"\n")
            self.first_line += start + line_end
        try:
            self._file.write(rest)
        except OSError as error:
            self._failure = error
            raise
        return len(data)

    def flush(self) -> None:
        """`replacing` does it."""

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure
