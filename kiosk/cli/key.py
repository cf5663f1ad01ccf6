"""`key`: the public key, the recovery key, and where the master key is kept."""

import sys
from pathlib import Path

import click

from kiosk import host
from kiosk.appliance import key_moving
from kiosk.cli import options
from kiosk.cli.backup import RECOVERY_KEY_ADVICE
from kiosk.cli.options import OUTPUT_FILE, report
from kiosk.cli.service_access import with_service
from kiosk.errors import RefusedError
from kiosk.service.access.staff import Staff
from kiosk.service.backups.backup import make_recovery_key
from kiosk.service.service import Service
from kiosk.store import files
from kiosk.store.errors import WrongKeyError
from kiosk.store.keys import key_choice, key_hardware
from kiosk.store.keys.key_choice import NoKeyPlaceError
from kiosk.store.keys.key_hardware import KeyPlace
from kiosk.store.keys.master_key import KeyFile


@click.group()
@options.data_group
def key() -> None:
    """Show the public key, make a recovery key, or rotate or move the master key."""


@key.command()
@with_service
def public(service: Service, as_json: bool) -> None:
    """Print the public key that checks this terminal's receipts and log."""
    pem = service.public_key_pem().decode()
    report(as_json, {"terminal": service.terminal, "public_key": pem}, pem.strip())


@key.command()
@click.option("--replace", is_flag=True, help="Make a new one. Older backups need the older key.")
@with_service
def recovery(service: Service, replace: bool, as_json: bool) -> None:
    """Make the key that opens backups, and print it once."""

    def show(secret: str) -> None:
        click.echo(RECOVERY_KEY_ADVICE, err=True)
        report(as_json, {"recovery_key": secret}, secret)

    make_recovery_key(service, Staff.at_command_line(), show, replace=replace)


@key.command()
@click.option("--to", type=OUTPUT_FILE, help="Write the new key to this new file instead.")
@with_service
def rotate(service: Service, to: Path | None, as_json: bool) -> None:
    """Replace the master key. The old one then opens nothing in the store."""
    path = service.rotate_key(Staff.at_command_line(), to)
    advice = " Name it in SIGKIOSK_KEY_FILE or the credential, and restart the kiosk." if to else ""
    report(as_json, {"key_file": str(path)}, f"The new key is in {path}.{advice}")


_CHOICES = {
    KeyPlace.DEVICE: "write a key into this Pi's one-time memory, which cannot be undone",
    KeyPlace.STICK: f"use a USB stick labelled {host.KEY_STICK.name}: plug it in first",
    KeyPlace.CARD: "leave it on the SD card, where a thief can read every record",
}
_AGREEMENTS = {
    KeyPlace.DEVICE: "Write the device key, for good?",
    KeyPlace.CARD: "Let whoever takes the SD card read every signature and name?",
}


@key.command()
@click.argument("place", type=click.Choice([place.value for place in KeyPlace]), required=False)
@click.option(
    "--write-device-key", is_flag=True, help="Agree to write a Pi's blank one. It cannot be undone."
)
@options.data
@options.as_json
def move(place: str | None, write_device_key: bool, data: Path, as_json: bool) -> None:
    """Choose what protects the master key.

    That is a TPM, a Pi's device key or a key stick. `card` leaves it unprotected on the SD card.
    With no PLACE, an unprotected key goes to the board's safest place, unless you chose `card`.
    """
    if place or key_moving.is_exposed(KeyFile.of(data)):
        named = KeyPlace(place) if place else None
        chosen = key_moving.choose(data, named, may_write_device_key=write_device_key)
        if not (chosen or sys.stdin.isatty()):
            raise NoKeyPlaceError("run `sudo sigkiosk key move` with `device` or `card`")
        chosen = chosen or ask_place(data)
        if not (data / files.DATABASE).exists():
            text = f"There is no store yet. {chosen.description.capitalize()} will keep its key."
            report(as_json, {"place": chosen}, text)
            return
        _move(data, chosen)
    key_file = KeyFile.of(data)
    fields = {"place": key_file.sealed_by or (KeyPlace.CARD if key_file.is_clear_on_card else None)}
    report(as_json, fields, f"The master key is {key_moving.describe(key_file)}.")


def _move(data: Path, place: KeyPlace) -> None:
    try:
        with Service.open(data) as service:
            key_moving.move(service.store, place, Staff.at_command_line().name)
    except WrongKeyError as error:
        raise WrongKeyError(f"{error}. If you restore a backup, your choice will be used") from None


def ask_place(data: Path) -> KeyPlace:
    """Asks where to keep the key, on a board with nothing to seal it. There is no default."""
    click.echo("Nothing on this board keeps the master key from a thief of the SD card.", err=True)
    for place in key_choice.HARDWARE:
        click.echo(f"  Not {place.description}: {key_choice.obstacle(place)}.", err=True)
    offered = [
        one for one in _CHOICES if one is not KeyPlace.DEVICE or key_hardware.device_key_is_blank()
    ]
    for place in offered:
        click.echo(f"{place:8}{_CHOICES[place]}", err=True)
    while True:
        names = click.Choice([place.value for place in offered])
        place = KeyPlace(click.prompt("Which", type=names, err=True))
        if place in _AGREEMENTS and not click.confirm(_AGREEMENTS[place], err=True):
            continue
        try:
            key_moving.choose(data, place, may_write_device_key=place is KeyPlace.DEVICE)
        except RefusedError as error:
            click.echo(error, err=True)
        else:
            return place
