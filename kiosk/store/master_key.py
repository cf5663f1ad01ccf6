"""Where the master key is kept: a systemd credential, or a file that only its owner can read."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kiosk.store import files
from kiosk.store.cipher import KEY_BYTES, new_key
from kiosk.store.errors import WrongKeyError
from models.formats.atomic import remove_drafts, write_atomically

CREDENTIAL = "sigkiosk-key"
_HEX_KEY = re.compile(f"[0-9a-fA-F]{{{2 * KEY_BYTES}}}")


@dataclass(frozen=True)
class KeyFile:
    """One key in hex a line. There are two only in the middle of a rotation."""

    path: Path
    is_credential: bool = False

    @classmethod
    def of(cls, folder: Path) -> Self:
        credentials = os.environ.get("CREDENTIALS_DIRECTORY")
        if credentials and (credential := Path(credentials, CREDENTIAL)).exists():
            return cls(credential, is_credential=True)
        return cls(Path(os.environ.get("SIGKIOSK_KEY_FILE") or folder / files.MASTER_KEY))

    def read(self) -> list[bytes]:
        try:
            lines = self.path.read_text("utf-8-sig", errors="replace").split()
        except OSError as error:
            message = f"cannot read the master key {self.path}: {error.strerror}"
            raise WrongKeyError(message) from None
        if self._is_open_to_others():
            raise WrongKeyError(f"others can read the master key; run: chmod 600 {self.path}")
        if not lines or not all(map(_HEX_KEY.fullmatch, lines)):
            raise WrongKeyError(f"{self.path} does not hold a key of {2 * KEY_BYTES} hex digits")
        return [bytes.fromhex(line) for line in lines]

    def salvage(self) -> list[bytes]:
        """Whatever looks like a key in a file that may be missing or damaged."""
        text = self.path.read_text("utf-8", errors="replace") if self.path.exists() else ""
        return [bytes.fromhex(key) for key in _HEX_KEY.findall(text)]

    def write(self, keys: Sequence[bytes]) -> None:
        """A new file that `read` would refuse is not kept, so no store comes to depend on it."""
        is_new = not self.path.exists()
        remove_drafts(self.path)  # They would stay behind when the key is moved away.
        lines = "".join(f"{key.hex()}\n" for key in keys)
        write_atomically(self.path, lines.encode(), private=True)
        if is_new and self._is_open_to_others():
            self.path.unlink()
            raise WrongKeyError(
                f"others could read a key in {self.path.parent}: a FAT disk has no owner-only"
                " files, unless it is mounted with umask=077"
            )

    def _is_open_to_others(self) -> bool:
        return (
            os.name == "posix" and not self.is_credential and bool(self.path.stat().st_mode & 0o077)
        )

    def read_or_make(self) -> bytes:
        if not self.path.exists():
            self.write([new_key()])
        return self.read()[0]
