"""`import`: enrol a folder of signers."""

import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import click
from tqdm import tqdm

from kiosk.cli import options
from kiosk.cli.console import Exit, report
from kiosk.cli.options import EXISTING_FOLDER, jobs_option
from kiosk.process import prepare_numba
from kiosk.service.service import Service
from kiosk.service.signer_admin.importing import ImportResult, import_signers, signers_in
from kiosk.store.errors import StoreMissingError


@click.command("import")
@click.argument("folder", type=EXISTING_FOLDER)
@click.option("--dry-run", is_flag=True, help="Read and check every file, and enrol nobody.")
@options.data
@jobs_option
@options.as_json
def import_folder(folder: Path, dry_run: bool, data: Path, jobs: int, as_json: bool) -> Exit:
    """Enrol each signer in FOLDER: a folder of their signatures, or one scan, named by their id.

    Anyone already enrolled is skipped, so run it again to resume, or after mending what failed.
    An id that was erased fails. The exit status is 2 if any signer failed.
    By running this you attest that all have consented.
    """
    found = signers_in(folder)
    prepare_numba()
    with ExitStack() as stack:
        service = None
        try:
            service = stack.enter_context(Service.open(data))
        except StoreMissingError:
            if not dry_run:
                raise
        results = import_signers(
            service.signers if service else None, found, dry_run=dry_run, jobs=jobs
        )
        stack.callback(results.close)
        done = list(tqdm(results, "Importing", len(found), unit="signer", file=sys.stderr))
    enrolled, skipped, failed = (
        [one for one in done if one.result is each] for each in ImportResult
    )
    lines = [f"Left out {message}" for one in done for message in one.left_out]
    lines += [f"Failed {one.signer}: {one.why}" for one in failed]
    lines.append(
        f"{'Would enrol' if dry_run else 'Enrolled'} {len(enrolled)}, "
        f"already enrolled {len(skipped)}, failed {len(failed)}."
    )
    if thin := sum(one.always_refer for one in enrolled):
        lines.append(f"{thin} with too few references, or too simple a mark: staff will decide.")
    fields = {
        "dry_run": dry_run,
        "enrolled": len(enrolled),
        "skipped": len(skipped),
        "failed": len(failed),
        "signers": [asdict(one) for one in done],
    }
    report(as_json, fields, "\n".join(lines))
    return Exit.BAD_INPUT if failed else Exit.DONE
