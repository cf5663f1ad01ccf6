"""What a command reads from its user, and how it answers: text or JSON, and an exit status."""

import hashlib
import json
import sys
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path

import click

from kiosk.errors import RefusedError

_MAX_SMALL_FILE_BYTES = 1_000_000


class Exit(IntEnum):
    """A command's exit status."""

    DONE = 0
    NOT_ACCEPTED = 1
    BAD_INPUT = 2
    COULD_NOT_RUN = 3


def report(as_json: bool, fields: Mapping[str, object], text: str) -> None:
    """Prints a command's result on standard output, for a program or for a person."""
    click.echo(json.dumps(fields, allow_nan=False) if as_json else text)


def columns(rows: list[list[object]], when_empty: str) -> str:
    """The rows as a text table."""
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(lines) or when_empty


def read_small(path: Path) -> str:
    """The text of a key or a receipt, as an editor or a shell's `>` may have saved it."""
    with path.open("rb") as file:
        content = file.read(_MAX_SMALL_FILE_BYTES + 1)
    if len(content) > _MAX_SMALL_FILE_BYTES:
        raise RefusedError(f"{path} is too large to be a key or a receipt")
    if b"\0" in content:
        raise RefusedError(f"{path} is not UTF-8 text: save it as UTF-8")
    return content.decode("utf-8-sig", errors="replace")


def read_secret(question: str, *, twice: bool = False) -> str:
    """A secret that is typed unseen or piped in, so that it stays out of the shell's history."""
    if sys.stdin.isatty():
        return str(click.prompt(question, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.read(_MAX_SMALL_FILE_BYTES).removeprefix("\ufeff").strip()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
