"""The jobs of the pad's check: taking the answer, and keeping the result."""

from dataclasses import replace

from kiosk.flow.jobs.job import JobResult
from kiosk.flow.jobs.staff_jobs import sign_in
from kiosk.flow.session import ScreenSession, StaffLogin, required
from kiosk.flow.states import FlowEvent
from kiosk.flow.views import wording
from kiosk.flow.views.pad_check import IS_DISPLAY
from kiosk.service.access.roles import SupervisorNeededError
from kiosk.service.pad_checks import StaffNeededError
from kiosk.service.service import Service
from kiosk.store.log.facts import PadCheckedFacts


def answer(service: Service, session: ScreenSession) -> JobResult:
    progress = required(session.checking)
    check = replace(progress.check, is_display=session.input.choice == IS_DISPLAY)
    upsets = check.turns_ink and service.pad_checks.has_signers()
    checking = replace(progress, check=check, upsets_signers=upsets)
    return FlowEvent.OK, replace(session, checking=checking)


def start_again(service: Service, session: ScreenSession) -> JobResult:
    return FlowEvent.NEEDS_CORNER, replace(session, checking=None)


def keep(service: Service, session: ScreenSession) -> JobResult:
    progress = required(session.checking)
    report = progress.check.report()
    found = report.found.calibration
    facts = PadCheckedFacts(
        report.pad.identity, found.area_mm, found.rotation, found.mirrored, report.is_display
    )
    try:
        service.pad_checks.note(facts, session.login.staff, progress.check.turns_ink)
    except SupervisorNeededError:
        signed_out = replace(session, login=StaffLogin())
        return FlowEvent.NEEDS_PIN, signed_out.with_problem(wording.NEEDS_SUPERVISOR)
    except StaffNeededError:
        return FlowEvent.NEEDS_PIN if service.operators.all() else FlowEvent.NO_OPERATORS, session
    progress.saved.keep(report)
    return FlowEvent.PAD_CHECKED, session


def keep_with_pin(service: Service, session: ScreenSession) -> JobResult:
    event, session = sign_in(service, session)
    return keep(service, session) if event is FlowEvent.OK else (event, session)
