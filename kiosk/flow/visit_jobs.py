"""A customer's steps. Like every job, each runs on the worker and asks the service."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from kiosk.flow import wording
from kiosk.flow.session import Session
from kiosk.flow.states import Event
from kiosk.process import loading_for_good
from kiosk.service.service import Service
from kiosk.service.visits.visit import Request, Status, Visit, VisitKind
from models.ink.ink import UnusableInkError

Finding = tuple[Event, Session]
Job = Callable[[Service, Session], Finding]

_T = TypeVar("_T")

# What fits above the paper on the smallest screen, in Latin letters.
_SHORT_TEXT, _SHORT_NAME, _SHORT_AMOUNT = 56, 40, 18


def present(value: _T | None) -> _T:
    if value is None:
        raise LookupError("the table reached a job before the step that it depends on")
    return value


def start(service: Service, session: Session) -> Finding:
    with loading_for_good():
        return recover(service, session)


def recover(service: Service, session: Session) -> Finding:
    service.warm_up()
    # Anything still active is from before a restart or a failure.
    service.recover()
    return Event.OK, session


def claim(service: Service, session: Session) -> Finding:
    visit = service.visits.claim_next()
    event, session = where_next(replace(session, visit=visit))
    if visit and event is Event.ENROL_REQUEST and visit.invitation:
        return Event.INVITED, session
    return event, session


def carry_on(service: Service, session: Session) -> Finding:
    return where_next(session)


def have_read(service: Service, session: Session) -> Finding:
    return where_next(replace(session, has_read=True))


def give_id(service: Service, session: Session) -> Finding:
    if session.visit:
        visit = service.visits.name_signer(session.visit.id, session.typed)
    else:
        service.signers.get(session.typed)  # so that a slip leaves no visit behind
        visit = service.visits.open(Request(signer=session.typed), claim=True)
    return where_next(replace(session, visit=visit))


def submit(service: Service, session: Session) -> Finding:
    try:
        visit = service.visits.submit(present(session.visit).id, present(session.capture).ink())
    except UnusableInkError as error:
        return Event.AGAIN, replace(session, problem=wording.why_unusable(error))
    return where_next(replace(session, visit=visit))


def where_next(session: Session) -> Finding:
    visit = session.visit
    if visit is None:
        return Event.NO_VISIT, session
    for applies, event in (
        (visit.outcome, Event.ENDED),
        (session.gave_up, Event.GAVE_UP),
        (visit.request.kind is VisitKind.ENROL, Event.ENROL_REQUEST),
        (visit.status is Status.REFERRED, Event.REFERRED),
        # Before a hold, since staff may approve a held visit, and its receipt binds the text too.
        (_is_long(visit) and not (session.has_read or visit.tries), Event.LONG_REQUEST),
        (visit.hold, Event.HELD),
        (visit.tries, Event.MISMATCH),
        (visit.needs_signer, Event.NEEDS_ID),
    ):
        if applies:
            return event, session
    return Event.NEEDS_INK, session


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
