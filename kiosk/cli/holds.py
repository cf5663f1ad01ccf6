"""`holds`: legal holds, which keep erasure, withdrawal and retention off a signer or a visit."""

from dataclasses import asdict

import click

from kiosk.cli import options
from kiosk.cli.erase import enrolment_option
from kiosk.cli.options import columns, report
from kiosk.cli.service_access import report_withdrawal, with_service
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service


@click.group()
@options.data_group
def holds() -> None:
    """Place, list or lift legal holds. What is held cannot be erased, nor its ink withdrawn."""


@holds.command("list")
@with_service
def list_holds(service: Service, as_json: bool) -> None:
    """List the holds that are in force."""
    found = service.legal_holds.all()
    rows: list[list[object]] = [
        [
            one.id,
            one.utc[:10],
            f"visit {one.visit}" if one.visit else f"signer {one.signer or one.subject}",
            one.by,
            one.reason + " (an erasure waits for it)" * one.erasure_waits,
        ]
        for one in found
    ]
    report(as_json, {"holds": list(map(asdict, found))}, columns(rows, "No legal holds."))


@holds.command()
@click.argument("signer", required=False)
@enrolment_option
@click.option("--visit", metavar="ID", help="In place of SIGNER: one finished visit.")
@click.option("--reason", required=True, help="Why, such as the case's number.")
@with_service
def place(
    service: Service,
    signer: str | None,
    enrolment: str | None,
    visit: str | None,
    reason: str,
    as_json: bool,
) -> None:
    """Keep all of SIGNER's records, or those of one visit."""
    by = Staff.at_command_line()
    if signer is not None and visit is None:
        hold = service.legal_holds.place_on_signer(signer, by, reason, subject=enrolment)
    elif visit is not None and signer is None and enrolment is None:
        hold = service.legal_holds.place_on_visit(visit, by, reason)
    else:
        raise click.UsageError("give either SIGNER or --visit")
    report_withdrawal(service, as_json, asdict(hold), f"Placed legal hold {hold.id}.")


@holds.command()
@click.argument("hold")
@click.option("--reason", default="", help="Why, for the log.")
@with_service
def lift(service: Service, hold: str, reason: str, as_json: bool) -> None:
    """End a hold, named as `holds list` shows it."""
    lifted = service.legal_holds.lift(hold, Staff.at_command_line(), reason)
    report_withdrawal(service, as_json, asdict(lifted), f"Lifted legal hold {lifted.id}.")
