"""Makes a period's report, in one pass over its visits. It only reads the store."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from kiosk.service.period import Period, local_time
from kiosk.service.receipts import logged_claims
from kiosk.service.replication.contacts import heard_until
from kiosk.service.replication.membership import terminal_names
from kiosk.service.reports.reading import CountsAs, ended_in
from kiosk.service.reports.report import (
    EntryCounts,
    PeriodReport,
    ReportedOverride,
    UnsyncedTerminal,
)
from kiosk.service.reports.tallies import SignerTally, VisitTally
from kiosk.service.visits.visit import Outcome
from kiosk.store.log.facts import VisitFinishedFacts
from kiosk.store.log.finished_visits import Ending
from kiosk.store.store import Store


def make_report(store: Store, period: Period) -> PeriodReport:
    # Read first: what arrives during the pass may not be counted.
    with store.reading() as tx:
        names, made, heard = terminal_names(tx), tx.now.utc, heard_until(tx)
    entries: Counter[CountsAs] = Counter()
    visits, signers, overrides = VisitTally(), SignerTally(), []
    for ending, counts_as, facts, matched_at_first_try in ended_in(store, period):
        entries[counts_as] += 1
        if facts is None:
            continue
        if counts_as is CountsAs.VISIT:
            visits.add(ending, facts)
        signers.add(ending.subject, facts, matched_at_first_try)
        # A group is staff-approved through one of its turns, which has the name and the reason.
        if facts.outcome == Outcome.STAFF_APPROVED and facts.by:
            overrides.append(_override(ending, facts, names))
    with store.reading() as tx:
        often_need_staff = signers.often_in_need(tx)
    total, (_, end) = visits.total(), period.utc_range
    report = PeriodReport(
        first_day=period.first_day,
        last_day=period.last_day,
        made=made,
        outcomes=dict.fromkeys(map(str, Outcome), 0) | total.outcomes,
        total=total,
        by_outcome=visits.rows(lambda cell: cell.outcome),
        by_terminal=visits.rows(lambda cell: cell.terminal, names),
        by_till=visits.rows(lambda cell: cell.till),
        by_operator=visits.rows(lambda cell: cell.operator),
        by_day=visits.rows(lambda cell: cell.day),
        first_try=signers.first_tries(),
        overrides=overrides,
        often_need_staff=often_need_staff,
        entries=EntryCounts(entries.total(), **{str(one): entries[one] for one in CountsAs}),
        follow_ups=sum(count for cell, count in visits.counts.items() if cell.is_follow_up),
        unsummed=visits.unsummed,
        untrusted_clock=visits.untrusted_clock,
        not_synced=[
            UnsyncedTerminal(terminal, names.get(terminal, terminal), utc)
            for terminal, utc in heard.items()
            if utc is None or utc < end
        ],
        notes=[],
    )
    return replace(report, notes=list(_notes(report, is_over=end <= made)))


def _override(
    ending: Ending, facts: VisitFinishedFacts, names: Mapping[str, str]
) -> ReportedOverride:
    return ReportedOverride(
        visit=facts.visit,
        utc=ending.utc,
        terminal=names.get(ending.terminal, ending.terminal),
        till=facts.request.till,
        reference=facts.request.reference,
        signer=facts.signer,
        amount=facts.request.amount,
        currency=facts.request.currency,
        operator=facts.by or "",
        supervisor=facts.supervisor,
        causes=list(facts.overrides),
        reason=facts.reason or "",
        verdict=logged_claims(facts.receipt)["verdict"],
        follows=facts.follows,
        part_of=facts.part_of,
        despite_suspension=facts.despite_suspension is True,
    )


def _notes(report: PeriodReport, is_over: bool) -> Iterator[str]:
    if not is_over:
        yield "The period is not over yet."
    for one in report.not_synced:
        yield f"{one.name} has not synced to the period's end: " + (
            f"its visits after {local_time(one.heard_until):%Y-%m-%d %H:%M} may be missing."
            if one.heard_until
            else "none of its records have arrived."
        )
    entries = report.entries
    for count, what in (
        (entries.unreadable, "Damaged records, left out (run `sigkiosk audit verify`)"),
        (entries.erased, "Records lost to an erasure or to retention, left out"),
        (entries.void, "Records from a revoked terminal, or repeated after a restore, left out"),
        (entries.turns, "Turns in requests with several signers, each request being one visit"),
        (report.follow_ups, "Follow-ups, which leave the overturned visit's outcome as it was"),
        (report.unsummed, "Visits whose amount is not a number, and is in no sum"),
        (report.untrusted_clock, "Visits dated by a clock that nobody had confirmed"),
    ):
        if count:
            yield f"{what}: {count:,}."
