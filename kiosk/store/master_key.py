"""Where the master key is kept: a systemd credential, or a file that only its owner can read."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kiosk.store import files
from kiosk.store.cipher import KEY_BYTES, new_key
from kiosk.store.errors import WrongKeyError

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
        if os.name == "posix" and not self.is_credential and self.path.stat().st_mode & 0o077:
            raise WrongKeyError(f"others can read the master key; run: chmod 600 {self.path}")
        if not lines or not all(map(_HEX_KEY.fullmatch, lines)):
            raise WrongKeyError(f"{self.path} does not hold a key of {2 * KEY_BYTES} hex digits")
        return [bytes.fromhex(line) for line in lines]

    def salvage(self) -> list[bytes]:
        """Whatever looks like a key in a file that may be missing or damaged."""
        text = self.path.read_text("utf-8", errors="replace") if self.path.exists() else ""
        return [bytes.fromhex(key) for key in _HEX_KEY.findall(text)]

    def write(self, keys: Sequence[bytes]) -> None:
        # What a power cut left of an earlier write would stay behind when the key is moved away.
        for partial in self.path.parent.glob(f".{glob.escape(self.path.name)}.partial-*"):
            partial.unlink()
        files.write_file(self.path, "".join(f"{key.hex()}\n" for key in keys).encode())

    def read_or_make(self) -> bytes:
        if not self.path.exists():
            self.write([new_key()])
        return self.read()[0]
