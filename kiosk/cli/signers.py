"""`signers`: look at those who are enrolled, and change their standing or their record."""

from dataclasses import asdict
from typing import Any

import click

from kiosk.cli import options
from kiosk.cli.options import columns, report
from kiosk.cli.service_access import report_withdrawal, with_service
from kiosk.kernels import prepare_numba
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.signer_admin.ownership import RecordsUnderId
from kiosk.service.signers.standing import Standing

_reason = click.option("--reason", default="", help="Why, for the log.")


@click.group()
@options.data_group
def signers() -> None:
    """List and show signers, and change their standing or their record."""


@signers.command("list")
@click.argument("words", default="")
@with_service
def list_signers(service: Service, words: str, as_json: bool) -> None:
    """List the signers, or those whose id or name holds all the WORDS."""
    found = [_fields(standing) for standing in service.signers.search(words)]
    rows = [[one["signer"], one["state"], one["enrolled"][:10], one["name"]] for one in found]
    report(as_json, {"signers": found}, columns(rows, "No signers."))


@signers.command()
@click.argument("signer")
@with_service
def show(service: Service, signer: str, as_json: bool) -> None:
    """Show a signer's state and signatures."""
    page = service.signer_pages.get(signer)
    standing = page.standing
    fields, others = _fields(standing), service.signers.other_records(standing.signer)
    wait = {0: "none", None: "until staff unlock"}.get(fields["wait_s"], f"{fields['wait_s']} s")
    shown = ("signer", "name", "state", "enrolled", "enrolment", "failures")
    rows = [*([name, fields[name]] for name in shown), ["wait", wait]]
    prepare_numba()
    cautions = service.signers.cautions(standing)
    for name, mark in (("suspension", standing.suspension), ("unable", page.cannot_sign)):
        fields[name] = mark and asdict(mark)
        rows += [[name, f"{mark.utc} by {mark.by}. {mark.reason}"]] if mark else []
    for one, on_file in zip(fields["signatures"], page.signatures, strict=True):
        origin, one["references"] = on_file.origin, list(map(asdict, on_file.learned))
        one.update(asdict(origin) if origin else {})
        until = f", {'expired' if one['expired'] else 'until'} {one['until']}"
        details = f"{one['learned']} learned{until if one['until'] else ''}"
        rows.append(["signature", f"{origin or one['label']} ({details})"])
        rows += [
            ["learned", f"{each.id} at {each.utc} by {each.by or 'the terminal'}"]
            for each in on_file.learned
        ]
        one["cautions"] = cautions.get(one["label"], ())
        rows += [["caution", caution.explanation] for caution in one["cautions"]]
    rows += [["biometrics", f"withdrawn {fields['withdrawn']}"]] * bool(fields["withdrawn"])
    rows += [["held", str(hold)] for hold in standing.legal_holds]
    rows += [["held with another", str(hold)] for hold in page.others_holds]
    fields["others_holds"] = [hold.id for hold in page.others_holds]
    rows += [["same id", line] for line in others.descriptions]
    report(as_json, {**fields, "others": other_records_fields(others)}, columns(rows, ""))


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


@signers.command("remove-reference")
@click.argument("signer")
@click.argument("reference")
@_reason
@with_service
def remove_reference(
    service: Service, signer: str, reference: str, reason: str, as_json: bool
) -> None:
    """Stop comparing with a learned REFERENCE, which `show` names."""
    service.signer_pages.remove_reference(signer, reference, Staff.at_command_line(), reason)
    report_withdrawal(service, as_json, _fields(service.signers.get(signer)), "Removed it.")


@signers.command()
@click.argument("signer")
@click.argument("name")
@_reason
@with_service
def rename(service: Service, signer: str, name: str, reason: str, as_json: bool) -> None:
    """Change a signer's name. Their id stays."""
    service.signer_pages.rename(signer, name, Staff.at_command_line(), reason)
    fields = _fields(service.signers.get(signer))
    report_withdrawal(
        service, as_json, fields, f"{fields['signer']} is now called {fields['name']}."
    )


@signers.command("cannot-sign")
@click.argument("signer")
@click.option("--reason", required=True, help="Why, for staff and the log.")
@with_service
def cannot_sign(service: Service, signer: str, reason: str, as_json: bool) -> None:
    """Send this signer's visits straight to staff, with no signature."""
    service.signer_pages.set_cannot_sign(signer, Staff.at_command_line(), reason)
    fields = _fields(service.signers.get(signer))
    report_withdrawal(service, as_json, fields, "They now go straight to staff.")


@signers.command("can-sign")
@click.argument("signer")
@_reason
@with_service
def can_sign(service: Service, signer: str, reason: str, as_json: bool) -> None:
    """Ask this signer to sign again."""
    service.signer_pages.set_cannot_sign(signer, Staff.at_command_line(), reason, cannot=False)
    report(as_json, _fields(service.signers.get(signer)), "They will be asked to sign.")


@signers.command()
@click.argument("signer")
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True)
@with_service
def history(service: Service, signer: str, limit: int, as_json: bool) -> None:
    """List a signer's visits and what was done to their record, newest first."""
    events = service.signer_pages.past(signer, limit=limit).events
    rows: list[list[object]] = [
        [one.utc, one.kind, one.outcome or one.name or one.label, one.amount, one.by, one.reason]
        for one in events
    ]
    report(as_json, {"events": list(map(asdict, events))}, columns(rows, "Nothing is kept."))


def other_records_fields(others: RecordsUnderId) -> dict[str, Any]:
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
        "withdrawn": signer.withdrawn_utc,
        "legal_holds": [hold.id for hold in standing.legal_holds],
        "failures": signer.lockout.failures,
        "cannot_sign": bool(signer.cannot_sign),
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
