"""The work of `enroll`, `verify` and `identify`."""

from dataclasses import asdict
from pathlib import Path

import click

from kiosk.cli.options import (
    Exit,
    columns,
    file_sha256,
    report,
)
from kiosk.cli.service_access import report_withdrawal
from kiosk.kernels import prepare_numba
from kiosk.service.access.staff import Staff
from kiosk.service.errors import SuspendedError
from kiosk.service.lockout import locked
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import MAIN_SIGNATURE, Enrolment, require_sample_limit
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.visits.visit import Outcome, Request, Visit
from models.formats.files import read_ink, read_signature
from models.formats.picking import SignaturePicker
from models.scans.region import Region
from models.verification.decision import Preset, VerifierKind


def enroll(
    signer: str,
    files: tuple[Path, ...],
    name: str,
    replace: bool,
    rename: bool,
    label: str | None,
    days: int | None,
    region: Region | None,
    data: Path,
    verifier: VerifierKind | None,
    preset: Preset | None,
    as_json: bool,
) -> None:
    if replace and label is not None:
        raise click.UsageError("give --replace or --add, not both")
    require_sample_limit(len(files))  # before any is read
    mode = EnrolMode.REPLACE if replace else EnrolMode.NEW if label is None else EnrolMode.ADD
    label = MAIN_SIGNATURE if label is None else label
    enrolment = Enrolment(signer, name, None, mode, label, days, rename=rename).checked()
    inks = [read_ink(path, region) for path in files]
    names = [str(path) for path in files]
    prepare_numba()
    with Service.open(data, create=mode is EnrolMode.NEW, kind=verifier, preset=preset) as service:
        service.check_calibration()
        enrolled = service.signers.enrol(enrolment, inks, Staff.at_command_line(), names=names)
        review = enrolled.review
        dropped = [{"file": names[at], **vars(why)} for at, why in review.dropped.items()]
        for sample in dropped:
            click.echo(f"Left out {sample['file']}: {sample['message']}", err=True)
        if mode is EnrolMode.NEW:
            for near in service.signers.near_misses(signer):
                click.echo(f"{near.signer.id} is also enrolled: is it the same person?", err=True)
        for caution in enrolled.visit.cautions:
            click.echo(caution.explanation, err=True)
        fields = {
            "signer": enrolled.signer.id,
            "references": len(review.kept),
            "dropped": dropped,
            "always_refer": review.always_refer,
            "cautions": enrolled.visit.cautions,
            "receipt": enrolled.visit.receipt,
        }
        kept = "1 signature" if len(review.kept) == 1 else f"{len(review.kept)} signatures"
        text = f"Enrolled {enrolled.signer.id} from {kept}."
        if mode is EnrolMode.REPLACE:
            report_withdrawal(service, as_json, fields, text)
        else:
            report(as_json, fields, text)
        _prepare_template(service, signer)


def verify(
    signer: str,
    file: Path,
    amount: str,
    currency: str,
    text: str,
    document: Path | None,
    reference: str | None,
    unattended: bool,
    confirm: bool,
    preset: str | None,
    region: Region | None,
    data: Path,
    verifier: VerifierKind | None,
    as_json: bool,
) -> Exit:
    request = Request(
        signer=signer,
        amount=amount,
        currency=currency,
        text=text,
        document_sha256=file_sha256(document) if document else None,
        reference=reference,
        unattended=unattended,
        preset=Preset(preset) if preset else None,
        confirm=confirm,
    )
    prepare_numba()
    with Service.open(data, kind=verifier) as service:
        picker = SignaturePicker(or_unclear=True)
        ink = read_signature(file, region, picker=picker)
        visit = service.visits.verify_once(request, ink, picker.preview)
        if visit.outcome is Outcome.SUSPENDED:
            service.signers.require_uncontested(signer)
            if not service.signers.get(signer).signer.suspended:
                raise SuspendedError(f"{signer} must enrol again: `sigkiosk enroll --replace`")
            raise SuspendedError(f"{signer} is suspended until `sigkiosk signers resume`")
        if visit.outcome is Outcome.LOCKED and not visit.tries:
            raise locked(signer, visit.wait_s, "`sigkiosk signers unlock`")
        fields = {
            "check": visit.check and asdict(visit.check),
            "outcome": visit.outcome,
            "visit": visit.id,
            "receipt": visit.receipt,
        }
        if not visit.tries:
            unjudged = dict.fromkeys(("verdict", "score", "reason", "experts", "signature"))
            line = f"{visit.outcome or 'refer'}. {signer} cannot sign, so the file was not judged."
            report(as_json, unjudged | fields, line)
            return _status_of(visit)
        (attempt,) = visit.tries
        origin = service.visits.case(visit.id).signature
        judged = {
            "verdict": attempt.verdict,
            "score": attempt.score,
            "reason": attempt.reason,
            "experts": attempt.experts,
            "signature": origin and asdict(origin),
        }
        line = f"{attempt.verdict} (score {attempt.score:+.2f}). {attempt.reason.explanation}"
        if attempt.signature != MAIN_SIGNATURE:
            line += f"\nCompared with the signature: {origin}"
        report(as_json, judged | fields, line)
        if picker.search and picker.search.refusal:
            click.echo(f"{file}: {picker.search.refusal}", err=True)
            click.echo("This sheet is on record: verifying it again may give a replay.", err=True)
        if preset not in (None, attempt.preset):
            click.echo(f"This terminal asks for {attempt.preset}, which is stricter.", err=True)
        _prepare_template(service, signer)
    return _status_of(visit)


def _status_of(visit: Visit) -> Exit:
    """The exit status. Of a visit that waits for staff, it also says how to decide it."""
    if visit.outcome is None:
        click.echo(f"Staff decide: sigkiosk visits approve|refuse {visit.id}", err=True)
    return Exit.DONE if visit.outcome is Outcome.ACCEPT else Exit.NOT_ACCEPTED


def identify(
    file: Path,
    region: Region | None,
    data: Path,
    verifier: VerifierKind | None,
    preset: Preset | None,
    as_json: bool,
) -> None:
    prepare_numba()
    with Service.open(data, kind=verifier, preset=preset) as service:
        found = service.identify(read_signature(file, region), Staff.at_command_line())
    candidates = [{"signer": signer, "score": score} for signer, score in found.candidates]
    ranking = columns([[f"{s:+7.2f}", signer] for signer, s in found.candidates], "No signers.")
    added = (
        f" (signature: {found.signature})" if found.signature not in (None, MAIN_SIGNATURE) else ""
    )
    fields = {"candidates": candidates, "match": found.match, "signature": found.signature}
    report(as_json, fields, f"Match: {found.match or 'nobody'}{added}\n{ranking}")


def _prepare_template(service: Service, signer: str) -> None:
    """Builds it for the next visit. The result is recorded by now, so a failure is only told."""
    try:
        service.signers.prepare(signer, only_templates=True)
    except Exception as error:
        click.echo(f"The template will be built next time: {error}", err=True)
