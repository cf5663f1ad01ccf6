"""`sigkiosk capture`: one signature from a pad, into a file."""

from pathlib import Path

import click

from kiosk.capture.capture import ink_from
from kiosk.capture.pads import listening, pad_calibration, pad_source
from kiosk.capture.resting import DEFAULT_REST_S, until_rested
from kiosk.cli import options
from kiosk.cli.paths import ANY_PATH
from models.formats.files import require_writable, write_ink
from models.ink.ink import UnusableInkError
from models.ink.usability import require_usable


@click.command()
@click.argument("out", type=ANY_PATH)
@options.pad
@click.option(
    "--rest",
    "rest_s",
    type=click.FloatRange(0.1, 60),
    default=DEFAULT_REST_S,
    show_default=True,
    metavar="SECONDS",
    help="How long the pen must stay off the pad to end the signature.",
)
@options.data
@options.as_json
def capture(out: Path, name: str | None, rest_s: float, data: Path, as_json: bool) -> None:
    """Save one signature from a pad to OUT, at 100 Hz, once the pen has rested."""
    require_writable(out)
    with listening(pad_source(name, data), pad_calibration(data)) as listener:
        click.echo(f"ready: sign on the {listener.pad.model}, then lift the pen", err=True)
        ink = ink_from(until_rested(listener, rest_s), listener.pad)
    write_ink(ink, out)
    try:
        require_usable(ink)
    except UnusableInkError as error:
        click.echo(f"Warning: this cannot be verified: {error}", err=True)
    duration_ms = 0.0 if ink.time_ms is None else float(ink.time_ms[-1])
    options.report(
        as_json,
        {"file": str(out), "strokes": len(ink.strokes), "duration_ms": duration_ms},
        f"Saved {len(ink.strokes)} stroke(s), {duration_ms / 1000:.2f} s, to {out}",
    )
