"""A report as one HTML file that loads nothing, with its charts drawn in SVG."""

from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from kiosk.service import text
from kiosk.service.period import local_time
from kiosk.service.reports.report import PeriodReport, ReportRow
from kiosk.service.reports.tallies import OFTEN_SHARE, OFTEN_VISITS
from kiosk.service.visits.visit import SUCCESSES, Outcome

_MOST_LABELS = 8


class _DayBar(NamedTuple):
    """A day's place along the chart, and its visits by how they ended."""

    place: int
    row: ReportRow
    parts: dict[str, int]
    is_labelled: bool


def report_page(report: PeriodReport, shop: str) -> str:
    pages = Environment(autoescape=True, undefined=StrictUndefined, finalize=_as_shown)
    pages.filters |= {
        "number": lambda number: f"{Decimal(number):,f}",
        "local": lambda utc: f"{local_time(utc):%Y-%m-%d %H:%M}",
        "parts": _parts,
    }
    template = pages.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    return template.render(
        report=report,
        shop=shop,
        zone=local_time(report.made).tzname(),
        days=_day_bars(report.by_day),
        often_visits=OFTEN_VISITS,
        often_percent=round(100 * OFTEN_SHARE),
    )


def _as_shown(value: object) -> object:
    """Text without the direction marks that 0.1.0 stored, which could reorder a figure."""
    return text.visible(value) if type(value) is str else value


def _parts(row: ReportRow) -> dict[str, int]:
    """Its visits that ended well by themselves, on staff's word, and otherwise."""
    well = sum(row.outcomes.get(outcome, 0) for outcome in SUCCESSES)
    staff = row.outcomes.get(Outcome.STAFF_APPROVED, 0)
    return {"well": well - staff, "staff": staff, "other": row.visits - well}


def _day_bars(rows: list[ReportRow]) -> list[_DayBar]:
    places = [date.fromisoformat(row.key).toordinal() for row in rows]
    bars, next_label = [], 0.0
    for ordinal, row in zip(places, rows, strict=True):
        place = ordinal - places[0]
        if is_labelled := place >= next_label:
            next_label = place + (places[-1] - places[0] + 1) / _MOST_LABELS
        bars.append(_DayBar(place, row, _parts(row), is_labelled))
    return bars
