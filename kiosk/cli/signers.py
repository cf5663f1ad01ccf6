"""`signers`, `erase` and `export`."""

from pathlib import Path
from typing import Any

import click

from kiosk.cli import options
from kiosk.cli.parameters import columns, private_output, with_service
from kiosk.cli.paths import OUTPUT_FILE
from kiosk.service.service import Service
from kiosk.service.signers import Standing
from kiosk.service.staff import Staff
from kiosk.store.timeline import iso_utc

_reason = click.option("--reason", default="", help="Why, for the log.")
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
    """List the signers, or those whose id or name contains WORDS."""
    found = [_fields(standing) for standing in service.signers.search(words)]
    rows = [[one["signer"], one["state"], one["enrolled"][:10], one["name"]] for one in found]
    options.report(as_json, {"signers": found}, columns(rows, "No signers."))


@signers.command()
@click.argument("signer")
@with_service
def show(service: Service, signer: str, as_json: bool) -> None:
    """Show a signer's state and signatures."""
    fields = _fields(service.signers.get(signer))
    wait = {0: "none", None: "until staff unlock"}.get(fields["wait_s"], f"{fields['wait_s']} s")
    rows = [[name, fields[name]] for name in ("signer", "name", "state", "enrolled", "failures")]
    rows.append(["wait", wait])
    for one in fields["signatures"]:
        until = f", until {one['until']}" if one["until"] else ""
        rows.append(["signature", f"{one['label']} ({one['learned']} learned{until})"])
    options.report(as_json, fields, columns(rows, ""))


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
    options.report(as_json, _fields(service.signers.get(signer)), f"Removed {label}.")


@click.command()
@click.argument("signer", required=False)
@_receipt
@click.option("--yes", is_flag=True, help="Confirm. It cannot be undone.")
@with_service
def erase(
    service: Service, signer: str | None, receipt: str | None, yes: bool, as_json: bool
) -> None:
    """Remove SIGNER's ink, name, id, visits and receipts. The audit log stays whole."""
    _require_one(signer, receipt)
    if not yes:
        raise click.UsageError("an erasure cannot be undone: add --yes")
    if signer is not None:
        service.signers.erase(signer, Staff.at_command_line())
    elif receipt is not None:
        service.signers.erase_stranger(receipt, Staff.at_command_line())
    options.report(as_json, {"erased": True}, "Erased.")


@click.command()
@click.argument("signer", required=False)
@_receipt
@click.option("--out", "-o", type=OUTPUT_FILE, required=True, help="The ZIP file to write.")
@with_service
def export(
    service: Service, signer: str | None, receipt: str | None, out: Path, as_json: bool
) -> None:
    """Write all that is held about SIGNER to a ZIP file, to hand to them."""
    from kiosk.evidence.personal_export import export_person

    _require_one(signer, receipt)
    by = Staff.at_command_line()
    with private_output(out, service) as file:
        count = export_person(service, file, by, signer_id=signer, receipt_id=receipt or "")
    options.report(as_json, {"file": str(out), "events": count}, f"Wrote {out}.")


def _require_one(signer: str | None, receipt: str | None) -> None:
    if (signer is None) == (receipt is None):
        raise click.UsageError("give either SIGNER or --receipt")


def _report_state(service: Service, signer: str, as_json: bool) -> None:
    standing = service.signers.get(signer)
    options.report(as_json, _fields(standing), f"{standing.signer.id} is {standing.state}.")


def _fields(standing: Standing) -> dict[str, Any]:
    signer = standing.signer
    return {
        "signer": signer.id,
        "name": signer.name,
        "state": standing.state,
        "enrolled": signer.enrolled_utc,
        "failures": signer.lockout.failures,
        "wait_s": standing.wait_s,
        "signatures": [
            {
                "label": signature.label,
                "learned": len(signature.learned),
                "until": signature.until_utc_ms and iso_utc(signature.until_utc_ms),
            }
            for signature in signer.signatures
        ],
    }
