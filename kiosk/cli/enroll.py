"""`enroll`, `import`, `verify` and `identify`: the commands that take signature files."""

from pathlib import Path
from typing import Any

import click

from kiosk.cli import options
from kiosk.cli.options import (
    ANY_PATH,
    EXISTING_FILE,
    EXISTING_FOLDER,
    OUTPUT_FILE,
    Exit,
    jobs_option,
)
from kiosk.process import freeze_gc_after
from models.verification.decision import Preset


@click.command()
@click.argument("signer")
@click.argument("files", nargs=-1, required=True, type=ANY_PATH)
@click.option("--name", default="", help="The signer's name, for staff and receipts.")
@click.option("--replace", is_flag=True, help="Replace all of an enrolled signer's signatures.")
@click.option("--rename", is_flag=True, help="With --replace or --add: give them this --name.")
@click.option("--add", "label", metavar="LABEL", help="Give a signer one more signature.")
@click.option("--days", type=int, help="With --add: how long that signature is accepted.")
@options.region
@options.data
@options.verifier
@options.preset
@options.as_json
@freeze_gc_after()
def enroll(**given: Any) -> None:
    """Enrol SIGNER from signature FILES: five are best; three are needed, or one scan.

    By running this you attest that the signer has consented.
    """
    from kiosk.cli.deferred import enroll as work

    work.enroll(**given)


@click.command()
@click.argument("signer")
@click.argument("file", type=ANY_PATH)
@click.option("--amount", default="", help="The amount for the receipt, such as 42.50.")
@click.option("--currency", default="", help="Its ISO 4217 code, such as EUR.")
@click.option("--text", default="", help="What is being signed for.")
@click.option("--document", type=EXISTING_FILE, help="Bind this file's SHA-256 into the receipt.")
@click.option("--reference", help="Your own reference, to find the visit by.")
@click.option("--unattended", is_flag=True, help="End a refer as a reject, without staff.")
@click.option("--confirm", is_flag=True, help="Have staff confirm it, even if it matches.")
@click.option(
    "--preset",
    type=click.Choice([preset.value for preset in Preset]),
    help="Ask for this preset, if it is stricter than the terminal's own.",
)
@options.region
@options.data
@options.verifier
@options.as_json
@freeze_gc_after()
def verify(**given: Any) -> Exit:
    """Judge the signature in FILE against SIGNER's references. It is one recorded try."""
    from kiosk.cli.deferred import enroll as work

    return work.verify(**given)


@click.command()
@click.argument("file", type=ANY_PATH)
@options.region
@options.data
@options.verifier
@options.preset
@options.as_json
@freeze_gc_after()
def identify(**given: Any) -> None:
    """Rank the signers who may have made the signature in FILE."""
    from kiosk.cli.deferred import enroll as work

    work.identify(**given)


@click.command("import")
@click.argument("source", metavar="FOLDER|TABLE", type=click.Path(exists=True, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Read and check every file, and enrol nobody.")
@click.option("--preview", type=OUTPUT_FILE, help="Show each picture and its result in this .html.")
@click.option("--files", type=EXISTING_FOLDER, help="Where a table's files are. Default: by it.")
@click.option("--encoding", help="A table's, if it is not Unicode, such as windows-1252.")
@options.region
@options.data
@jobs_option
@options.as_json
def import_archive(**given: Any) -> Exit:
    """Enrol each signer in a FOLDER, or in a TABLE (CSV or .xlsx) of ids, names and files.

    In a folder, each signer has a scan or a folder, named like "1001" or "1001 - Ana Lima".
    In a table, a column `position` or `region` says whose is whose on a joint signature card.

    Anyone already enrolled is skipped, so run it again to resume, or after mending what failed.
    An id that was erased fails. The exit status is 2 if any signer failed.
    By running this you attest that all have consented.
    """
    from kiosk.cli.deferred import importing

    return importing.import_archive(**given)
