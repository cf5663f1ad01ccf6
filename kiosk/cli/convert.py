"""`capture` and `convert`: make a signature file from a pad, or from another file."""

from typing import Any

import click

from kiosk.capture.pads import DEFAULT_REST_S
from kiosk.cli import options
from kiosk.cli.options import ANY_PATH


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
def capture(**given: Any) -> None:
    """Save one signature from a pad to OUT, at 100 Hz, once the pen has rested."""
    from kiosk.cli.deferred import convert as work

    work.capture(**given)


@click.command()
@click.argument("source", metavar="IN", type=ANY_PATH)
@click.argument("target", metavar="OUT", type=ANY_PATH)
@click.option("--flip-y", is_flag=True, help="Turn over ink whose y axis points the other way.")
@options.region
@click.option(
    "--preview",
    type=options.OUTPUT_FILE,
    help="For a picture: save a PNG of what was found on it, even if it is refused.",
)
@options.as_json
def convert(**given: Any) -> None:
    """Convert the ink in IN, a signature file, a scan or a pad's recording, to OUT.

    OUT's extension chooses the format: .csv, .inkml, .sdi (ISO/IEC 19794-7), .json
    (signature_pad), .sigstring (Topaz), .svg, or .png for the 512 x 256 image.
    """
    from kiosk.cli.deferred import convert as work

    work.convert(**given)
