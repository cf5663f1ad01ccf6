"""`erase`, `withdraw`, `export` and `retention`: removing a person's data, or handing it over."""

from pathlib import Path

import click

from kiosk.cli.options import OUTPUT_FILE, report
from kiosk.cli.service_access import report_withdrawal, with_service
from kiosk.cli.signers import other_records_fields
from kiosk.service.access.staff import Staff
from kiosk.service.retention import apply_retention, due
from kiosk.service.service import Service
from kiosk.service.signer_admin.ownership import RecordsUnderId

enrolment_option = click.option(
    "--enrolment",
    metavar="ID",
    callback=lambda _context, _option, given: given and given.strip().lower(),
    help="Which of the people enrolled as SIGNER, as `signers show` lists them.",
)


_unenrolled = click.option(
    "--unenrolled", is_flag=True, help="The visits that gave the id SIGNER while nobody held it."
)


_receipt = click.option(
    "--receipt", metavar="ID", help="In place of SIGNER: a visit by someone who is not enrolled."
)


@click.command()
@click.argument("signer", required=False)
@enrolment_option
@_unenrolled
@_receipt
@click.option("--yes", is_flag=True, help="Confirm. It cannot be undone.")
@with_service
def erase(
    service: Service,
    signer: str | None,
    enrolment: str | None,
    unenrolled: bool,
    receipt: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Remove SIGNER's ink, name, id, visits and receipts. The audit log stays whole.

    What they signed with or for others keeps its receipt and its PDF, until the last is erased.
    """
    _require_one_person(signer, enrolment, unenrolled, receipt)
    if not yes:
        raise click.UsageError("an erasure cannot be undone: add --yes")
    by, others = Staff.at_command_line(), RecordsUnderId([], [])
    if signer is None:
        service.signers.erase_stranger(receipt or "", by)
    elif unenrolled:
        service.signers.erase_strangers(signer, by)
    else:
        others = service.signers.erase(signer, by, subject=enrolment)
    _report_deletion(service, as_json, "erased", "Erased.", others)


def _report_deletion(
    service: Service, as_json: bool, done: str, text: str, others: RecordsUnderId
) -> None:
    lines = [text, *(f"Kept under the same id: {line}" for line in others.descriptions)]
    fields = {done: True, "others": other_records_fields(others)}
    report_withdrawal(service, as_json, fields, "\n".join(lines))


@click.command()
@click.argument("signer")
@enrolment_option
@click.option("--yes", is_flag=True, help="Confirm. It cannot be undone.")
@with_service
def withdraw(
    service: Service, signer: str, enrolment: str | None, yes: bool, as_json: bool
) -> None:
    """Delete SIGNER's references and the ink of all their visits. Receipts and signed PDFs stay.

    Staff must then approve their visits on other proof, until they enrol again with --replace.
    """
    if not yes:
        raise click.UsageError("a withdrawal cannot be undone: add --yes")
    others = service.signers.withdraw_biometrics(signer, Staff.at_command_line(), subject=enrolment)
    text = (
        "Their references and the ink of their visits are deleted. Their name, visits and receipts"
        " stay.\nA PDF that they signed keeps the signature's picture, and any pen data that was"
        " sealed into it."
    )
    _report_deletion(service, as_json, "withdrawn", text, others)


@click.command()
@click.argument("signer", required=False)
@enrolment_option
@_unenrolled
@_receipt
@click.option("--out", "-o", type=OUTPUT_FILE, required=True, help="The ZIP file to write.")
@with_service
def export(
    service: Service,
    signer: str | None,
    enrolment: str | None,
    unenrolled: bool,
    receipt: str | None,
    out: Path,
    as_json: bool,
) -> None:
    """Write all that is held about SIGNER to a ZIP file, to hand to them."""
    # Deferred: it loads numpy, which `erase` and `retention` do without.
    from kiosk.evidence.personal_export import export_person

    _require_one_person(signer, enrolment, unenrolled, receipt)
    with service.private_output(out) as file:
        count = export_person(
            service,
            file,
            Staff.at_command_line(),
            signer_id=signer,
            subject=enrolment,
            unenrolled=unenrolled,
            receipt_id=receipt or "",
        )
    report(as_json, {"file": str(out), "events": count}, f"Wrote {out}.")


def _require_one_person(
    signer: str | None, enrolment: str | None, unenrolled: bool, receipt: str | None
) -> None:
    if (signer is None) == (receipt is None):
        raise click.UsageError("give either SIGNER or --receipt")
    if (enrolment is not None) + unenrolled + (receipt is not None) > 1:
        raise click.UsageError("give only one of --enrolment, --unenrolled and --receipt")


@click.command()
@click.option("--dry-run", is_flag=True, help="Only count what is due.")
@click.option("--yes", is_flag=True, help="Go ahead even if many are due.")
@with_service
def retention(service: Service, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Erase the signers and visits that are older than the limits in the settings."""
    by = Staff.at_command_line()
    found = due(service) if dry_run else apply_retention(service, by, confirmed=yes)
    signers, visits, trusted = len(found.signers), found.visit_count, service.now().trusted
    if not trusted:
        click.echo("The clock is not trusted, so only running time counts as age.", err=True)
    fields = {"signers": signers, "visits": visits, "erased": not dry_run, "clock_trusted": trusted}
    text = f"{'Due' if dry_run else 'Erased'}: {signers:,} signers and {visits:,} visits."
    text += f" Kept under a legal hold: {found.held:,}." if found.held else ""
    report_withdrawal(service, as_json, {**fields, "held": found.held}, text)
