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
    # The visit was held, and staff have since unlocked or resumed its signer.
    released: Visit | None = None


def look(service: Service, visit: Visit | None) -> News:
    visits = service.visits
    news = News(bool(visits.waiting()), len(visits.referred()), ended_elsewhere(service, visit))
    if visit and visit.hold and not news.ended:
        now = visits.get(visit.id)
        return replace(news, released=now if now.tries_left and not now.hold else None)
    return news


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
