"""`visits` and `dispute`."""

from pathlib import Path
from typing import Any

import click

from kiosk.cli import options
from kiosk.cli.parameters import columns, private_output, with_service
from kiosk.cli.paths import OUTPUT_FILE
from kiosk.service.service import Service
from kiosk.service.staff import Staff
from kiosk.service.visit import Status, Visit


@click.group()
@options.data_group
def visits() -> None:
    """List visits, and decide those that wait for staff. A visit's id is its receipt's id."""


@visits.command("list")
@click.option("--referred", is_flag=True, help="Only the refers that wait for staff.")
@click.option("--signer", help="Only this signer's.")
@click.option("--reference", help="Only those with this reference.")
@click.option("--till", default="", help="With --reference: the till that gave it.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True)
@with_service
def list_visits(
    service: Service,
    referred: bool,
    signer: str | None,
    reference: str | None,
    till: str,
    limit: int,
    as_json: bool,
) -> None:
    """List the latest visits."""
    if referred + (signer is not None) + (reference is not None) > 1:
        raise click.UsageError("give one of --referred, --signer and --reference")
    if referred:
        found = service.visits.latest_with(Status.REFERRED, limit)
    elif reference is not None:
        found = service.visits.with_reference(till, reference)[:limit]
    else:
        found = service.visits.latest(limit, signer)
    listed = [_fields(visit) for visit in found]
    rows = [
        [one["visit"], one["utc"], one["outcome"] or one["status"], one["amount"], one["signer"]]
        for one in listed
    ]
    options.report(as_json, {"visits": listed}, columns(rows, "No visits."))


@visits.command()
@click.argument("visit")
@with_service
def show(service: Service, visit: str, as_json: bool) -> None:
    """Show one visit, with its tries."""
    fields = _fields(service.visits.get(visit))
    rows = [
        [name, value]
        for name, value in fields.items()
        if name not in ("tries", "receipt") and value not in (None, "")
    ]
    rows += [["try", f"{t['verdict']} {t['score']:+.2f} {t['reason']}"] for t in fields["tries"]]
    options.report(as_json, fields, columns(rows, ""))


@visits.command()
@click.argument("visit")
@click.option("--reason", required=True, help="The other proof of identity that you saw.")
@click.option("--learn", is_flag=True, help="Also keep the signature as a reference.")
@with_service
def approve(service: Service, visit: str, reason: str, learn: bool, as_json: bool) -> None:
    """Finish a visit as staff-approved. One that has already failed gets a follow-up visit."""
    _report(service.visits.approve(visit, Staff.at_command_line(), reason, learn=learn), as_json)


@visits.command()
@click.argument("visit")
@click.option("--reason", default="", help="Why, for the log.")
@with_service
def refuse(service: Service, visit: str, reason: str, as_json: bool) -> None:
    """Finish a visit that waits for staff as a reject."""
    _report(service.visits.refuse(visit, Staff.at_command_line(), reason), as_json)


@visits.command()
@click.argument("visit")
@with_service
def cancel(service: Service, visit: str, as_json: bool) -> None:
    """Cancel a visit that has not ended."""
    _report(service.visits.cancel(visit, Staff.at_command_line()), as_json)


@click.command()
@click.argument("visit")
@click.option("--out", "-o", type=OUTPUT_FILE, required=True, help="The HTML file to write.")
@with_service
def dispute(service: Service, visit: str, out: Path, as_json: bool) -> None:
    """Make one page with VISIT's signature, its references, their plots and the receipt."""
    from kiosk.evidence.dispute import dispute_page

    with private_output(out, service) as file:
        file.write(dispute_page(service, visit, Staff.at_command_line()).encode())
    options.report(as_json, {"file": str(out)}, f"Wrote {out}.")


def _report(visit: Visit, as_json: bool) -> None:
    options.report(as_json, _fields(visit), f"Visit {visit.id} ended as {visit.outcome}.")


def _fields(visit: Visit) -> dict[str, Any]:
    request, moment = visit.request, visit.finished or visit.opened
    return {
        "visit": visit.id,
        "kind": request.kind,
        "status": visit.status,
        "outcome": visit.outcome,
        "signer": visit.signer,
        "utc": moment.utc,
        "zone": moment.zone,
        "clock_trusted": moment.trusted,
        "amount": request.amount,
        "currency": request.currency,
        "text": request.text,
        "till": request.till,
        "reference": request.reference,
        "asked_by": request.operator,
        "decided_by": visit.decided_by,
        "staff_reason": visit.staff_reason,
        "follows": visit.follows,
        "tries": [
            {"verdict": t.verdict, "score": t.score, "reason": t.reason, "experts": t.experts}
            for t in visit.tries
        ],
        "receipt": visit.receipt,
    }
