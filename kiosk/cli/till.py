"""`till`: the tokens and the certificate with which tills and tellers' browsers call."""

from pathlib import Path

import click

from kiosk.api.server import staff_link
from kiosk.cli import options
from kiosk.cli.options import columns, report
from kiosk.cli.service_access import report_withdrawal, with_service
from kiosk.errors import RefusedError
from kiosk.host import is_installed_store
from kiosk.service.access.staff import Staff
from kiosk.service.access.tokens import TokenScope
from kiosk.service.service import Service
from kiosk.settings import TillSettings


@click.group()
@options.data_group
def till() -> None:
    """Let tills and tellers' browsers call this terminal. A change holds at once."""


@till.command()
@click.argument("name")
@click.option("--staff", is_flag=True, help="For a teller's browser: it opens the staff page.")
@click.option("--back-office", is_flag=True, help="For a program that sends signature files.")
@options.data
@options.as_json
def add(data: Path, name: str, staff: bool, back_office: bool, as_json: bool) -> None:
    """Print the address, a new token and, with TLS, the certificate to pin."""
    if staff and back_office:
        raise click.UsageError("give --staff or --back-office, not both")
    scope = (
        TokenScope.STAFF if staff else TokenScope.BACK_OFFICE if back_office else TokenScope.TILL
    )
    # A server enrols through this token, so nothing need have made its store yet.
    with Service.open(data, create=back_office and not is_installed_store(data)) as service:
        settings = service.settings.till
        if not settings.enabled:
            raise RefusedError("the API is turned off: remove `enabled = false` under [till]")
        pins = _pins(service) if settings.tls and not _is_owners(settings) else {}
        token = service.tokens.issue(name, scope, Staff.at_command_line())
    fields = {"address": settings.url, "token": token}
    if staff:
        fields["link"] = staff_link(settings.url, token)
    report(as_json, {"name": name, "scope": scope, **fields, **pins}, _text(fields | pins))
    click.echo("The token cannot be shown again.", err=True)
    if not settings.tls:
        click.echo("Only this machine can call. For others, set `address` under [till].", err=True)


@till.command("list")
@with_service
def list_tokens(service: Service, as_json: bool) -> None:
    """List the tokens, without their secrets."""
    tokens = [
        {"name": token.name, "scope": token.scope, "issued": token.issued_utc}
        for token in service.tokens.all()
    ]
    text = columns([list(token.values()) for token in tokens], "No tokens.")
    report(as_json, {"tokens": tokens}, text)


@till.command()
@click.argument("name")
@with_service
def revoke(service: Service, name: str, as_json: bool) -> None:
    """End a token. A new one under the same name can read that till's earlier requests."""
    service.tokens.revoke(name, Staff.at_command_line())
    report_withdrawal(service, as_json, {"name": name}, f"Revoked {name}.")


@till.command()
@with_service
def certificate(service: Service, as_json: bool) -> None:
    """Print the certificate again, as PEM. It changes with `address` and `names`."""
    if not service.settings.till.tls:
        raise RefusedError("on loopback the API needs no TLS, so it has no certificate")
    pins = _pins(service)
    report(as_json, pins, pins["certificate"].strip())


def _is_owners(settings: TillSettings) -> bool:
    """Whether the printed address gets the owner's certificate, which needs no pinning."""
    from kiosk.api.owner_certificate import load_owner_certificate  # Deferred, as below.

    owners = load_owner_certificate(settings)
    return owners is not None and settings.hosts[0] in owners.hosts


def _pins(service: Service) -> dict[str, str]:
    # Deferred: X.509 is slow to load, and on loopback there is no TLS.
    from kiosk.api.certificate import certificate_of

    made = certificate_of(service)
    return {"key_pin": made.key_pin, "fingerprint": made.fingerprint, "certificate": made.pem}


def _text(fields: dict[str, str]) -> str:
    pem = fields.pop("certificate", "")
    rows: list[list[object]] = [
        [f"{name.replace('_', ' ').capitalize()}:", value] for name, value in fields.items()
    ]
    return f"{columns(rows, '')}\n{pem}".strip()
