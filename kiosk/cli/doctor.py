"""`doctor` and `bench`: check this installation, and time it."""

from typing import Any

import click

from kiosk.cli import options


@click.command()
@options.pad
@options.data
@options.as_json
def doctor(**given: Any) -> int:
    """Check the installation, and say how to mend each fault. Exit status 1 if there is one."""
    from kiosk.cli.deferred import doctor as work

    return work.doctor(**given)


@click.command()
@click.option("--writers", type=click.IntRange(1, 200), default=10, show_default=True)
@options.data
@options.as_json
def bench(**given: Any) -> None:
    """Time this board, with made-up signers in a throwaway store on the data folder's disk."""
    from kiosk.cli.deferred import doctor as work

    work.bench(**given)
