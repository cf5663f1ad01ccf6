"""The jobs of a customer's visit, and those that start the kiosk."""

from contextlib import suppress
from dataclasses import replace

from kiosk.flow.jobs.job import JobResult
from kiosk.flow.session import ScreenSession, required
from kiosk.flow.states import FlowEvent
from kiosk.flow.views import wording
from kiosk.flow.worker import ended_elsewhere
from kiosk.kernels import prepare_numba
from kiosk.locale.phrases import Language
from kiosk.process import freeze_gc_after
from kiosk.service.errors import UnknownVisitError
from kiosk.service.service import Service
from kiosk.service.visits.visit import Outcome, Status, Visit, VisitKind
from models.ink.ink import UnusableInkError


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
    turn = visit.turn if visit and not visit.outcome else None
    if turn and (turn.of > 1 or turn.on_behalf_of):
        return FlowEvent.NEW_TURN, session
    return event, session


def carry_on(service: Service, session: ScreenSession) -> JobResult:
    return where_next(session)


def have_read(service: Service, session: ScreenSession) -> JobResult:
    """The customer has scrolled to the end of a long request, and pressed Continue."""
    visit = service.screen.note_shown(required(session.visit).id, session.input.language)
    session = replace(session, visit=visit)
    if session.reading.is_again and visit.document and not visit.outcome:
        return FlowEvent.DOCUMENT, session
    return _after_reading(session)


def have_read_document(service: Service, session: ScreenSession) -> JobResult:
    """The customer has seen each of their places in the document, and pressed Sign."""
    pages = session.reading.pages_shown
    visit = service.screen.note_pages_shown(required(session.visit).id, pages)
    return _after_reading(replace(session, visit=visit))


def read_again(service: Service, session: ScreenSession) -> JobResult:
    """Goes back from the signing screen: to a long text first, and then to the document."""
    event = (
        FlowEvent.LONG_REQUEST if wording.is_long(required(session.visit)) else FlowEvent.DOCUMENT
    )
    return event, session.with_reading(is_again=True)


def _after_reading(session: ScreenSession) -> JobResult:
    if session.reading.is_again and session.open_visit:
        return FlowEvent.NEEDS_INK, session.with_reading(is_again=False)
    return where_next(session)


def note_pages(service: Service, visit_id: str, pages: frozenset[int]) -> None:
    """Those pages have been on the screen, which the receipt says however the visit ends."""
    with suppress(UnknownVisitError):  # Its signer was erased, which the next poll tells.
        service.screen.note_pages_shown(visit_id, pages)


def end_undrawn(service: Service, session: ScreenSession) -> JobResult:
    """A page could not be drawn, so nobody may sign. That is no fault if the request has ended."""
    visit = required(session.visit)
    if ended := ended_elsewhere(service, visit):
        return FlowEvent.ENDED, ScreenSession(ended)
    service.screen.leave(visit.id, Outcome.FAILED)
    return FlowEvent.CANNOT_SHOW, ScreenSession().with_problem(wording.NO_PAGE)


def note_shown_above_paper(service: Service, visit: Visit, language: Language) -> None:
    """The signing screen has been drawn. It shows a request whole only if that is short."""
    if visit.shown or not wording.is_long(visit):
        with suppress(UnknownVisitError):  # Its signer was erased, which the next poll tells.
            service.screen.note_shown(visit.id, language)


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
    document = visit.document
    for applies, event in (
        (visit.outcome, FlowEvent.ENDED),
        (session.enrolling.gave_up, FlowEvent.GAVE_UP),
        (visit.request.kind is VisitKind.ENROL, FlowEvent.ENROL_REQUEST),
        (visit.status is Status.REFERRED and not visit.cannot_sign, FlowEvent.REFERRED),
        # Staff may approve a visit that has no signature, so the customer should know for what.
        (wording.is_long(visit) and not (visit.shown or visit.tries), FlowEvent.LONG_REQUEST),
        (document and not (document.is_read and document.pages_shown), FlowEvent.DOCUMENT),
        (visit.hold, FlowEvent.HELD),
        (visit.cannot_sign, FlowEvent.REFERRED),
        (visit.tries, FlowEvent.MISMATCH),
        (visit.needs_signer, FlowEvent.NEEDS_ID),
    ):
        if applies:
            return event, session
    return FlowEvent.NEEDS_INK, session
