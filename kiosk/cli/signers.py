"""`signers`, `erase` and `export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from kiosk.cli import options
from kiosk.cli.parameters import columns, private_output, with_service
from kiosk.cli.paths import OUTPUT_FILE
from kiosk.cli.withdrawals import report_withdrawal
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.signers.calls import Standing
from kiosk.service.signers.ownership import RecordsUnderId

_reason = click.option("--reason", default="", help="Why, for the log.")
_enrolment = click.option(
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


@click.group()
@options.data_group
def signers() -> None:
    """List, show, suspend, resume or unlock signers."""


@signers.command("list")
@click.argument("words", default="")
@with_service
def list_signers(service: Service, words: str, as_json: bool) -> None:
    """List the signers, or those whose id or name holds all the WORDS."""
    found = [_fields(standing) for standing in service.signers.search(words)]
    rows = [[one["signer"], one["state"], one["enrolled"][:10], one["name"]] for one in found]
    options.report(as_json, {"signers": found}, columns(rows, "No signers."))


@signers.command()
@click.argument("signer")
@with_service
def show(service: Service, signer: str, as_json: bool) -> None:
    """Show a signer's state and signatures."""
    standing = service.signers.get(signer)
    fields, others = _fields(standing), service.signers.other_records(standing.signer)
    wait = {0: "none", None: "until staff unlock"}.get(fields["wait_s"], f"{fields['wait_s']} s")
    shown = ("signer", "name", "state", "enrolled", "enrolment", "failures")
    rows = [*([name, fields[name]] for name in shown), ["wait", wait]]
    origins = service.signers.origins(standing.signer)
    for one, origin in zip(fields["signatures"], origins, strict=True):
        one.update(asdict(origin) if origin else {})
        until = f", {'expired' if one['expired'] else 'until'} {one['until']}"
        details = f"{one['learned']} learned{until if one['until'] else ''}"
        rows.append(["signature", f"{origin or one['label']} ({details})"])
    rows += [["same id", line] for line in others.descriptions]
    options.report(as_json, {**fields, "others": _other_fields(others)}, columns(rows, ""))


@signers.command()
@click.argument("signer")
@_reason
@with_service
def suspend(service: Service, signer: str, reason: str, as_json: bool) -> None:
    """Judge none of this signer's signatures until they are resumed."""
    service.signers.suspend(signer, Staff.at_command_line(), reason)
    _report_state(service, signer, as_json)


@signers.command()
@click.argument("signer")
@_reason
@with_service
def resume(service: Service, signer: str, reason: str, as_json: bool) -> None:
    """End a suspension."""
    service.signers.resume(signer, Staff.at_command_line(), reason)
    _report_state(service, signer, as_json)


@signers.command()
@click.argument("signer")
@_reason
@with_service
def unlock(service: Service, signer: str, reason: str, as_json: bool) -> None:
    """End a wait or a lock, and clear the count of failures."""
    service.signers.unlock(signer, Staff.at_command_line(), reason)
    _report_state(service, signer, as_json)


@signers.command("remove-signature")
@click.argument("signer")
@click.argument("label")
@with_service
def remove_signature(service: Service, signer: str, label: str, as_json: bool) -> None:
    """Stop accepting one of a signer's signatures."""
    service.signers.remove_signature(signer, label, Staff.at_command_line())
    report_withdrawal(service, as_json, _fields(service.signers.get(signer)), f"Removed {label}.")


@click.command()
@click.argument("signer", required=False)
@_enrolment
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
    """Remove SIGNER's ink, name, id, visits and receipts. The audit log stays whole."""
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
    lines = ["Erased.", *(f"Kept under the same id: {line}" for line in others.descriptions)]
    report_withdrawal(
        service, as_json, {"erased": True, "others": _other_fields(others)}, "\n".join(lines)
    )


@click.command()
@click.argument("signer", required=False)
@_enrolment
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
    from kiosk.evidence.personal_export import export_person

    _require_one_person(signer, enrolment, unenrolled, receipt)
    with private_output(out, service) as file:
        count = export_person(
            service,
            file,
            Staff.at_command_line(),
            signer_id=signer,
            subject=enrolment,
            unenrolled=unenrolled,
            receipt_id=receipt or "",
        )
    options.report(as_json, {"file": str(out), "events": count}, f"Wrote {out}.")


def _require_one_person(
    signer: str | None, enrolment: str | None, unenrolled: bool, receipt: str | None
) -> None:
    if (signer is None) == (receipt is None):
        raise click.UsageError("give either SIGNER or --receipt")
    if (enrolment is not None) + unenrolled + (receipt is not None) > 1:
        raise click.UsageError("give only one of --enrolment, --unenrolled and --receipt")


def _other_fields(others: RecordsUnderId) -> dict[str, Any]:
    enrolments = [{"enrolment": one.subject, "name": one.name} for one in others.enrolments]
    return {"enrolments": enrolments, "visits": others.visits}


def _report_state(service: Service, signer: str, as_json: bool) -> None:
    standing = service.signers.get(signer)
    report_withdrawal(
        service, as_json, _fields(standing), f"{standing.signer.id} is {standing.state}."
    )


def _fields(standing: Standing) -> dict[str, Any]:
    signer = standing.signer
    return {
        "signer": signer.id,
        "name": signer.name,
        "state": standing.state,
        "enrolled": signer.enrolled_utc,
        "enrolment": signer.subject,
        "failures": signer.lockout.failures,
        "wait_s": standing.wait_s,
        "signatures": [
            {
                "label": signature.label,
                "learned": len(signature.learned),
                "until": signature.until_utc,
                "expired": signature in standing.expired,
            }
            for signature in signer.signatures
        ],
    }
