"""`sigkiosk bench`"""

import platform
import tempfile
from pathlib import Path
from statistics import median

import click

from kiosk.appliance.bench import STEPS, measure
from kiosk.cli import options
from kiosk.cli.parameters import columns
from kiosk.settings import Settings, load_settings

_MODEL = Path("/sys/firmware/devicetree/base/model")


@click.command()
@click.option("--writers", type=click.IntRange(1, 200), default=10, show_default=True)
@options.data
@options.as_json
def bench(writers: int, data: Path, as_json: bool) -> None:
    """Time this board, with made-up signers in a throwaway store on the data folder's disk."""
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
    options.report(as_json, fields, f"{board}, Python {python}, {verifier}\n{columns(rows, '')}")
