"""What tills, staff pages and other programs have done meanwhile. It runs on the worker."""

from contextlib import suppress
from dataclasses import dataclass, replace

from kiosk.service.errors import UnknownVisitError
from kiosk.service.service import Service
from kiosk.service.visit import Outcome, Visit


@dataclass(frozen=True)
class News:
    queued: bool = False
    refers: int = 0
    ended: Visit | None = None


def look(service: Service, visit: Visit | None) -> News:
    visits = service.visits
    ended = ended_elsewhere(service, visit)
    return News(bool(visits.waiting()), len(visits.referred()), ended)


def ended_elsewhere(service: Service, visit: Visit | None) -> Visit | None:
    if visit is None:
        return None
    try:
        now = service.visits.get(visit.id)
    except UnknownVisitError:  # its signer was erased
        return replace(visit, outcome=Outcome.CANCELLED)
    return now if now.outcome else None


def leave(service: Service, visit: Visit, outcome: Outcome) -> None:
    with suppress(UnknownVisitError):
        service.visits.leave(visit.id, outcome)
