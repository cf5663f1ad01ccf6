"""The work of `import`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import click
from tqdm import tqdm

from kiosk.cli.options import Exit, report
from kiosk.evidence.import_page import write_import_page
from kiosk.kernels import prepare_numba
from kiosk.service.importing.enrolling import Imported, ImportResult, import_signers
from kiosk.service.importing.folders import signers_in
from kiosk.service.importing.listing import ImportList
from kiosk.service.importing.tables import signers_listed
from kiosk.service.service import Service
from kiosk.service.signers.cautions import Caution
from kiosk.store.errors import StoreMissingError
from models.scans.region import Region

# The summary names this many signers for each caution. The JSON has them all.
_MOST_NAMED = 10


def import_archive(
    source: Path,
    dry_run: bool,
    preview: Path | None,
    files: Path | None,
    encoding: str | None,
    region: Region | None,
    data: Path,
    jobs: int,
    as_json: bool,
) -> Exit:
    if preview and preview.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("--preview must be an .html file")
    if not source.is_dir():
        found = signers_listed(source, files, region, encoding)
    elif files or encoding:
        raise click.UsageError("--files and --encoding go with a table, not a folder")
    else:
        found = signers_in(source, region)
    prepare_numba()
    with ExitStack() as stack:
        signers = None
        try:
            signers = stack.enter_context(Service.open(data)).signers
        except StoreMissingError:
            if not dry_run:
                raise
        work = import_signers(
            signers, found.signers, dry_run=dry_run, jobs=jobs, show=preview is not None
        )
        stack.callback(work.close)
        results = tqdm(work, "Importing", len(found.signers), unit="signer", file=sys.stderr)
        if preview:
            done = write_import_page(preview, found, results, dry_run=dry_run)
        else:
            done = [one for one, _ in results]
    counts = {str(each): sum(one.result is each for one in done) for each in ImportResult}
    fields = {
        "dry_run": dry_run,
        **counts,
        "signers": [asdict(one) for one in done],
        "passed_over": [asdict(one) for one in found.passed_over],
        "notes": found.notes,
    }
    summary = "\n".join(_summary(found, done, counts, dry_run))
    # A file's name need not be text.
    report(as_json, fields, summary.encode(errors="replace").decode())
    return Exit.BAD_INPUT if counts[ImportResult.FAILED] else Exit.DONE


def _summary(
    found: ImportList, done: list[Imported], counts: dict[str, int], dry_run: bool
) -> Iterator[str]:
    yield from found.notes
    yield from (f"Passed over {one.what}: {one.why}" for one in found.passed_over)
    yield from (f"Left out {message}" for one in done for message in one.left_out)
    yield from (f"Failed {one.signer}: {one.why}" for one in done if one.why)
    start = "Would enrol" if dry_run else "Enrolled"
    yield start + " {enrolled}, already enrolled {skipped}, failed {failed}.".format(**counts)
    enrolled = [one for one in done if one.result is ImportResult.ENROLLED]
    if nameless := [one for one in enrolled if not one.name]:
        yield f"{_some_of(nameless)}: No name was given. A table of ids, names and files gives it."
    for caution in Caution:
        if cautioned := [one for one in enrolled if caution in one.cautions]:
            yield f"{_some_of(cautioned)}: {caution.explanation}"


def _some_of(signers: list[Imported]) -> str:
    more = f" and {len(signers) - _MOST_NAMED} more" if len(signers) > _MOST_NAMED else ""
    return ", ".join(one.signer for one in signers[:_MOST_NAMED]) + more
