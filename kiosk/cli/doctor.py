"""`sigkiosk doctor`"""

from dataclasses import asdict
from pathlib import Path

import click

from kiosk.appliance.doctor.finding import Level, Patient
from kiosk.cli import options
from kiosk.cli.main import Exit

_COLOURS = {Level.OK: "green", Level.WARNING: "yellow", Level.FAULT: "red"}


@click.command()
@options.pad
@options.data
@options.as_json
def doctor(name: str | None, data: Path, as_json: bool) -> int:
    """Check the installation, and say how to mend each fault. Exit status 1 if there is one."""
    from kiosk.appliance.doctor.examine import examine

    findings = {}
    for check, finding in examine(Patient.of(data, name)):
        findings[check] = finding
        if not as_json:
            level = click.style(f"{finding.level:8}", fg=_COLOURS.get(finding.level))
            click.echo(f"{level} {check:12} {finding.message}")
            if finding.remedy:
                click.echo(f"{'':22}{finding.remedy}.")
    faults = [check for check, finding in findings.items() if finding.level is Level.FAULT]
    fields = {"ok": not faults, "checks": {check: asdict(one) for check, one in findings.items()}}
    options.report(as_json, fields, f"To mend: {', '.join(faults)}." if faults else "No faults.")
    return Exit.NOT_ACCEPTED if faults else Exit.DONE
