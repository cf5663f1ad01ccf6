"""`operators`: the staff who have a PIN."""

import click

from kiosk.cli import options
from kiosk.cli.options import columns, read_secret, report
from kiosk.cli.service_access import report_withdrawal, with_service
from kiosk.service.access.roles import Role
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service

_ROLES = click.Choice([role.value for role in Role])


@click.group()
@options.data_group
def operators() -> None:
    """Manage the tellers, supervisors and auditors who sign in with a PIN.

    A PIN is asked for, or read from standard input, so that it stays out of the shell's history.
    """


@operators.command("list")
@with_service
def list_operators(service: Service, as_json: bool) -> None:
    """List the operators."""
    now = service.now()
    found = [(one.name, one.role, one.lockout.wait_s(now) != 0) for one in service.operators.all()]
    listed = [{"name": name, "role": role, "locked": locked} for name, role, locked in found]
    rows: list[list[object]] = [[name, role, "locked" * locked] for name, role, locked in found]
    report(as_json, {"operators": listed}, columns(rows, "No operators."))
    if found and all(role is not Role.SUPERVISOR for _, role, _ in found):
        click.echo("Nobody can supervise: `sigkiosk operators role NAME supervisor`.", err=True)


@operators.command()
@click.argument("name")
@click.option("--role", type=_ROLES, help="By default teller, but the first is a supervisor.")
@with_service
def add(service: Service, name: str, role: str | None, as_json: bool) -> None:
    """Add an operator, with a PIN of 4 to 12 digits."""
    by, asked = Staff.at_command_line(), Role(role) if role else None
    given = service.operators.add(name, _read_pin(), by, asked)
    report(as_json, {"operator": name, "role": given}, f"Added {name}, as {given}.")


@operators.command("role")
@click.argument("name")
@click.argument("role", type=_ROLES)
@with_service
def change_role(service: Service, name: str, role: str, as_json: bool) -> None:
    """Give an operator another role. It holds at once, even if they are signed in."""
    service.operators.change_role(name, Role(role), Staff.at_command_line())
    report_withdrawal(service, as_json, {"operator": name, "role": role}, f"{name} is now {role}.")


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
