"""`report`: a period's figures, for an auditor."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path

import click
import msgspec

from kiosk.cli import options
from kiosk.cli.dates import period_options
from kiosk.cli.options import OUTPUT_FILE, columns
from kiosk.cli.service_access import with_service
from kiosk.errors import RefusedError
from kiosk.evidence.report.table import write_visits
from kiosk.service.period import Period, local_time
from kiosk.service.reports.making import make_report
from kiosk.service.reports.report import PeriodReport, ReportRow
from kiosk.service.service import Service


@click.command()
@period_options(required=True)
@click.option(
    "--out",
    "-o",
    type=OUTPUT_FILE,
    multiple=True,
    help="Also write a page to print (.html), or a row for each visit (.csv). May be repeated.",
)
@with_service
def report(service: Service, period: Period, out: tuple[Path, ...], as_json: bool) -> None:
    """Count and sum the visits that ended in a period, at every terminal of the fleet."""
    for path in out:
        if path.suffix.lower() not in (".html", ".csv"):
            raise RefusedError(f"{path} must end in .html or .csv")
    made = make_report(service.store, period)
    for path in out:
        _write(service, period, made, path)
    fields = {**msgspec.to_builtins(made), "files": list(map(str, out))}
    words = [*_in_words(made), *(f"Wrote {path}." for path in out)]
    options.report(as_json, fields, "\n\n".join(words))


def _write(service: Service, period: Period, made: PeriodReport, path: Path) -> None:
    with service.private_output(path) as file:
        if path.suffix.lower() == ".csv":
            lines = io.TextIOWrapper(file, "utf-8", newline="")
            write_visits(service.store, period, lines)
            lines.detach()
        else:
            # Deferred: the figures alone need no templates.
            from kiosk.evidence.report.page import report_page

            file.write(report_page(made, service.settings.name).encode())


def _in_words(made: PeriodReport) -> Iterator[str]:
    """The report's paragraphs. The days are left to the JSON and the page."""
    yield "\n".join(
        [f"Visits from {made.first_day} to {made.last_day}: {made.total.visits:,}.", *made.notes]
    )
    if made.total.visits:
        yield _table("Outcome", made.by_outcome, made.total)
        yield _table("Terminal", made.by_terminal, made.total)
        yield _table("Till", made.by_till, made.total)
        yield _table("Operator", made.by_operator, made.total)
    if (tries := made.first_try).rate is not None:
        yield f"Matched at the first try: {tries.rate:.1%} ({tries.matched:,} of {tries.judged:,})."
    overrides: list[list[object]] = [
        [
            f"{local_time(one.utc):%Y-%m-%d %H:%M}",
            one.visit,
            one.signer,
            f"{one.amount} {one.currency}",
            " with ".join(filter(None, (one.operator, one.supervisor))),
            one.reason,
        ]
        for one in made.overrides
    ]
    yield f"Overrides:\n{columns(overrides, 'None.')}"
    needs: list[list[object]] = [
        [one.signer, one.name, f"{one.needed_staff} of {one.visits} visits"]
        for one in made.often_need_staff
    ]
    yield f"Signers who often need staff:\n{columns(needs, 'None.')}"


def _table(heading: str, rows: list[ReportRow], total: ReportRow) -> str:
    named = [*((row.name or "(none)", row) for row in rows), ("Total", total)]
    cells: list[list[object]] = [
        [name, f"{row.visits:,}", _sums(row.asked), _sums(row.signed)] for name, row in named
    ]
    return columns([[heading, "Visits", "Asked", "Signed"], *cells], "")


def _sums(by_currency: Mapping[str, str]) -> str:
    return ", ".join(f"{amount} {currency}".strip() for currency, amount in by_currency.items())
