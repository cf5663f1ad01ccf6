"""`verify` and `identify`: a signature file against those who are enrolled."""

from dataclasses import asdict
from pathlib import Path

import click

from kiosk.cli import options
from kiosk.cli.console import Exit, columns, file_sha256, report
from kiosk.cli.enroll import prepare_template
from kiosk.cli.options import ANY_PATH, EXISTING_FILE
from kiosk.service.access.staff import Staff
from kiosk.service.errors import SuspendedError
from kiosk.service.lockout import locked
from kiosk.service.service import Service
from kiosk.service.signers.signer import MAIN_SIGNATURE
from kiosk.service.visits.visit import Outcome, Request
from models.formats.files import read_signature
from models.verification.decision import Preset, VerifierKind


@click.command()
@click.argument("signer")
@click.argument("file", type=ANY_PATH)
@click.option("--amount", default="", help="The amount for the receipt, such as 42.50.")
@click.option("--currency", default="", help="Its ISO 4217 code, such as EUR.")
@click.option("--text", default="", help="What is being signed for.")
@click.option("--document", type=EXISTING_FILE, help="Bind this file's SHA-256 into the receipt.")
@click.option("--reference", help="Your own reference, to find the visit by.")
@click.option("--unattended", is_flag=True, help="End a refer as a reject, without staff.")
@options.data
@options.verifier
@options.preset
@options.as_json
def verify(
    signer: str,
    file: Path,
    amount: str,
    currency: str,
    text: str,
    document: Path | None,
    reference: str | None,
    unattended: bool,
    data: Path,
    verifier: VerifierKind | None,
    preset: Preset | None,
    as_json: bool,
) -> Exit:
    """Judge the signature in FILE against SIGNER's references. It is one recorded try."""
    request = Request(
        signer=signer,
        amount=amount,
        currency=currency,
        text=text,
        document_sha256=file_sha256(document) if document else None,
        reference=reference,
        unattended=unattended,
    )
    with Service.open(data, kind=verifier, preset=preset) as service:
        visit = service.visits.verify_once(request, read_signature(file))
        if visit.outcome is Outcome.SUSPENDED:
            service.signers.require_uncontested(signer)
            if not service.signers.get(signer).signer.suspended:
                raise SuspendedError(f"{signer} must enrol again: `sigkiosk enroll --replace`")
            raise SuspendedError(f"{signer} is suspended until `sigkiosk signers resume`")
        if not visit.tries:
            raise locked(signer, visit.wait_s, "`sigkiosk signers unlock`")
        (attempt,) = visit.tries
        origin = service.visits.case(visit.id).signature
        fields = {
            "verdict": attempt.verdict,
            "score": attempt.score,
            "reason": attempt.reason,
            "experts": attempt.experts,
            "signature": origin and asdict(origin),
            "outcome": visit.outcome,
            "visit": visit.id,
            "receipt": visit.receipt,
        }
        line = f"{attempt.verdict} (score {attempt.score:+.2f}). {attempt.reason.explanation}"
        if attempt.signature != MAIN_SIGNATURE:
            line += f"\nCompared with the signature: {origin}"
        report(as_json, fields, line)
        if visit.outcome is None:
            click.echo(f"Staff decide: sigkiosk visits approve|refuse {visit.id}", err=True)
        prepare_template(service, signer)
    return Exit.DONE if visit.outcome is Outcome.ACCEPT else Exit.NOT_ACCEPTED


@click.command()
@click.argument("file", type=ANY_PATH)
@options.data
@options.verifier
@options.preset
@options.as_json
def identify(
    file: Path, data: Path, verifier: VerifierKind | None, preset: Preset | None, as_json: bool
) -> None:
    """Rank the signers who may have made the signature in FILE."""
    with Service.open(data, kind=verifier, preset=preset) as service:
        found = service.identify(read_signature(file), Staff.at_command_line())
    candidates = [{"signer": signer, "score": score} for signer, score in found.candidates]
    ranking = columns([[f"{s:+7.2f}", signer] for signer, s in found.candidates], "No signers.")
    added = (
        f" (signature: {found.signature})" if found.signature not in (None, MAIN_SIGNATURE) else ""
    )
    fields = {"candidates": candidates, "match": found.match, "signature": found.signature}
    report(as_json, fields, f"Match: {found.match or 'nobody'}{added}\n{ranking}")
