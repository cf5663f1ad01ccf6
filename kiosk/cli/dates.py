"""The `--from` and `--to` options, which reach a command as one `period`."""

import functools
from collections.abc import Callable
from datetime import datetime
from typing import Any

import click

from kiosk.service.period import Period

_Command = Callable[..., int | None]


def period_options(*, required: bool = False) -> Callable[[_Command], _Command]:
    """Adds `period: Period`, which is None if neither day is required or given."""

    def day(flag: str, name: str, about: str) -> Callable[[_Command], _Command]:
        form = click.DateTime(["%Y-%m-%d"])
        return click.option(
            flag, name, type=form, metavar="YYYY-MM-DD", required=required, help=about
        )

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def with_period(first: datetime | None, last: datetime | None, **rest: Any) -> int | None:
            period = Period.between(first.date() if first else None, last.date() if last else None)
            return command(period=period, **rest)

        to_last = day("--to", "last", "The last day, which is included.")
        return day("--from", "first", "The first day, in local time.")(to_last(with_period))

    return decorate
