"""Runs one job on the worker, and turns what the service refuses into an event.

A refusal is ordinary: someone else has acted since the screen was drawn. It keeps the session,
samples included. Any other error is a fault, and leads to the failsafe screen.
"""

import logging
from collections.abc import Callable
from dataclasses import replace

from kiosk.errors import KioskError, RefusedError
from kiosk.flow import lookout, wording
from kiosk.flow.session import Session
from kiosk.flow.states import Event
from kiosk.flow.visit_jobs import Finding, Job, present
from kiosk.service.errors import LockedError, SuspendedError, WrongPinError
from kiosk.service.service import Service
from kiosk.service.visits.visit import Outcome

# Loads what a screen needs to draw a text, and gives the characters that it cannot draw.
ReadAhead = Callable[[str], set[str]]

REFUSALS = (RefusedError, SuspendedError, LockedError)

_log = logging.getLogger(__name__)


def run_job(job: Job, service: Service, session: Session, read_ahead: ReadAhead) -> Finding:
    try:
        event, session = job(service, session)
    except REFUSALS as error:
        return refused(service, session, error)
    if read_ahead(session.texts) & set(session.texts_to_sign):
        # Or a receipt would say that the customer was shown what they saw as empty boxes.
        _log.error("no font has the letters of a text: install fonts-noto-core and fonts-noto-cjk")
        lookout.leave(service, present(session.visit), Outcome.FAILED)
        return Event.CANNOT_SHOW, Session(problem=wording.NO_FONT)
    return event, session


def refused(service: Service, session: Session, error: KioskError) -> Finding:
    # A till may cancel in the very moment that the customer presses Done.
    if ended := lookout.ended_elsewhere(service, session.open_visit):
        return Event.ENDED, Session(visit=ended)
    event = Event.SIGNED_OUT if isinstance(error, WrongPinError) else Event.REFUSED
    return event, replace(session, problem=wording.why_refused(error))
