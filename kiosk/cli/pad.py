"""`pad`: find, try, calibrate and record a pad."""

import math
import os
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import cast

import click

from drivers.calibration import CORNERS, PadCalibration, Rotation, from_corners
from drivers.discovery import FoundPad, find_pads
from drivers.families import Connection
from drivers.links.link import group_remedy
from drivers.links.linux import RULES_REMEDY
from drivers.pen import PadInfo, PenSample
from drivers.recordings.recording import Recording, to_json
from drivers.sources import no_node
from kiosk.capture.pads import (
    DEFAULT_REST_S,
    PadListener,
    SavedPads,
    listening,
    pad_calibration,
    pad_source,
    until_rested,
)
from kiosk.cli import options
from kiosk.cli.options import OUTPUT_FILE, report
from kiosk.errors import CannotRunError, RefusedError
from models.formats.atomic import write_atomically

_FRAME_S, _READING_S = 1 / 60, 0.25
# Long enough for a nib to stop bouncing.
_TAP_REST_S = 0.2


@click.group()
@options.data_group
def pad() -> None:
    """Find, try, calibrate or record a pad."""


@pad.command("list")
@options.as_json
def list_pads(as_json: bool) -> None:
    """List the pads that are plugged in, the best first. It opens none of them."""
    pads = [
        {"name": found.name, "description": found.description, "problem": _problem(found)}
        for found in find_pads()
    ]
    lines = ("\n    ".join(filter(None, entry.values())) for entry in pads)
    nothing = "No pad was found. Name one on a built-in port, as in --pad wacom4:/dev/serial0."
    report(as_json, {"pads": pads}, "\n".join(lines) or nothing)


def _problem(found: FoundPad) -> str | None:
    if not found.path:
        return str(no_node(found))
    if not os.access(found.path, os.R_OK):
        node = Path(found.path).resolve().name
        usual_group = "input" if found.kind == "evdev" else "dialout"
        remedy = RULES_REMEDY if "hidraw" in node else group_remedy(found.path, usual_group)
        return f"No permission. {remedy}."
    return None if found.kind else "If a pad is on this port, name it with its kind."


@pad.command()
@options.pad
@click.option("--seconds", type=click.FloatRange(0.1), help="Stop after this long.")
@click.option("--window/--no-window", default=True, help="Show the ink, if there is a display.")
@options.data
@options.as_json
def test(name: str | None, seconds: float | None, window: bool, data: Path, as_json: bool) -> None:
    """Show live ink, the measured rate, the pressure range and lost packets, until Ctrl-C."""
    # Deferred: the meter loads numpy and the window pygame, which the other commands do without.
    from kiosk.capture.meter import PadMeter

    with ExitStack() as stack:
        listener = stack.enter_context(listening(pad_source(name, data), pad_calibration(data)))
        meter, scratch = PadMeter(listener.pad), None
        if window:
            from kiosk.screens.pad_test_window import PadTestWindow

            with suppress(CannotRunError):  # no display, so only the figures
                scratch = PadTestWindow(listener.pad)
                stack.callback(scratch.close)
        click.echo(f"ready: {_describe(listener.pad)}. Scribble on it; Ctrl-C ends.", err=True)

        figures, frame_s, reading_s = "", 0.0, 0.0
        deadline_s = time.monotonic() + (seconds or math.inf)
        with suppress(KeyboardInterrupt):
            while (now_s := time.monotonic()) < deadline_s:
                if event := listener.next(_FRAME_S):
                    meter.add(event)
                if scratch and isinstance(event, PenSample):
                    scratch.add(event)
                if now_s >= reading_s:
                    reading_s, figures = now_s + _READING_S, _show(str(meter.reading()), figures)
                if scratch and now_s >= frame_s:
                    frame_s = now_s + _FRAME_S
                    if not scratch.show(figures):
                        break
    click.echo(err=True)
    reading = meter.reading()
    report(as_json, {"pad": asdict(listener.pad), **asdict(reading)}, str(reading))


def _show(figures: str, before: str) -> str:
    if sys.stderr.isatty():
        click.echo(f"\r{figures}\x1b[K", err=True, nl=False)
    elif figures != before:
        click.echo(figures, err=True)
    return figures


def _describe(pad: PadInfo) -> str:
    guess = " (a guess: see `pad calibrate --size`)" if pad.size_is_guessed else ""
    if pad.area_is_guessed:
        guess = " (a guess, as larger models look the same: run `pad calibrate`)"
    pressure = "with" if pad.has_pressure else "without"
    return f"{pad.model}, {pad.width_mm:.0f} x {pad.height_mm:.0f} mm{guess}, {pressure} pressure"


@pad.command()
@options.pad
@click.option(
    "--area",
    type=(float, float, float, float),
    metavar="LEFT TOP RIGHT BOTTOM",
    help="The part to sign on, in millimetres from the pad's own top left corner.",
)
@click.option(
    "--rotation",
    type=click.Choice(["0", "90", "180", "270"]),
    help="How far the pad lies turned clockwise.",
)
@click.option(
    "--size",
    type=(float, float),
    metavar="WIDTH HEIGHT",
    help="The area's size in millimetres, by a ruler, for a pad that does not know its own.",
)
@click.option("--reset", is_flag=True, help="Forget this pad's calibration.")
@options.data
@options.as_json
def calibrate(
    name: str | None,
    area: tuple[float, float, float, float] | None,
    rotation: str | None,
    size: tuple[float, float] | None,
    reset: bool,
    data: Path,
    as_json: bool,
) -> None:
    """Set the area to sign on and which way is up, from three taps or from the options.

    It replaces the pad's earlier calibration, or its check on the kiosk's screen.
    """
    if reset and (area or rotation or size):
        raise click.UsageError("--reset goes with none of --area, --rotation and --size")
    if not data.is_dir():
        raise CannotRunError(f"there is no data folder at {data}: `run` or `enroll` creates it")
    saved, calibration = SavedPads(data), None
    with listening(pad_source(name, data)) as listener:
        info = listener.pad
        earlier = saved.calibration(info)
        overlays = earlier.overlays_display if earlier else None
        try:
            if area or rotation:
                whole = (0, 0, info.width_mm, info.height_mm)
                chosen = PadCalibration(area or whole, cast(Rotation, int(rotation or 0)))
                if chosen.misses(info):
                    true_size = f"{info.width_mm:.0f} x {info.height_mm:.0f} mm"
                    raise ValueError(f"that area runs off the pad, which is {true_size}")
                calibration = replace(chosen, size_mm=size, overlays_display=overlays)
            elif not reset:
                taps = [_tap(listener, corner) for corner in CORNERS]
                calibration = replace(from_corners(taps), size_mm=size, overlays_display=overlays)
        except ValueError as error:
            raise RefusedError(f"the calibration was not changed: {error}") from error
    _log_calibration(data, info, calibration)
    saved.put(info, calibration)
    turned = f", turned {calibration.rotation} degrees" if calibration else ", uncalibrated"
    report(
        as_json,
        {"pad": info.identity, "calibration": calibration and asdict(calibration)},
        f"{_describe(calibration.pad(info) if calibration else info)}{turned}.",
    )


def _log_calibration(data: Path, pad: PadInfo, new: PadCalibration | None) -> None:
    # Deferred: the other commands of this group never open the store.
    from kiosk.service.access.staff import Staff
    from kiosk.service.service import Service
    from kiosk.store.files import DATABASE
    from kiosk.store.log.facts import PadCalibratedFacts

    if (data / DATABASE).exists():  # A folder that serves only `capture` has no log.
        values = (new.area_mm, new.rotation, new.mirrored, new.size_mm) if new else ()
        facts = PadCalibratedFacts(pad.identity, Staff.at_command_line().name, *values)
        with Service.open(data) as service:
            service.pad_checks.note_calibration(facts)


def _tap(listener: PadListener, corner: str) -> PenSample:
    click.echo(f"ready: from the signer's place, tap the {corner} corner of the area", err=True)
    events = until_rested(listener, _TAP_REST_S)
    touches = [event for event in events if isinstance(event, PenSample) and event.touching]
    return touches[len(touches) // 2]


@pad.command("report")
@click.argument("out", type=OUTPUT_FILE)
@click.option("--model", help="Which pad, as `doctor` names it. By default, the last checked.")
@options.data
@options.as_json
def save_report(out: Path, model: str | None, data: Path, as_json: bool) -> None:
    """Save the pad's check to OUT (JSON), to send in. It holds no signature."""
    reports = SavedPads(data).reports
    if not reports:
        raise CannotRunError("no pad has been checked: staff do it on the kiosk's screen")
    model = model or list(reports)[-1]
    if model not in reports:
        raise RefusedError(f"that pad has not been checked. These have: {', '.join(reports)}")
    write_atomically(out, reports[model].to_json())
    report(as_json, {"file": str(out), "pad": model}, f"Saved the check of {model} to {out}")


@pad.command()
@click.argument("out", type=OUTPUT_FILE)
@options.pad
@click.option(
    "--seconds",
    type=click.FloatRange(0.1, 300),
    default=60,
    show_default=True,
    help="Stop after this long, if the pen has not rested by then.",
)
@options.data
@options.as_json
def record(out: Path, name: str | None, seconds: float, data: Path, as_json: bool) -> None:
    """Save the bytes that a pad sends to OUT (JSON), for a bug report.

    `convert` reads the file, and --pad replay:OUT plays it.
    """
    connect = pad_source(name, data)
    recordings: list[Recording] = []

    def connect_and_record() -> Connection:
        connection = connect()
        recordings.append(recording := Recording(connection.pad.kind, connection.replies))
        connection.on_bytes = lambda time_s, read: recording.received.append((time_s, read))
        return connection

    with listening(connect_and_record) as listener:
        click.echo("ready: draw a scribble, NOT your signature: the file is to share", err=True)
        try:
            for _ in until_rested(listener, DEFAULT_REST_S, seconds):
                pass
        except (KeyboardInterrupt, CannotRunError) as error:  # that may be the very bug
            click.echo(f"Stopped early. {error}", err=True)
    if not (received := recordings[0].received):
        raise CannotRunError(f"the {listener.pad.model} sent nothing")
    write_atomically(out, to_json(recordings[0]).encode())
    count = sum(len(read) for _, read in received)
    report(as_json, {"file": str(out), "bytes": count}, f"Saved {count:,} bytes to {out}")
