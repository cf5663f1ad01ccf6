"""`sigkiosk convert`: ink from one file format to another."""

from pathlib import Path

import click

from kiosk.cli import options


@click.command()
@click.argument("source", metavar="IN", type=click.Path(path_type=Path))
@click.argument("target", metavar="OUT", type=click.Path(path_type=Path))
@options.as_json
def convert(source: Path, target: Path, as_json: bool) -> None:
    """Convert the ink in IN, a signature file or a pad's recording, to OUT.

    OUT's extension chooses the format: .csv, .svg, or .png for the 512 x 256 image.
    """
    from drivers.recordings.files import is_recording
    from kiosk.capture.recordings import read_recording
    from models.formats.files import read_ink, require_writable, write_ink

    require_writable(target)
    # Writing it back would drop whatever the file holds beside the ink, such as a title or notes.
    if source.exists() and target.exists() and source.samefile(target):
        raise click.UsageError("IN and OUT are the same file")
    ink = read_recording(source) if is_recording(source) else read_ink(source)
    write_ink(ink, target)
    fields = {"output": str(target), "strokes": len(ink.strokes), "points": len(ink)}
    options.report(as_json, fields, "{output}: strokes {strokes}, points {points}".format(**fields))
