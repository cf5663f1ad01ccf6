"""A period's visits as CSV: a row for each that the report counts, in order of time."""

import csv
from typing import TextIO

from kiosk.evidence.spreadsheet import BYTE_ORDER_MARK, as_text
from kiosk.service.period import Period, local_time
from kiosk.service.replication.membership import terminal_names
from kiosk.service.reports.reading import CountsAs, ended_in, with_deciders_of_turns
from kiosk.service.reports.tallies import amount_of, operator_of
from kiosk.store.log.facts import VisitFinishedFacts
from kiosk.store.log.finished_visits import Ending
from kiosk.store.store import Store

_COLUMNS = (
    *("visit", "date", "time", "utc", "clock_trusted", "terminal", "till", "reference", "signer"),
    *("kind", "outcome", "amount", "currency", "tries", "operator", "supervisor", "reason"),
    "follows",
)


def write_visits(store: Store, period: Period, file: TextIO) -> None:
    with store.reading() as tx:
        names = terminal_names(tx)
    file.write(BYTE_ORDER_MARK)
    writer = csv.writer(file)
    writer.writerow(_COLUMNS)
    for ending, counts_as, facts, _ in ended_in(store, period):
        if facts and counts_as is CountsAs.VISIT:
            facts = with_deciders_of_turns(store, facts)
            writer.writerow(_row(ending, facts, names.get(ending.terminal, ending.terminal)))


def _row(ending: Ending, facts: VisitFinishedFacts, terminal: str) -> list[object]:
    request, local = facts.request, local_time(ending.utc).isoformat()
    return [
        facts.visit,
        local[:10],
        local[11:19],
        ending.utc,
        ending.trusted,
        *map(as_text, (terminal, request.till, request.reference, facts.signer)),
        request.kind,
        facts.outcome,
        as_text(request.amount) if amount_of(facts) is None else request.amount,
        as_text(request.currency),
        len(facts.tries),
        *map(as_text, (operator_of(facts), facts.supervisor, facts.reason)),
        facts.follows,
    ]
