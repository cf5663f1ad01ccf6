"""How a command reports an erasure, a suspension or another withdrawal."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict

import click

from kiosk.cli import options
from kiosk.errors import KioskError
from kiosk.fleet.errors import require_psycopg
from kiosk.service.backups import withdrawals
from kiosk.service.service import Service

_SEND_FOR_S = 10


def report_withdrawal(
    service: Service, as_json: bool, fields: Mapping[str, object], text: str
) -> None:
    """Sends it to the hub first, since no kiosk may be running, and says where it is not yet."""
    if withdrawals.is_unsent(service.store):
        with suppress(KioskError):
            _send(service)
    warnings = service.transactions.withdrawal_warnings()
    options.report(as_json, {**fields, "warnings": list(map(asdict, warnings))}, text)
    for warning in warnings:
        click.echo(f"Warning: {warning.message}", err=True)


def _send(service: Service) -> None:
    require_psycopg()
    from kiosk.fleet.exchange import Exchange

    with Exchange(service) as exchange:
        until_s = time.monotonic() + _SEND_FOR_S
        while withdrawals.is_unsent(service.store) and time.monotonic() < until_s:
            if not exchange.step():
                return
