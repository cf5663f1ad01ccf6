"""The work of `doctor` and `bench`."""

import platform
import tempfile
from dataclasses import asdict
from pathlib import Path
from statistics import median

import click

from kiosk.appliance.bench import STEPS, measure
from kiosk.appliance.doctor.checks import run_checks
from kiosk.appliance.doctor.result import DoctorContext, Level
from kiosk.cli.options import Exit, columns, report
from kiosk.kernels import prepare_numba
from kiosk.settings import Settings, load_settings

_COLOURS = {Level.OK: "green", Level.WARNING: "yellow", Level.FAULT: "red"}


def doctor(name: str | None, data: Path, as_json: bool) -> int:
    findings = {}
    for check, finding in run_checks(DoctorContext.of(data, name)):
        findings[check] = finding
        if not as_json:
            level = click.style(f"{finding.level:8}", fg=_COLOURS.get(finding.level))
            click.echo(f"{level} {check:12} {finding.message}")
            if finding.remedy:
                click.echo(f"{'':22}{finding.remedy}.")
    faults = [check for check, finding in findings.items() if finding.level is Level.FAULT]
    fields = {"ok": not faults, "checks": {check: asdict(one) for check, one in findings.items()}}
    report(as_json, fields, f"To mend: {', '.join(faults)}." if faults else "No faults.")
    return Exit.NOT_ACCEPTED if faults else Exit.DONE


_MODEL = Path("/sys/firmware/devicetree/base/model")


def bench(writers: int, data: Path, as_json: bool) -> None:
    prepare_numba()
    settings = Settings(verification=load_settings(data).verification)
    with tempfile.TemporaryDirectory(
        prefix="bench-", dir=data if data.is_dir() else None
    ) as folder:
        times_ms = measure(Path(folder), writers, settings)
    board = _MODEL.read_text().strip("\0") if _MODEL.exists() else platform.machine()
    steps = {
        step: {"median_ms": round(median(ms), 1), "most_ms": round(max(ms), 1), "runs": len(ms)}
        for step, ms in times_ms.items()
    }
    verifier, python = settings.verification.verifier, platform.python_version()
    rows: list[list[object]] = [["", "Median, ms", "Most, ms", "Runs"]]
    rows += [[STEPS[step], *figures.values()] for step, figures in steps.items()]
    fields = {"board": board, "python": python, "verifier": verifier, "steps": steps}
    report(as_json, fields, f"{board}, Python {python}, {verifier}\n{columns(rows, '')}")
