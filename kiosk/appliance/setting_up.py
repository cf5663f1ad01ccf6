"""A terminal's first set-up, and a card's move to another board."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from kiosk.appliance import layout
from kiosk.appliance.key_choice import lies_on_card
from kiosk.appliance.key_hardware import Place
from kiosk.errors import RefusedError
from kiosk.service.access.staff import Staff
from kiosk.service.backups.backup import has_recovery_key, make_recovery_key
from kiosk.service.board import BOARD_FILE, board_serial, tie_to_this_board
from kiosk.service.service import Service
from kiosk.settings import SETTINGS_FILE, SettingsError, parse_toml, settings_from
from kiosk.store import files
from kiosk.store.clock import system_clock
from kiosk.store.log.facts import MovedFacts
from kiosk.store.maintenance import rotate_key, start_new_chain
from kiosk.store.store import Store
from models.formats.atomic import write_atomically

_PIN = re.compile(rb"""(\bpin["']?\s*=\s*["']+)([^"'\n]+)""")


@dataclass(frozen=True)
class FirstOperator:
    name: str
    pin: str = field(repr=False)


@dataclass(frozen=True)
class KeyWishes:
    place: Place | None = None
    write_device_key: bool = False


@dataclass(frozen=True)
class RollOut:
    settings: dict[str, Any]
    operator: FirstOperator
    key: KeyWishes


def read_roll_out(text: str, serial: str | None) -> RollOut:
    """Settings, `[operator]` and `[key]`, with what `[boards.SERIAL]` changes for this board."""
    try:
        table = parse_toml(text)
    except SettingsError as error:
        raise RefusedError(f"the roll-out file: {error}") from None
    if (boards := table.pop("boards", None)) is not None:
        own = boards.get(serial) if isinstance(boards, dict) else None
        if not isinstance(own, dict):
            raise RefusedError(f"the roll-out file has no [boards.{serial}] for this board")
        table = _merged(table, own)
    key = _key_wishes(table.pop("key", {}))
    match table.pop("operator", None):
        case {"name": str(name), "pin": str(pin), **others} if not others:
            return RollOut(table, FirstOperator(name, pin), key)
    raise RefusedError(
        "the roll-out file needs an [operator] with a name and a pin, both in quotes"
    )


def _key_wishes(table: object) -> KeyWishes:
    if isinstance(table, dict):
        match {"place": None, "write_device_key": False, **table}:
            case {"place": place, "write_device_key": bool(agreed), **others} if (
                not others and place in (None, *Place)
            ):
                return KeyWishes(place and Place(place), agreed)
    raise RefusedError(
        f"the roll-out file's [key] may have a place ({', '.join(Place)}), in quotes, and"
        " write_device_key = true"
    )


def blot_out_pins(roll_out: Path, data: Path) -> bool:
    """In a roll-out file on a terminal's card. Written in place, so no freed block keeps them."""
    if not (layout.is_terminal_folder(data) and lies_on_card(roll_out, data)):
        return False
    with roll_out.open("r+b") as file:
        blotted = _PIN.sub(lambda pin: pin[1] + b"*" * len(pin[2]), file.read())
        file.seek(0)
        file.write(blotted)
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


def adopt_moved_card(data: Path, by: Staff) -> None:
    """Keeps the records and becomes a new terminal, since the other board may live on."""
    tied = data / BOARD_FILE
    old_board = tied.read_text().strip() if tied.exists() else None
    if not board_serial() or old_board in (None, board_serial()):
        raise RefusedError("this card has not come from another board")
    with closing(Store.open(data, system_clock)) as store:
        old_terminal, old_head = start_new_chain(store)
        with store.writing() as tx:
            old = old_head.as_earlier(old_terminal, old_board)
            tx.note(MovedFacts(earlier=old, board=board_serial(), by=by.name))
        write_atomically(data / files.PUBLIC_KEY, tx.identity.public_pem(), private=True)
        # A key that is kept elsewhere was not copied, and may be in use there.
        if store.key_file.is_inside:
            rotate_key(store, by.name)
    tie_to_this_board(data)
