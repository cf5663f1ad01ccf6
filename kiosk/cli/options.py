"""What the commands share: their options, what they read from the user, and how they answer."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
import webencodings

from kiosk.errors import RefusedError
from kiosk.host import require_access
from kiosk.locale.phrases import Language
from models.scans.region import Region
from models.verification.decision import DEFAULT_PRESET, Preset, VerifierKind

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
    return webencodings.decode(content, "utf-8")[0]


def read_secret(question: str, *, twice: bool = False) -> str:
    """A secret that is typed unseen or piped in, so that it stays out of the shell's history."""
    if sys.stdin.isatty():
        return str(click.prompt(question, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.read(_MAX_SMALL_FILE_BYTES).removeprefix("\ufeff").strip()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_Command = TypeVar("_Command", bound=Callable[..., Any])

_SHARED: dict[str, dict[str, Any]] = {
    "data": {
        "type": click.Path(file_okay=False, readable=False, path_type=Path),
        "metavar": "DIR",
        "help": "The data folder. Default: $SIGKIOSK_DATA, or the platform's usual place.",
    },
    "verifier": {
        "type": click.Choice([kind.value for kind in VerifierKind]),
        "help": "'papers' decides from the two papers' pipelines alone. Default: fused.",
    },
    "preset": {
        "type": click.Choice([preset.value for preset in Preset]),
        "help": f"The percentage of skilled forgeries let through. Default: {DEFAULT_PRESET}.",
    },
}


def before_the_command(group: _Command, names: Sequence[str] = tuple(_SHARED)) -> _Command:
    """Lets the shared options also stand before the command's name."""

    def remember(ctx: click.Context, option: click.Parameter, value: object) -> None:
        if value is not None:
            ctx.meta[f"sigkiosk.{option.name}"] = value

    for name in reversed(names):
        option = click.option(f"--{name}", expose_value=False, callback=remember, **_SHARED[name])
        group = option(group)
    return group


def data_group(group: _Command) -> _Command:
    """Lets `--data` stand between a group's name and its command's."""
    return before_the_command(group, ["data"])


def _shared(name: str, convert: Callable[[Any], object]) -> Callable[[_Command], _Command]:
    def resolve(ctx: click.Context, _: click.Parameter, value: object) -> object:
        return convert(value or ctx.meta.get(f"sigkiosk.{name}"))

    return click.option(f"--{name}", callback=resolve, **_SHARED[name])


def _data_folder(given: Path | None) -> Path:
    if named := given or os.environ.get("SIGKIOSK_DATA"):
        require_access(folder := Path(named).expanduser())
        return folder
    # The import is deferred, since `sigkiosk --help` loads this module.
    import platformdirs

    return platformdirs.user_data_path("sigkiosk", appauthor=False)


def data(command: _Command) -> _Command:
    """Adds `data: Path`, which need not exist."""
    return _shared("data", _data_folder)(command)


def verifier(command: _Command) -> _Command:
    """Adds `verifier: VerifierKind | None`. None leaves it to the settings or the default."""
    return _shared("verifier", lambda given: given and VerifierKind(given))(command)


def preset(command: _Command) -> _Command:
    """Adds `preset: Preset | None`. None leaves it to the settings or the default."""
    return _shared("preset", lambda given: given and Preset(given))(command)


def pad(command: _Command) -> _Command:
    """Adds `name: str | None`."""
    about = "Such as wacom4:/dev/ttyUSB0. Default: the settings' pad, or the best one found."
    return click.option("--pad", "name", metavar="KIND:PATH", help=about)(command)


def language(command: _Command) -> _Command:
    """Adds `language: Language | None`."""
    codes = click.Choice(get_args(Language))
    return click.option("--language", type=codes, help="The screens' language.")(command)


def region(command: _Command) -> _Command:
    """Adds `region: Region | None`."""
    about = "Where on a picture the signature is, in percent from the top left: 50,55,100,90."
    option = click.option("--region", type=Region.parse, metavar="L,T,R,B", help=about)
    return option(command)


def as_json(command: _Command) -> _Command:
    """Adds `as_json: bool`."""
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")(command)


class _OutputFile(click.Path):
    """A file to write. Its folder is checked first, or minutes of work could be lost."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not (folder := Path(value).parent).is_dir():
            self.fail(f"there is no folder {folder}", param, ctx)
        return super().convert(value, param, ctx)


# Unchecked: whatever opens it knows best what to say of it.
ANY_PATH = click.Path(path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT_FILE = _OutputFile(dir_okay=False, path_type=Path)
OUTPUT_FOLDER = click.Path(file_okay=False, path_type=Path)

EVERY_CORE = -1

calibration_option = click.option(
    "--calibration",
    type=EXISTING_FILE,
    help="A file from `calibrate`. Default: the shipped one.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    callback=lambda ctx, option, jobs: jobs or EVERY_CORE,
    help="Processes to use. Default: one a core.",
)
