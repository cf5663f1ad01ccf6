"""What a job is, and how one runs: what the service refuses becomes an event.

A refusal is ordinary: someone else has acted since the screen was drawn. It keeps the session,
samples included. Any other error is a fault, and leads to the failsafe screen.
"""

import logging
from collections.abc import Callable
from dataclasses import replace

from kiosk.errors import KioskError, RefusedError
from kiosk.flow.session import ScreenSession, WaitingJob, required
from kiosk.flow.states import FlowEvent
from kiosk.flow.views import wording
from kiosk.flow.worker import ended_elsewhere, group_outcome
from kiosk.service.access.roles import SupervisorNeededError
from kiosk.service.errors import LockedError, NotAllowedError, SuspendedError, WrongPinError
from kiosk.service.service import Service
from kiosk.service.visits.visit import Outcome

JobResult = tuple[FlowEvent, ScreenSession]
Job = Callable[[Service, ScreenSession], JobResult]


# Reads from the disk the fonts that a text needs, and gives the characters that none of them has.
FontLoader = Callable[[str], set[str]]

REFUSALS = (RefusedError, SuspendedError, LockedError)

_log = logging.getLogger(__name__)


def no_fonts(text: str) -> set[str]:
    """The font loader of a terminal that has no display."""
    return set()


def run_job(
    job: Job, service: Service, session: ScreenSession, load_fonts: FontLoader
) -> JobResult:
    """Runs a job, on the worker, and loads the fonts for the screen that follows it."""
    try:
        event, session = job(service, session)
        session = _with_visits_facts(service, session)
    except SupervisorNeededError as error:
        records = replace(session.records, waiting=WaitingJob(job, session.input, error.causes))
        return FlowEvent.NEEDS_SUPERVISOR, replace(session, records=records)
    except REFUSALS as error:
        return refused(service, session, error)
    if load_fonts(session.texts) & set(session.texts_to_sign):
        # Or a receipt would say that the customer was shown what they saw as empty boxes.
        _log.error("no font has the letters of a text: install fonts-noto-core and fonts-noto-cjk")
        service.screen.leave(required(session.visit).id, Outcome.FAILED)
        return FlowEvent.CANNOT_SHOW, ScreenSession().with_problem(wording.NO_FONT)
    return event, session


def _with_visits_facts(service: Service, session: ScreenSession) -> ScreenSession:
    """Adds what the screens need of a visit and is not in its record, whichever job brought it."""
    visit = session.open_visit
    if visit and visit.document and not session.reading.page_sizes:
        return session.with_reading(page_sizes=service.screen.page_sizes(visit))
    return replace(session, group_outcome=group_outcome(service, session.visit))


def refused(service: Service, session: ScreenSession, error: KioskError) -> JobResult:
    """The event and the words for something that the service would not do."""
    # A till may cancel in the very moment that the customer presses Done.
    if ended := ended_elsewhere(service, session.open_visit):
        return FlowEvent.ENDED, ScreenSession(ended, group_outcome=group_outcome(service, ended))
    is_signed_out = isinstance(error, WrongPinError | NotAllowedError)
    event = FlowEvent.SIGNED_OUT if is_signed_out else FlowEvent.REFUSED
    return event, session.with_problem(wording.why_refused(error))
