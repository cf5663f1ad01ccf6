"""`evaluate`, `calibrate` and `tables`: the verifier against signatures with known answers."""

from dataclasses import asdict
from pathlib import Path

import click

from kiosk.cli import options
from kiosk.cli.console import Exit, report
from kiosk.cli.options import EXISTING_FOLDER, OUTPUT_FILE, calibration_option, jobs_option
from kiosk.cli.score import verifier_from
from kiosk.errors import RefusedError
from models.verification.decision import Preset, VerifierKind

_IDENTIFICATION = "identification"
_PROTOCOLS = (
    "first5",
    "random5",
    "lifelong",
    "paper",
    "first1",
    "first3",
    "first12",
    _IDENTIFICATION,
)

_corpus_argument = click.argument("corpus", nargs=-1, required=True, type=EXISTING_FOLDER)


@click.command()
@_corpus_argument
@click.option(
    "--protocol",
    "protocols",
    type=click.Choice(_PROTOCOLS),
    multiple=True,
    default=_PROTOCOLS[:3],
    show_default=True,
    help="May be given more than once.",
)
@click.option("--no-pressure", is_flag=True, help="Remove pressure from every signature first.")
@click.option(
    "--report",
    "report_file",
    type=OUTPUT_FILE,
    default="sigkiosk-report.html",
    show_default=True,
    help="Where to write the HTML report.",
)
@options.verifier
@options.preset
@calibration_option
@jobs_option
@options.as_json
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
    """Measure error rates on each CORPUS, and write a report.

    A corpus is SVC2004, SigComp, CEDAR or BHSig files as published, or a folder for each signer
    with any skilled forgeries in a 'forgeries' folder inside it. A folder of corpora stands for
    them all.
    """
    from models.corpora.corpus import load_corpora
    from models.corpora.protocols import Protocol
    from models.evaluation import evaluate as evaluating
    from models.evaluation.report import to_html, to_text
    from models.formats.atomic import write_atomically
    from models.ink.ink import ALL_CHANNELS, Channels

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


@click.command()
@_corpus_argument
@click.option(
    "--out",
    type=OUTPUT_FILE,
    help="Write the calibration here, however it compares, and leave the terminal as it is.",
)
@options.data
@jobs_option
@options.as_json
def calibrate(
    corpus: tuple[Path, ...], out: Path | None, data: Path, jobs: int, as_json: bool
) -> Exit:
    """Refit the fusion and its thresholds on your own signatures and skilled forgeries.

    The terminal takes the new calibration from its next start. It is not installed, and the exit
    status is 1, if it does clearly worse than the shipped one on writers left out of the fit.
    """
    from kiosk.settings import CALIBRATION_FILE
    from models.calibrating.calibrate import calibrate as fit
    from models.corpora.corpus import load_corpora
    from models.formats.atomic import write_atomically
    from models.verification.calibration import CalibrationError, shipped_calibration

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


@click.command()
@click.argument("corpus", type=EXISTING_FOLDER)
@click.option("--headline", is_flag=True, help="Leave out Tables 1 and 2, which take minutes.")
@jobs_option
@options.as_json
def tables(corpus: Path, headline: bool, jobs: int, as_json: bool) -> None:
    """Regenerate the two papers' results on the pen corpus in the folder CORPUS.

    Prints the first paper's Tables 1 and 2 with the two orders fused, and the second paper's
    recognition rate with and without its genetic algorithm, beside the published figures.
    """
    from models.corpora.corpus import load_corpus
    from models.evaluation.paper_experiments import run_experiments
    from models.evaluation.paper_report import to_fields, to_markdown

    results = run_experiments(load_corpus(corpus), headline_only=headline, jobs=jobs)
    report(as_json, to_fields(results), to_markdown(results))
