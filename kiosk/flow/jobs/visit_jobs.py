"""A customer's steps. Like every job, each runs on the worker and asks the service."""

import unicodedata
from dataclasses import replace

from kiosk.flow.jobs.job import JobResult, required
from kiosk.flow.session import ScreenSession
from kiosk.flow.states import FlowEvent
from kiosk.flow.views import wording
from kiosk.process import freeze_gc_after, prepare_numba
from kiosk.service.service import Service
from kiosk.service.visits.visit import Request, Status, Visit, VisitKind
from models.ink.ink import UnusableInkError

# What fits above the paper on the smallest screen, in Latin letters.
_SHORT_TEXT, _SHORT_NAME, _SHORT_AMOUNT = 56, 40, 18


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
    return where_next(replace(session, has_read=True))


def give_id(service: Service, session: ScreenSession) -> JobResult:
    if session.visit:
        visit = service.visits.name_signer(session.visit.id, session.typed)
    else:
        service.signers.get(session.typed)  # so that a slip leaves no visit behind
        visit = service.visits.open(Request(signer=session.typed), claim=True)
    return where_next(replace(session, visit=visit))


def submit(service: Service, session: ScreenSession) -> JobResult:
    try:
        visit = service.visits.submit(required(session.visit).id, required(session.capture).ink())
    except UnusableInkError as error:
        return FlowEvent.AGAIN, replace(session, problem=wording.why_unusable(error))
    return where_next(replace(session, visit=visit))


def where_next(session: ScreenSession) -> JobResult:
    visit = session.visit
    if visit is None:
        return FlowEvent.NO_VISIT, session
    for applies, event in (
        (visit.outcome, FlowEvent.ENDED),
        (session.gave_up, FlowEvent.GAVE_UP),
        (visit.request.kind is VisitKind.ENROL, FlowEvent.ENROL_REQUEST),
        (visit.status is Status.REFERRED, FlowEvent.REFERRED),
        # Before a hold, since staff may approve a held visit, and its receipt binds the text too.
        (_is_long(visit) and not (session.has_read or visit.tries), FlowEvent.LONG_REQUEST),
        (visit.hold, FlowEvent.HELD),
        (visit.tries, FlowEvent.MISMATCH),
        (visit.needs_signer, FlowEvent.NEEDS_ID),
    ):
        if applies:
            return event, session
    return FlowEvent.NEEDS_INK, session


def _is_long(visit: Visit) -> bool:
    """The receipt says that the text was shown, so one that might be cut gets its own screen."""
    text = visit.request.text
    return (
        len(text.splitlines()) > 1
        or _breadth(text) > _SHORT_TEXT
        or _breadth(visit.request.merchant) > _SHORT_NAME
        or _breadth(wording.amount(visit)) > _SHORT_AMOUNT
    )


def _breadth(text: str) -> float:
    wide = sum(one in "mwMW@%" or unicodedata.east_asian_width(one) in "WF" for one in text)
    return len(text) + wide + 0.4 * sum(map(str.isupper, text))
