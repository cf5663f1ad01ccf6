"""`settings` and `time`: what the terminal is set to."""

import json
from datetime import datetime
from pathlib import Path

import click

from kiosk.cli import options
from kiosk.cli.options import columns, report
from kiosk.cli.service_access import with_service
from kiosk.service.access.staff import Staff
from kiosk.service.errors import BadValueError
from kiosk.service.service import Service
from kiosk.settings import POLICY_FILE, SETTINGS_FILE, checked_settings, overridden_by_fleet
from kiosk.store.clock import Moment


@click.group()
@options.data_group
def time() -> None:
    """Show, set or confirm the time that records carry."""


@time.command()
@with_service
def show(service: Service, as_json: bool) -> None:
    """Show the time, and whether it is trusted."""
    _report(service.now(), as_json)


@time.command("set")
@click.argument("when")
@with_service
def set_time(service: Service, when: str, as_json: bool) -> None:
    """Set the time to WHEN, such as "2027-03-01 14:30" (local) or 2027-03-01T13:30Z."""
    try:
        instant = datetime.fromisoformat(when.strip())
        utc_ms = round(instant.timestamp() * 1000)
        is_ambiguous = instant.timestamp() != instant.replace(fold=1).timestamp()
    except (ValueError, OverflowError, OSError):
        utc_ms = None
    if utc_ms is None or ":" not in when:
        raise BadValueError(f"{when!r} is not a date and time such as '2027-03-01 14:30'")
    if is_ambiguous:
        raise BadValueError("the clocks change at that hour: add the offset, such as +01:00")
    _report(service.set_time(utc_ms, Staff.at_command_line()), as_json)


@time.command()
@with_service
def confirm(service: Service, as_json: bool) -> None:
    """Vouch that the time which `time show` gives is right."""
    _report(service.confirm_time(Staff.at_command_line()), as_json)


def _report(now: Moment, as_json: bool) -> None:
    trust = "trusted" if now.trusted else "not trusted until `sigkiosk time set` or `confirm`"
    fields = {"utc": now.utc, "zone": now.zone, "trusted": now.trusted}
    report(as_json, fields, f"{now.utc}, zone {now.zone}, {trust}")


@click.command()
@options.data
@options.as_json
def settings(data: Path, as_json: bool) -> None:
    """Check settings.toml in the data folder, and show every setting in force."""
    chosen = checked_settings(data)
    policy = "the fleet's policy, " if (data / POLICY_FILE).exists() else ""
    click.echo(f"From {policy}{data / SETTINGS_FILE}, and the defaults:", err=True)
    if overridden := overridden_by_fleet(data):
        click.echo(f"The fleet's policy overrides the file's {', '.join(overridden)}.", err=True)
    rows: list[list[object]] = [
        [name, "(not set)" if value is None else json.dumps(value, ensure_ascii=False)]
        for name, value in chosen.by_dotted_name().items()
    ]
    report(as_json, chosen.as_table(), columns(rows, ""))
