"""What the commands that use the store have in common."""

import functools
import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from kiosk.cli import options
from kiosk.errors import RefusedError
from kiosk.service.service import Service
from models.formats.atomic import replacing

_MAX_SMALL_FILE_BYTES = 1_000_000


def with_service(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Adds --data and --json, and passes the open service first. The store must exist."""

    @functools.wraps(command)
    def opened(data: Path, **arguments: Any) -> int | None:
        with Service.open(data) as service:
            return command(service, **arguments)

    return options.data(options.as_json(opened))


def read_small(path: Path) -> str:
    """A key or a receipt, as an editor or a shell's `>` may have saved it."""
    with path.open("rb") as file:
        content = file.read(_MAX_SMALL_FILE_BYTES + 1)
    if len(content) > _MAX_SMALL_FILE_BYTES:
        raise RefusedError(f"{path} is too large to be a key or a receipt")
    if b"\0" in content:
        raise RefusedError(f"{path} is not UTF-8 text: save it as UTF-8")
    return content.decode("utf-8-sig", errors="replace")


def read_secret(question: str, *, twice: bool = False) -> str:
    """Typed unseen or piped in, so that it stays out of the shell's history."""
    if sys.stdin.isatty():
        return str(click.prompt(question, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.read(_MAX_SMALL_FILE_BYTES).removeprefix("\ufeff").strip()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def private_output(path: Path, service: Service) -> Iterator[BinaryIO]:
    """For a file of personal data. In the data folder, it would outlive an erasure."""
    if service.store.folder.resolve() in path.resolve().parents:
        raise RefusedError(f"{path} is in the data folder: write it somewhere else")
    if path.exists() and not path.is_file():
        raise RefusedError(f"{path} is not an ordinary file")
    with replacing(path, private=True) as file:
        yield file


def columns(rows: list[list[object]], when_empty: str) -> str:
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(lines) or when_empty
