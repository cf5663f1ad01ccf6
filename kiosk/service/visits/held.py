"""Which visits a legal hold keeps. The visits of one request are kept together."""

from collections.abc import Iterable

from kiosk.service.legal_holds import LegalHold, holds_on, once_each
from kiosk.service.visits import lifecycle
from kiosk.service.visits.visit import Visit
from kiosk.store.transaction import Transaction


def kept_together(tx: Transaction, visit: Visit) -> list[Visit]:
    """The visit first, then its group's others, and any that follows it or that it follows."""
    whole = lifecycle.find(tx, visit.turn.group) if visit.turn else visit
    linked = filter(None, (visit.follows, tx.visits.with_retry_key(visit.id)))
    others = [whole, *lifecycle.members_of(tx, whole)] if whole else []
    others += (lifecycle.find(tx, one) for one in linked)
    return [visit, *(one for one in others if one and one.id != visit.id)]


def holds_on_visit(tx: Transaction, visit: Visit) -> list[LegalHold]:
    """Those on the visit, on its request, and on whoever signs that or is signed for."""
    visits = kept_together(tx, visit)
    represented = (subject for one in visits if one.group for subject in one.group.represented)
    subjects = dict.fromkeys([*(one.subject for one in visits), *represented])
    holds = (hold for subject in subjects for hold in holds_on(tx, subject))
    return once_each(hold for hold in holds if any(hold.covers(one.id) for one in visits))


def visits_under(tx: Transaction, holds: Iterable[LegalHold]) -> set[str]:
    """The ids of the visits that those holds keep."""
    named: set[str] = set()
    for hold in holds:
        named.update(hold.visits or tx.visits.of_subject(hold.subject))
        named.update(() if hold.visits else lifecycle.groups_signed_for(tx, hold.subject))
    visits = filter(None, (lifecycle.find(tx, one) for one in named))
    return {one.id for visit in visits for one in kept_together(tx, visit)}
