"""The jobs by which a supervisor gives their PIN for one act of a teller's."""

from dataclasses import replace

from kiosk.flow.jobs.job import REFUSALS, JobResult, refused
from kiosk.flow.session import ScreenSession, StaffLogin, required
from kiosk.flow.states import FlowEvent
from kiosk.flow.views import wording
from kiosk.service.access.roles import Power
from kiosk.service.errors import LockedError, NotSupervisorError, WrongPinError
from kiosk.service.service import Service


def note_supervisor(service: Service, session: ScreenSession) -> JobResult:
    return FlowEvent.OK, replace(session, login=replace(session.login, name=session.input.typed))


def supervise(service: Service, session: ScreenSession) -> JobResult:
    """Checks the PIN, and runs again the job that was refused, on what was given for it."""
    teller, waiting = required(session.login.staff), required(session.records.waiting)
    service.operators.require(teller, Power.ACT)
    try:
        both = service.operators.with_supervisor(teller, session.login.name, session.input.typed)
    except (WrongPinError, LockedError, NotSupervisorError) as error:
        return FlowEvent.AGAIN, session.with_problem(wording.why_not_signed_in(error))
    session = replace(session, input=waiting.input, records=replace(session.records, waiting=None))
    try:
        event, after = waiting.job(service, replace(session, login=StaffLogin(staff=both)))
    except REFUSALS as error:
        return refused(service, session, error)
    # An enrolment is recorded only after its samples, and its end signs both of them out.
    if event is not FlowEvent.ENROLMENT_BEGUN:
        after = replace(after, login=StaffLogin(staff=teller))
    return event, after
