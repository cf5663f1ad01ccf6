"""`demo` and `gallery`: see the kiosk without a pad or a customer."""

import re
from typing import Any

import click

from kiosk.cli import options
from kiosk.cli.options import OUTPUT_FOLDER


@click.command()
@click.option(
    "--headless",
    type=OUTPUT_FOLDER,
    metavar="DIR",
    help="With no display, play an enrolment, a genuine visit and a forgery; save each screen.",
)
@click.option(
    "--samples",
    type=OUTPUT_FOLDER,
    metavar="DIR",
    help="Write signature files to try other commands on.",
)
@click.option(
    "--serve", is_flag=True, help="With no display, serve the till API; test signers play along."
)
@click.option(
    "--port", type=click.IntRange(0, 65_535), help="The till API's. Default: 8750, if it is free."
)
@click.option(
    "--origin",
    "origins",
    multiple=True,
    metavar="URL",
    help="Let web pages from there call the till API.",
)
@options.language
@options.data
@options.verifier
@options.preset
@options.as_json
def demo(**given: Any) -> None:
    """Try the kiosk, with sample signers and an emulated pad. The mouse signs too.

    Its data is thrown away afterwards, and the data folder is never touched.
    """
    from kiosk.cli.deferred import demo as work

    work.demo(**given)


def _sizes(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> list[tuple[int, int]]:
    sizes = []
    for size in given:
        found = re.fullmatch(r"([1-9]\d{2,3})x([1-9]\d{2,3})", size.lower())
        if not found:
            raise click.BadParameter(f"{size!r} is not a size such as 800x480")
        sizes.append((int(found[1]), int(found[2])))
    return sizes


@click.command()
@click.argument("folder", type=OUTPUT_FOLDER)
@click.option(
    "--size",
    "sizes",
    multiple=True,
    default=["480x320", "1920x1080"],
    show_default=True,
    metavar="WxH",
    callback=_sizes,
    help="May be given more than once.",
)
@options.language
@click.option("--large-text", is_flag=True, help="The customer's screens, with larger text.")
@click.option("--high-contrast", is_flag=True, help="The customer's screens, in high contrast.")
@options.data
@options.as_json
def gallery(**given: Any) -> None:
    """Draw every screen into FOLDER, with this terminal's name, logo, colour and language."""
    from kiosk.cli.deferred import demo as work

    work.gallery(**given)
