"""The options and kinds of path that several commands share. An option is a decorator."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from kiosk.host import require_access
from kiosk.locale.phrases import Language
from models.verification.decision import DEFAULT_PRESET, Preset, VerifierKind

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
