"""The work of `evaluate`, `calibrate` and `tables`."""

from dataclasses import asdict
from pathlib import Path

import click

from kiosk.cli.deferred.score import verifier_from
from kiosk.cli.options import Exit, report
from kiosk.errors import RefusedError
from kiosk.kernels import prepare_numba
from kiosk.settings import CALIBRATION_FILE
from models.calibrating.calibrate import calibrate as fit
from models.corpora.corpus import load_corpora, load_corpus
from models.corpora.protocols import Protocol
from models.evaluation import evaluate as evaluating
from models.evaluation.paper_experiments import run_experiments
from models.evaluation.paper_report import to_fields, to_markdown
from models.evaluation.report import to_html, to_text
from models.formats.atomic import write_atomically
from models.ink.ink import ALL_CHANNELS, Channels
from models.verification.calibration import CalibrationError, shipped_calibration
from models.verification.decision import Preset, VerifierKind

# The one choice of --protocol that is not a `Protocol`.
_IDENTIFICATION = "identification"


def evaluate(
    corpus: tuple[Path, ...],
    protocols: tuple[str, ...],
    no_pressure: bool,
    report_file: Path,
    verifier: VerifierKind | None,
    preset: Preset | None,
    calibration: Path | None,
    jobs: int,
    as_json: bool,
) -> None:
    """Prints the error rates, and writes the HTML report."""
    prepare_numba()
    evaluation = evaluating.evaluate(
        verifier_from(verifier, preset, calibration),
        [each for folder in corpus for each in load_corpora(folder)],
        [Protocol(name) for name in dict.fromkeys(protocols) if name != _IDENTIFICATION],
        Channels.TIMING if no_pressure else ALL_CHANNELS,
        _IDENTIFICATION in protocols,
        jobs,
    )
    report(as_json, evaluation.to_fields() | {"report": str(report_file)}, to_text(evaluation))
    write_atomically(report_file, to_html(evaluation).encode())
    click.echo(f"The report is in {report_file}.", err=True)


def calibrate(
    corpus: tuple[Path, ...], out: Path | None, data: Path, jobs: int, as_json: bool
) -> Exit:
    """Fits a calibration, and writes it unless it would make the terminal clearly worse."""
    prepare_numba()
    if out is None and not data.is_dir():
        raise RefusedError(f"there is no terminal in {data}: name one with --data, or use --out")
    corpora = [each for folder in corpus for each in load_corpora(folder)]
    if any(each.has_scans for each in corpora):
        raise RefusedError("`calibrate` takes pen signatures only, and there are scans among these")
    try:
        calibration, comparisons = fit(corpora, shipped_calibration(), jobs)
    except CalibrationError as error:
        raise RefusedError(str(error)) from error
    target = out or data / CALIBRATION_FILE
    written = out is not None or not any(each.clearly_worse for each in comparisons.values())
    if written:
        write_atomically(target, calibration.to_json())
    lines = [
        f"{basis}: skilled EER {each.before:.2f} % as shipped, {each.after:.2f} % refitted"
        for basis, each in comparisons.items()
    ]
    lines.append(f"Written to {target}." if written else "The shipped calibration does better.")
    fields = {
        "written": str(target) if written else None,
        "skilled_eer": {basis: asdict(each) for basis, each in comparisons.items()},
    }
    report(as_json, fields, "\n".join(lines))
    return Exit.DONE if written else Exit.NOT_ACCEPTED


def tables(corpus: Path, headline: bool, jobs: int, as_json: bool) -> None:
    """Runs the papers' experiments, and prints their tables."""
    prepare_numba()
    results = run_experiments(load_corpus(corpus), headline_only=headline, jobs=jobs)
    report(as_json, to_fields(results), to_markdown(results))
