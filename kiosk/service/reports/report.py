"""What a report says. These names and fields are its JSON, at the command line and in the API."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class ReportRow:
    """The visits that share a `key`, which is empty for those with no till or no operator.

    Sums are exact, by currency. `asked` leaves out follow-ups, whose amount was asked for once
    already. `signed` has the visits that ended well.
    """

    key: str
    name: str
    visits: int
    outcomes: dict[str, int]
    asked: dict[str, str]
    signed: dict[str, str]


@dataclass(frozen=True)
class FirstTries:
    """Of the times that someone's signature was judged, how often their first try matched."""

    judged: int
    matched: int
    rate: float | None


@dataclass(frozen=True)
class ReportedOverride:
    """An approval by staff. `verdict` is the terminal's, if it judged a signature.

    `causes` are why it took a supervisor, who is named unless the operator was one.
    """

    visit: str
    utc: str
    terminal: str
    till: str
    reference: str | None
    signer: str | None
    amount: str
    currency: str
    operator: str
    supervisor: str | None
    causes: list[str]
    reason: str
    verdict: str | None
    follows: str | None
    part_of: str | None
    despite_suspension: bool


@dataclass(frozen=True)
class StaffNeed:
    """A signer, and on how many of their visits staff had to decide who they were."""

    signer: str
    name: str
    visits: int
    needed_staff: int


@dataclass(frozen=True)
class EntryCounts:
    """The log's `visit-finished` entries in the period. The `total` is the rest added up."""

    total: int
    visits: int
    turns: int
    erased: int
    void: int
    unreadable: int


@dataclass(frozen=True)
class UnsyncedTerminal:
    """Another terminal, whose visits after `heard_until` may be missing."""

    terminal: str
    name: str
    heard_until: str | None


@dataclass(frozen=True)
class PeriodReport:
    """The figures of the visits that ended in a period, across the fleet.

    `follow_ups`, `unsummed` (the amount is not a number) and `untrusted_clock` count visits that
    are among the `total`. `notes` say in English what a reader must allow for.
    """

    first_day: date
    last_day: date
    made: str
    outcomes: dict[str, int]
    total: ReportRow
    by_outcome: list[ReportRow]
    by_terminal: list[ReportRow]
    by_till: list[ReportRow]
    by_operator: list[ReportRow]
    by_day: list[ReportRow]
    first_try: FirstTries
    overrides: list[ReportedOverride]
    often_need_staff: list[StaffNeed]
    entries: EntryCounts
    follow_ups: int
    unsummed: int
    untrusted_clock: int
    not_synced: list[UnsyncedTerminal]
    notes: list[str]
