"""`seal`: the certificate under which documents are sealed."""

from pathlib import Path

import click
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

from kiosk.cli import options
from kiosk.cli.options import EXISTING_FILE, columns, report
from kiosk.cli.service_access import with_service
from kiosk.pdf.errors import BadCertificateError
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service

_MAX_CHAIN_BYTES = 64 * 1024


@click.group()
@options.data_group
def seal() -> None:
    """Show the certificate that seals PDFs, or have your own authority issue it."""


@seal.command()
@click.option("--pem", is_flag=True, help="Print the certificate itself, for a reader to trust.")
@with_service
def show(service: Service, pem: bool, as_json: bool) -> None:
    """Show the certificate."""
    _report(service, as_json, pem)


@seal.command()
@with_service
def request(service: Service, as_json: bool) -> None:
    """Print a signing request (PKCS #10) to send to your certificate authority."""
    pem = service.documents.certificate.signing_request()
    report(as_json, {"request": pem}, pem.strip())


@seal.command()
@click.argument("file", type=EXISTING_FILE)
@with_service
def install(service: Service, file: Path, as_json: bool) -> None:
    """Use the certificate that was issued. FILE is PEM, DER or PKCS #7, and may hold its chain."""
    with file.open("rb") as source:
        issued = source.read(_MAX_CHAIN_BYTES + 1)
    if len(issued) > _MAX_CHAIN_BYTES:
        raise BadCertificateError(f"{file} is too large to be a certificate and its chain")
    service.documents.certificate.install(issued, Staff.at_command_line())
    _report(service, as_json, as_pem=False)


def _report(service: Service, as_json: bool, as_pem: bool) -> None:
    key, now = service.documents.certificate.key(), service.now()
    certificate = key.certificate
    pem = certificate.public_bytes(Encoding.PEM).decode()
    fields = {
        "subject": certificate.subject.rfc4514_string(),
        "issuer": certificate.issuer.rfc4514_string(),
        "valid_until": certificate.not_valid_after_utc.date().isoformat(),
        "sha256": certificate.fingerprint(SHA256()).hex(),
    }
    text = pem.strip() if as_pem else columns([list(row) for row in fields.items()], "")
    report(as_json, {**fields, "self_signed": key.self_signed, "certificate": pem}, text)
    if now.trusted and not key.is_valid_at(now.utc_ms):
        warning = "it is not valid now, so PDFs are sealed under the terminal's own certificate"
        click.echo(f"Warning: {warning}.", err=True)
