"""`operators`: the staff who have a PIN."""

import click

from kiosk.cli import options
from kiosk.cli.options import columns, read_secret, report
from kiosk.cli.service_access import report_withdrawal, with_service
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service


@click.group()
@options.data_group
def operators() -> None:
    """Manage the staff who may enrol, unlock, erase and decide on the screen.

    A PIN is asked for, or read from standard input, so that it stays out of the shell's history.
    """


@operators.command("list")
@with_service
def list_operators(service: Service, as_json: bool) -> None:
    """List the operators."""
    now = service.now()
    locked = {one.name: one.lockout.wait_s(now) != 0 for one in service.operators.all()}
    fields = {"operators": [{"name": name, "locked": state} for name, state in locked.items()]}
    text = columns([[name, "locked" * state] for name, state in locked.items()], "No operators.")
    report(as_json, fields, text)


@operators.command()
@click.argument("name")
@with_service
def add(service: Service, name: str, as_json: bool) -> None:
    """Add an operator, with a PIN of 4 to 12 digits."""
    service.operators.add(name, _read_pin(), Staff.at_command_line())
    report(as_json, {"operator": name}, f"Added {name}.")


@operators.command()
@click.argument("name")
@with_service
def reset(service: Service, name: str, as_json: bool) -> None:
    """Give an operator a new PIN, and end any lockout."""
    service.operators.reset_pin(name, _read_pin(), Staff.at_command_line())
    report_withdrawal(service, as_json, {"operator": name}, f"{name} has a new PIN.")


@operators.command()
@click.argument("name")
@with_service
def remove(service: Service, name: str, as_json: bool) -> None:
    """Remove an operator. What they did stays in the log."""
    service.operators.remove(name, Staff.at_command_line())
    report_withdrawal(service, as_json, {"operator": name}, f"Removed {name}.")


def _read_pin() -> str:
    return read_secret("PIN", twice=True)
