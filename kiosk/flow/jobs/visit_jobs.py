"""The jobs of a customer's visit, and those that start the kiosk."""

import unicodedata
from contextlib import suppress
from dataclasses import replace

from kiosk.flow.jobs.job import JobResult
from kiosk.flow.session import ScreenSession, required
from kiosk.flow.states import FlowEvent
from kiosk.flow.views import wording
from kiosk.process import freeze_gc_after, prepare_numba
from kiosk.service.errors import UnknownVisitError
from kiosk.service.service import Service
from kiosk.service.visits.visit import Status, Visit, VisitKind
from models.ink.ink import UnusableInkError

# What fits above the paper on the smallest screen, in Latin letters.
_SHORT_TEXT, _SHORT_NAME, _SHORT_AMOUNT = 56, 40, 18
_CAPITAL_EXTRA = 0.4


def start(service: Service, session: ScreenSession) -> JobResult:
    with freeze_gc_after():
        prepare_numba()
        return recover(service, session)


def recover(service: Service, session: ScreenSession) -> JobResult:
    service.warm_up()
    # Anything still active is from before a restart or a failure.
    service.recover()
    return FlowEvent.OK, session


def claim(service: Service, session: ScreenSession) -> JobResult:
    visit = service.visits.claim_next()
    event, session = where_next(replace(session, visit=visit))
    if visit and event is FlowEvent.ENROL_REQUEST and visit.invitation:
        return FlowEvent.INVITED, session
    return event, session


def carry_on(service: Service, session: ScreenSession) -> JobResult:
    return where_next(session)


def have_read(service: Service, session: ScreenSession) -> JobResult:
    """The customer has scrolled to the end of a long request, and pressed Continue."""
    visit = service.screen.note_shown(required(session.visit).id)
    return where_next(replace(session, visit=visit))


def note_shown_above_paper(service: Service, visit: Visit) -> None:
    """The signing screen has been drawn. It shows a request whole only if that is short."""
    if not (visit.shown or _is_long(visit)):
        with suppress(UnknownVisitError):  # Its signer was erased, which the next poll tells.
            service.screen.note_shown(visit.id)


def give_id(service: Service, session: ScreenSession) -> JobResult:
    if session.visit:
        visit = service.visits.name_signer(session.visit.id, session.input.typed)
    else:
        visit = service.screen.open_walk_up(session.input.typed)
    return where_next(replace(session, visit=visit))


def submit(service: Service, session: ScreenSession) -> JobResult:
    try:
        visit = service.visits.submit(
            required(session.visit).id, required(session.input.capture).ink()
        )
    except UnusableInkError as error:
        return FlowEvent.AGAIN, session.with_problem(wording.why_unusable(error))
    return where_next(replace(session, visit=visit))


def where_next(session: ScreenSession) -> JobResult:
    """Gives the event for where the visit stands. The first that applies wins."""
    visit = session.visit
    if visit is None:
        return FlowEvent.NO_VISIT, session
    for applies, event in (
        (visit.outcome, FlowEvent.ENDED),
        (session.enrolling.gave_up, FlowEvent.GAVE_UP),
        (visit.request.kind is VisitKind.ENROL, FlowEvent.ENROL_REQUEST),
        (visit.status is Status.REFERRED, FlowEvent.REFERRED),
        # Before a hold, since staff may approve a held visit: the customer should know for what.
        (_is_long(visit) and not (visit.shown or visit.tries), FlowEvent.LONG_REQUEST),
        (visit.hold, FlowEvent.HELD),
        (visit.tries, FlowEvent.MISMATCH),
        (visit.needs_signer, FlowEvent.NEEDS_ID),
    ):
        if applies:
            return event, session
    return FlowEvent.NEEDS_INK, session


def _is_long(visit: Visit) -> bool:
    """Whether the request might be cut on the signing screen, and so needs a screen of its own."""
    text = visit.request.text
    return (
        len(text.splitlines()) > 1
        or _breadth(text) > _SHORT_TEXT
        or _breadth(visit.request.merchant) > _SHORT_NAME
        or _breadth(wording.amount(visit, "en")) > _SHORT_AMOUNT
    )


def _breadth(text: str) -> float:
    """About how many small Latin letters would be as wide."""
    wide = sum(one in "mwMW@%" or unicodedata.east_asian_width(one) in "WF" for one in text)
    return len(text) + wide + _CAPITAL_EXTRA * sum(map(str.isupper, text))
