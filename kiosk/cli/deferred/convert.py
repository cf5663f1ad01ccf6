"""The work of `capture` and `convert`."""

from dataclasses import replace
from pathlib import Path

import click

from drivers.recordings.files import is_recording
from kiosk.capture.capture import ink_from, read_recording
from kiosk.capture.pads import listening, pad_calibration, pad_source, until_rested
from kiosk.cli.options import report
from models.formats.atomic import write_atomically
from models.formats.files import (
    MAX_SCAN_BYTES,
    is_signature_extension,
    read_ink,
    require_writable,
    write_ink,
)
from models.formats.reading import mirrored
from models.ink.ink import UnusableInkError
from models.ink.usability import require_usable
from models.scans.region import Region


def capture(out: Path, name: str | None, rest_s: float, data: Path, as_json: bool) -> None:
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
    report(
        as_json,
        {"file": str(out), "strokes": len(ink.strokes), "duration_ms": duration_ms},
        f"Saved {len(ink.strokes)} stroke(s), {duration_ms / 1000:.2f} s, to {out}",
    )


def convert(
    source: Path,
    target: Path,
    flip_y: bool,
    region: Region | None,
    preview: Path | None,
    as_json: bool,
) -> None:
    require_writable(target)
    # Writing it back would drop whatever the file holds beside the ink, such as a title or notes.
    if source.exists() and target.exists() and source.samefile(target):
        raise click.UsageError("IN and OUT are the same file")
    if preview:
        _save_preview(source, region, preview)
    # A recording is known by its content, which a title or a binary sample could happen to match.
    extension = source.suffix.lower()
    may_be_recording = extension in (".json", ".txt") or not is_signature_extension(extension)
    ink = (
        read_recording(source)
        if may_be_recording and is_recording(source)
        else read_ink(source, region)
    )
    write_ink(replace(ink, y_mm=mirrored(ink.y_mm)) if flip_y else ink, target)
    if ink.scanned and target.suffix.lower() not in (".png", ".svg"):
        click.echo(
            f"{source} is a picture, so the order of its strokes is not the pen's. "
            "Enrol and verify from the original, or from .png.",
            err=True,
        )
    fields = {"output": str(target), "strokes": len(ink.strokes), "points": len(ink)}
    report(as_json, fields, "{output}: strokes {strokes}, points {points}".format(**fields))


def _save_preview(source: Path, region: Region | None, preview: Path) -> None:
    # OpenCV is slow to load.
    from models.scans.preview import preview_png
    from models.scans.reading import search_scan

    if preview.suffix.lower() != ".png" or (preview.exists() and preview.samefile(source)):
        raise click.UsageError("--preview must be a .png file, and not IN")
    try:
        with source.open("rb") as file:
            search = search_scan(file.read(MAX_SCAN_BYTES), region)
    except (OSError, UnusableInkError) as error:
        raise UnusableInkError(f"{source} has no preview: {error}") from error
    write_atomically(preview, preview_png(search))
