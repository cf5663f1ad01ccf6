"""A terminal's first set-up: its settings and keys, and the roll-out file that answers for it."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from kiosk import host
from kiosk.errors import RefusedError
from kiosk.service.access.staff import Staff
from kiosk.service.backups.backup import has_recovery_key, make_recovery_key
from kiosk.service.board import BOARD_FILE, tie_to_this_board
from kiosk.service.service import Service
from kiosk.settings import SETTINGS_FILE, SettingsError, parse_toml, settings_from
from kiosk.store.keys.key_choice import lies_on_card
from kiosk.store.keys.key_hardware import KeyPlace
from models.formats.atomic import write_atomically

_PIN = re.compile(rb"""(\bpin["']?\s*=\s*["']+)([^"'\n]+)""")


@dataclass(frozen=True)
class FirstOperator:
    name: str
    pin: str = field(repr=False)


@dataclass(frozen=True)
class KeyOptions:
    place: KeyPlace | None = None
    write_device_key: bool = False


@dataclass(frozen=True)
class RollOut:
    """The answers to set-up's questions, for one board."""

    settings: dict[str, Any]
    operator: FirstOperator
    key: KeyOptions


def read_roll_out(text: str, serial: str | None) -> RollOut:
    """Reads the settings, `[operator]` and `[key]`, with this board's `[boards.SERIAL]` on top."""
    try:
        table = parse_toml(text)
    except SettingsError as error:
        raise RefusedError(f"the roll-out file: {error}") from None
    if (boards := table.pop("boards", None)) is not None:
        own = boards.get(serial) if isinstance(boards, dict) else None
        if not isinstance(own, dict):
            raise RefusedError(f"the roll-out file has no [boards.{serial}] for this board")
        table = _merged(table, own)
    key = _key_options(table.pop("key", {}))
    match table.pop("operator", None):
        case {"name": str(name), "pin": str(pin), **others} if not others:
            return RollOut(table, FirstOperator(name, pin), key)
    raise RefusedError(
        "the roll-out file needs an [operator] with a name and a pin, both in quotes"
    )


def _key_options(table: object) -> KeyOptions:
    if isinstance(table, dict):
        match {"place": None, "write_device_key": False, **table}:
            case {"place": place, "write_device_key": bool(agreed), **others} if (
                not others and place in (None, *KeyPlace)
            ):
                return KeyOptions(place and KeyPlace(place), agreed)
    raise RefusedError(
        f"the roll-out file's [key] may have a place ({', '.join(KeyPlace)}), in quotes, and"
        " write_device_key = true"
    )


def overwrite_pins(roll_out: Path, data: Path) -> bool:
    """Hides the PINs in a roll-out file that is on a terminal's card. False for any other file.

    The file is written in place, so that no freed block keeps them.
    """
    if not (host.is_terminal_folder(data) and lies_on_card(roll_out, data)):
        return False
    with roll_out.open("r+b") as file:
        overwritten = _PIN.sub(lambda pin: pin[1] + b"*" * len(pin[2]), file.read())
        file.seek(0)
        file.write(overwritten)
        file.flush()
        os.fsync(file.fileno())
    return True


def _merged(common: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    both = {**common, **own}
    for name, value in own.items():
        if isinstance(value, dict) and isinstance(common.get(name), dict):
            both[name] = _merged(common[name], value)
    return both


def write_settings(chosen: Mapping[str, Any], data: Path) -> None:
    settings_from(chosen, data)
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(data / SETTINGS_FILE, tomli_w.dumps(chosen).encode(), private=True)


def make_keys(service: Service, by: Staff, show_recovery_key: Callable[[str], None]) -> None:
    if not (service.store.folder / BOARD_FILE).exists():
        tie_to_this_board(service.store.folder)
    if not has_recovery_key(service):
        make_recovery_key(service, by, show_recovery_key)
