"""Which visits and people a legal hold keeps. The visits of one request are kept together."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from kiosk.service.legal_holds import LegalHold, holds_on, once_each
from kiosk.service.signers.finding import holders_of
from kiosk.service.visits import lifecycle, storage
from kiosk.service.visits.visit import SUCCESSES, Visit
from kiosk.store.errors import StoreDamagedError
from kiosk.store.log.facts import VisitFinishedFacts
from kiosk.store.log.kinds import EventKind
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import Transaction


def kept_together(tx: Transaction, visit: Visit) -> list[Visit]:
    """The visit first, then its group's others, and any that follows it or that it follows."""
    whole = storage.find(tx, visit.turn.group) if visit.turn else visit
    linked = filter(None, (visit.follows, tx.visits.with_retry_key(visit.id)))
    others = [whole, *storage.members_of(tx, whole)] if whole else []
    others += (storage.find(tx, one) for one in linked)
    return [visit, *(one for one in others if one and one.id != visit.id)]


def holds_on_visit(tx: Transaction, visit: Visit) -> list[LegalHold]:
    """Those on the visit, on its request, and on whoever signs that or is signed for."""
    visits = kept_together(tx, visit)
    represented = (subject for one in visits for subject in _represented_in(tx, one))
    subjects = dict.fromkeys([*(one.subject for one in visits), *represented])
    holds = (hold for subject in subjects for hold in holds_on(tx, subject))
    return once_each(hold for hold in holds if any(hold.covers(one.id) for one in visits))


def _represented_in(tx: Transaction, visit: Visit) -> Iterable[str]:
    """Whom an attorney signed for. Another terminal's record of it has only their id."""
    if visit.elsewhere and visit.on_behalf_of and visit.outcome in SUCCESSES:
        return holders_of(tx, visit.on_behalf_of)
    return visit.group.represented if visit.group else ()


def holds_keeping(tx: Transaction, subject: str) -> list[LegalHold]:
    """All that stand in the way of deleting a subject's records.

    Those are their own, and anyone's that keeps a request in which they had a part. The latter
    cover that request alone.
    """
    holds = holds_on(tx, subject)
    for request_id in _requests_with_others(tx, subject):
        with suppress(StoreDamagedError):  # Damage is no reason to keep them.
            if whole := storage.find(tx, request_id):
                visits = (whole.id, *(whole.group.visits if whole.group else ()))
                holds += (replace(one, visits=visits) for one in holds_on_visit(tx, whole))
    return holds


def _requests_with_others(tx: Transaction, subject: str) -> list[str]:
    found = lifecycle.groups_signed_for(tx, subject)
    # From the log, which also has other terminals' visits.
    for event in tx.log.of_kinds_about(subject, [EventKind.VISIT_FINISHED]):
        with suppress(StoreDamagedError):
            if (facts := tx.log.facts(event, VisitFinishedFacts)) and facts.part_of:
                found.append(facts.part_of)
    if tx.subjects.kind_of(subject) == SubjectKind.STRANGER:  # It may stand for a group.
        found += tx.visits.of_subject(subject)
    return found


def visits_under(tx: Transaction, holds: Iterable[LegalHold]) -> set[str]:
    """The ids of the visits that those holds keep."""
    named: set[str] = set()
    for hold in holds:
        named.update(hold.visits or tx.visits.of_subject(hold.subject))
        named.update(() if hold.visits else lifecycle.groups_signed_for(tx, hold.subject))
    visits = filter(None, (storage.find(tx, one) for one in named))
    return {one.id for visit in visits for one in kept_together(tx, visit)}
