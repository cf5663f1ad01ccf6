"""`sigkiosk tables`: the two papers' experiments, run again on a corpus."""

from pathlib import Path

import click

from kiosk.cli import options
from kiosk.cli.paths import EXISTING_FOLDER
from kiosk.cli.stateless import jobs_option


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
    options.report(as_json, to_fields(results), to_markdown(results))
