"""What tills, staff pages and other programs have done meanwhile."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from kiosk.flow.worker import Worker
from kiosk.service.errors import UnknownVisitError
from kiosk.service.service import Service
from kiosk.service.visits.visit import Outcome, Status, Visit

# Only for other processes: this one's changes are told at once.
_LOOK_EVERY_S = 2.0


@dataclass(frozen=True)
class News:
    queued: bool = False
    refers: int = 0
    ended: Visit | None = None
    # The visit was held, and staff have since unlocked or resumed its signer.
    released: Visit | None = None


class Lookout:
    """Has the worker look, one look at a time, and tells the flow. None means that it failed."""

    def __init__(
        self, service: Service, worker: Worker, tell: Callable[[News | None], None]
    ) -> None:
        self._service = service
        self._worker = worker
        self._tell = tell
        self._due_s = 0.0
        self._looking = False

    def hear_of_change(self) -> None:
        self._due_s = 0.0

    def look_if_due(self, visit: Visit | None, now_s: float) -> None:
        if now_s >= self._due_s and not self._looking:
            self._due_s, self._looking = now_s + _LOOK_EVERY_S, True
            work = partial(_look, self._service, visit)
            self._worker.submit(work, self._hear, partial(self._hear, None))

    def _hear(self, news: News | None) -> None:
        self._looking = False
        self._tell(news)


def _look(service: Service, visit: Visit | None) -> News:
    visits = service.visits
    refers = visits.count(Status.REFERRED)
    news = News(bool(visits.waiting()), refers, ended_elsewhere(service, visit))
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
