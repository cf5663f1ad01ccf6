"""The counts and sums that a report keeps while it reads, in memory that hardly grows."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

from kiosk.service import history, text
from kiosk.service.period import local_time
from kiosk.service.reports.report import FirstTries, ReportRow, StaffNeed
from kiosk.service.signers.signer import Signer
from kiosk.service.visits.visit import SUCCESSES, Outcome, VisitKind
from kiosk.store.log.facts import VisitFinishedFacts
from kiosk.store.log.finished_visits import Ending
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction

# A signer needs staff "often" with at least this many such visits, and this share of theirs.
OFTEN_VISITS, OFTEN_SHARE = 2, 0.25
_NUMBER = re.compile(text.AMOUNT)


def amount_of(facts: VisitFinishedFacts) -> Decimal | None:
    """None if it has none, or one in words, as 0.1.0 allowed."""
    return Decimal(facts.request.amount) if _NUMBER.fullmatch(facts.request.amount) else None


def operator_of(facts: VisitFinishedFacts) -> str:
    """Who decided the visit or, if nobody did, who asked for it."""
    return facts.by or facts.request.operator or ""


class Cell(NamedTuple):
    """All that decides which rows of a report a visit is in."""

    outcome: str
    terminal: str
    till: str
    operator: str
    day: str
    currency: str
    is_follow_up: bool


class VisitTally:
    """Counts and sums by cell. Every table is made of the same cells, so all have one total."""

    def __init__(self) -> None:
        self.counts: Counter[Cell] = Counter()
        self.unsummed = self.untrusted_clock = 0
        self._sums: defaultdict[Cell, Decimal] = defaultdict(Decimal)

    def add(self, ending: Ending, facts: VisitFinishedFacts) -> None:
        request = facts.request
        cell = Cell(
            facts.outcome,
            ending.terminal,
            request.till,
            operator_of(facts),
            local_time(ending.utc).date().isoformat(),
            request.currency,
            facts.follows is not None,
        )
        self.counts[cell] += 1
        self.untrusted_clock += not ending.trusted
        if (amount := amount_of(facts)) is not None:
            self._sums[cell] += amount
        elif request.amount:
            self.unsummed += 1

    def total(self) -> ReportRow:
        return self._row("", "", self.counts)

    def rows(
        self, key_of: Callable[[Cell], str], names: Mapping[str, str] | None = None
    ) -> list[ReportRow]:
        cells: defaultdict[str, list[Cell]] = defaultdict(list)
        for cell in self.counts:
            cells[key_of(cell)].append(cell)
        rows = (self._row(key, (names or {}).get(key, key), cells[key]) for key in cells)
        return sorted(rows, key=lambda row: (row.name.casefold(), row.key))

    def _row(self, key: str, name: str, cells: Iterable[Cell]) -> ReportRow:
        outcomes: Counter[str] = Counter()
        asked: defaultdict[str, Decimal] = defaultdict(Decimal)
        signed: defaultdict[str, Decimal] = defaultdict(Decimal)
        for cell in cells:
            outcomes[cell.outcome] += self.counts[cell]
            if (amount := self._sums.get(cell)) is None:
                continue
            if not cell.is_follow_up:
                asked[cell.currency] += amount
            if cell.outcome in SUCCESSES:
                signed[cell.currency] += amount
        counts = dict(sorted(outcomes.items()))
        return ReportRow(key, name, outcomes.total(), counts, _written(asked), _written(signed))


def _written(sums: Mapping[str, Decimal]) -> dict[str, str]:
    return {currency: f"{amount:f}" for currency, amount in sorted(sums.items())}


class SignerTally:
    """How people fared. A turn in a group counts, and a follow-up is part of the visit before."""

    def __init__(self) -> None:
        self._judged = self._matched = 0
        self._visits: Counter[str] = Counter()
        self._with_staff: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, subject: str, facts: VisitFinishedFacts, matched_at_first_try: bool) -> None:
        if facts.request.kind != VisitKind.VERIFY or facts.signer is None:
            return
        if not facts.follows:
            self._visits[subject] += 1
            self._judged += bool(facts.tries)
            self._matched += matched_at_first_try
        # A match that the owner's rules have staff confirm says nothing against the signature.
        if facts.by and facts.outcome != Outcome.CANCELLED and not matched_at_first_try:
            self._with_staff[subject].add(facts.follows or facts.visit)

    def first_tries(self) -> FirstTries:
        rate = self._matched / self._judged if self._judged else None
        return FirstTries(self._judged, self._matched, rate)

    def often_in_need(self, tx: Transaction) -> list[StaffNeed]:
        """The enrolled among them, neediest first."""
        found = []
        for subject, with_staff in self._with_staff.items():
            # A follow-up may be of a visit from before the period.
            needed, visits = len(with_staff), max(self._visits[subject], len(with_staff))
            is_often = needed >= max(OFTEN_VISITS, OFTEN_SHARE * visits)
            if is_often and tx.subjects.kind_of(subject) == SubjectKind.SIGNER:
                signer = history.current(tx, Signer, subject)
                found.append(StaffNeed(signer.id, signer.name, visits, needed))
        return sorted(found, key=lambda one: (-one.needed_staff, one.visits, one.signer))
