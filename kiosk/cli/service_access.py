"""What the commands that open the store share."""

import functools
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import click

from kiosk.cli import options
from kiosk.cli.console import report
from kiosk.errors import KioskError, RefusedError
from kiosk.fleet.exchange import Exchange
from kiosk.service.service import Service
from models.formats.atomic import replacing


def with_service(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Adds --data and --json, and passes the open service first. The store must exist."""

    @functools.wraps(command)
    def opened(data: Path, **arguments: Any) -> int | None:
        with Service.open(data) as service:
            return command(service, **arguments)

    return options.data(options.as_json(opened))


@contextmanager
def private_output(path: Path, service: Service) -> Iterator[BinaryIO]:
    """For a file of personal data. In the data folder, it would outlive an erasure."""
    if service.store.folder.resolve() in path.resolve().parents:
        raise RefusedError(f"{path} is in the data folder: write it somewhere else")
    if path.exists() and not path.is_file():
        raise RefusedError(f"{path} is not an ordinary file")
    with replacing(path, private=True) as file:
        yield file


_SEND_FOR_S = 10


def report_withdrawal(
    service: Service, as_json: bool, fields: Mapping[str, object], text: str
) -> None:
    """Sends it to the hub first, since no kiosk may be running, and says where it is not yet."""
    if service.replica.has_unsent_withdrawal():
        with suppress(KioskError):
            _send(service)
    warnings = service.transactions.withdrawal_warnings()
    report(as_json, {**fields, "warnings": list(map(asdict, warnings))}, text)
    for warning in warnings:
        click.echo(f"Warning: {warning.message}", err=True)


def _send(service: Service) -> None:
    with Exchange(service.replica) as exchange:
        until_s = time.monotonic() + _SEND_FOR_S
        while service.replica.has_unsent_withdrawal() and time.monotonic() < until_s:
            if not exchange.step():
                return
