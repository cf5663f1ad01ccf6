"""`setup`: a new terminal's settings, keys and first operator."""

from pathlib import Path
from typing import Any

import click

from drivers.discovery import find_pads
from kiosk import host
from kiosk.appliance import first_setup, key_moving
from kiosk.cli import options
from kiosk.cli.key import ask_place
from kiosk.cli.options import EXISTING_FILE, read_small, report
from kiosk.errors import RefusedError
from kiosk.service.access.roles import Role
from kiosk.service.access.staff import Staff
from kiosk.service.board import adopt_moved_card, board_serial, require_own_board
from kiosk.service.service import Service
from kiosk.settings import SETTINGS_FILE, settings_from
from kiosk.store.keys.key_choice import NoKeyPlaceError
from kiosk.store.keys.key_hardware import KeyPlace
from kiosk.store.keys.master_key import KeyFile

_ANY_PAD = "auto"


@click.command()
@click.option("--from", "file", type=EXISTING_FILE, help="A roll-out file, so as to ask nothing.")
@click.option("--moved", is_flag=True, help="Give an SD card from another board a new identity.")
@options.data
@options.as_json
def setup(file: Path | None, moved: bool, data: Path, as_json: bool) -> None:
    """Make this terminal's settings, keys and first operator. What it has already stays."""
    by = Staff.at_command_line()
    roll_out = first_setup.read_roll_out(read_small(file), board_serial()) if file else None
    if moved:
        adopt_moved_card(data, by)
    require_own_board(data)
    if roll_out:
        settings_from(roll_out.settings, data)  # A wrong file must not cost the one-time memory.
    place = _place_for_key(data, roll_out)
    if not (data / SETTINGS_FILE).exists():
        first_setup.write_settings(roll_out.settings if roll_out else _ask_settings(data), data)
    elif roll_out:
        click.echo(f"{data / SETTINGS_FILE} is there already, and stays as it is.", err=True)

    with Service.open(data, create=True) as service:
        if place:
            key_moving.move(service.store, place, by.name)
        click.echo(f"The master key is {key_moving.describe(service.store.key_file)}.", err=True)
        if roll_out and not service.operators.all():
            service.operators.add(
                roll_out.operator.name, roll_out.operator.pin, by, Role.SUPERVISOR
            )
        while not service.operators.all():
            _ask_operator(service, by)
        fields = {"terminal": service.terminal, "board": board_serial(), "recovery_key": None}

        def show(key: str) -> None:
            fields["recovery_key"] = key
            click.echo("The recovery key is shown only now. No backup opens without it.", err=True)
            if not as_json:
                click.echo(key)

        first_setup.make_keys(service, by, show)
        if file and first_setup.overwrite_pins(file, data):
            click.echo(f"{file} is on the SD card, so its PINs have been blotted out.", err=True)
        report(as_json, fields, f"This is terminal {service.terminal}.")


def _place_for_key(data: Path, roll_out: first_setup.RollOut | None) -> KeyPlace | None:
    """Where the master key should go. None if it stays where it is, or needs no protection."""
    key_options = roll_out.key if roll_out else first_setup.KeyOptions()
    is_wanted = key_options.place or key_options.write_device_key or host.is_terminal_folder(data)
    if not (is_wanted and key_moving.is_exposed(KeyFile.of(data))):
        return None
    if place := key_moving.choose(
        data, key_options.place, may_write_device_key=key_options.write_device_key
    ):
        return place
    if roll_out:
        raise NoKeyPlaceError(
            "put `key.write_device_key = true` (a Pi's one-time memory, for good) or"
            ' `key.place = "card"` in the roll-out file'
        )
    return ask_place(data)


def _ask_settings(data: Path) -> dict[str, Any]:
    for pad in find_pads():
        click.echo(f"Found {pad.name}: {pad.description}", err=True)
    while True:
        name = click.prompt("The terminal's name, as customers see it", err=True)
        question = f"Pad, as KIND:PATH, or {_ANY_PAD} for the best one plugged in"
        device = click.prompt(question, default=_ANY_PAD, err=True).strip()
        turns = click.Choice(["0", "90", "180", "270"])
        rotation = int(click.prompt("Rotation, clockwise", default="0", type=turns, err=True))
        chosen = {"name": name.strip(), "screen": {"rotation": rotation}}
        if device != _ANY_PAD:
            chosen["pad"] = {"device": device}
        try:
            settings_from(chosen, data)
        except RefusedError as error:
            click.echo(error, err=True)
        else:
            return chosen


def _ask_operator(service: Service, by: Staff) -> None:
    name = click.prompt("The first operator's name", err=True)
    question = "Their PIN, of 4 to 12 digits"
    pin = click.prompt(question, hide_input=True, confirmation_prompt=True, err=True)
    try:
        service.operators.add(name, pin, by, Role.SUPERVISOR)
    except RefusedError as error:
        click.echo(error, err=True)
