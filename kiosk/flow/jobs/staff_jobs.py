"""The jobs of staff: signing in, deciding a visit, and looking after a signer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from kiosk.flow.jobs.job import JobResult
from kiosk.flow.jobs.visit_jobs import where_next
from kiosk.flow.session import AttemptImages, ScreenSession, StaffLogin, StaffRecords, required
from kiosk.flow.states import FlowEvent
from kiosk.flow.view import BlobMark, RgbImage
from kiosk.flow.views import wording
from kiosk.service.access.roles import Power, Role
from kiosk.service.errors import (
    LockedError,
    NotAllowedError,
    ReasonTooShortError,
    VisitStateError,
    WrongPinError,
)
from kiosk.service.service import Service
from kiosk.service.visits.explanation import explain
from kiosk.service.visits.visit import NotLearned, Status, VisitKind
from models.ink.ink import Ink

_REFERS_SHOWN = 6


def call_staff(service: Service, session: ScreenSession) -> JobResult:
    return FlowEvent.OK if service.operators.all() else FlowEvent.NO_OPERATORS, session


def note_operator(service: Service, session: ScreenSession) -> JobResult:
    return FlowEvent.OK, replace(session, login=StaffLogin(session.input.typed))


def sign_in(service: Service, session: ScreenSession) -> JobResult:
    try:
        staff = service.operators.sign_in(session.login.name, session.input.typed)
        service.operators.require(staff, Power.ACT)
    except (WrongPinError, LockedError, NotAllowedError) as error:
        return FlowEvent.AGAIN, session.with_problem(wording.why_not_signed_in(error))
    return FlowEvent.OK, replace(session, login=StaffLogin(staff=staff))


def attend(service: Service, session: ScreenSession) -> JobResult:
    """Takes staff to the visit on the screen or, if there is none, to their menu."""
    visit = session.visit
    if visit is None:
        return open_menu(service, session)
    if visit.request.kind is VisitKind.ENROL and not session.enrolling.gave_up:
        return FlowEvent.ENROL_REQUEST, session
    return _review(service, session, visit.id)


def open_menu(service: Service, session: ScreenSession) -> JobResult:
    _role(service, session)
    newest = service.visits.latest_with(Status.REFERRED, _REFERS_SHOWN)
    in_all = service.visits.count(Status.REFERRED)
    records = StaffRecords(refers=tuple(newest), refers_in_all=in_all, warnings=_warnings(service))
    return FlowEvent.NO_VISIT, ScreenSession(login=session.login, records=records)


def choose_refer(service: Service, session: ScreenSession) -> JobResult:
    return _review(service, session, session.input.choice)


def decide_later(service: Service, session: ScreenSession) -> JobResult:
    return open_menu(service, session) if session.records.refers else where_next(session)


def choose_to_learn(service: Service, session: ScreenSession) -> JobResult:
    return FlowEvent.OK, replace(session, records=replace(session.records, learn=True))


def choose_not_to_learn(service: Service, session: ScreenSession) -> JobResult:
    return FlowEvent.OK, replace(session, records=replace(session.records, learn=False))


def approve_as_chosen(service: Service, session: ScreenSession) -> JobResult:
    return _approve(service, session, session.input.choice)


def approve_as_typed(service: Service, session: ScreenSession) -> JobResult:
    try:
        return _approve(service, session, session.input.typed)
    except ReasonTooShortError as error:
        return FlowEvent.AGAIN, session.with_problem(wording.why_refused(error))


def refuse(service: Service, session: ScreenSession) -> JobResult:
    seen = required(session.records.case).visit
    visit = service.visits.refuse(seen.id, required(session.login.staff), seen=seen.version)
    return where_next(replace(session, visit=visit))


def unlock_to_sign(service: Service, session: ScreenSession) -> JobResult:
    visit = required(session.visit)
    service.signers.unlock(
        required(visit.signer), required(session.login.staff), subject=visit.subject
    )
    event, session = where_next(replace(session, visit=service.visits.get(visit.id)))
    return FlowEvent.NEEDS_INK if event in (
        FlowEvent.MISMATCH,
        FlowEvent.REFERRED,
    ) else event, session


def find(service: Service, session: ScreenSession) -> JobResult:
    _role(service, session)
    return FlowEvent.OK, replace(
        session, records=StaffRecords(standing=service.signers.get(session.input.typed))
    )


def unlock(service: Service, session: ScreenSession) -> JobResult:
    seen = required(session.records.standing).signer.version
    return _act_on_signer(service, session, partial(service.signers.unlock, seen=seen))


def suspend(service: Service, session: ScreenSession) -> JobResult:
    return _act_on_signer(service, session, service.signers.suspend)


def resume(service: Service, session: ScreenSession) -> JobResult:
    seen = required(session.records.standing).signer.version
    return _act_on_signer(service, session, partial(service.signers.resume, seen=seen))


def erase(service: Service, session: ScreenSession) -> JobResult:
    signer = required(session.records.standing).signer
    service.signers.erase(signer.id, required(session.login.staff), subject=signer.subject)
    return FlowEvent.ERASED, ScreenSession(
        login=session.login, records=StaffRecords(warnings=_warnings(service))
    )


def images_of(attempt: Ink, references: tuple[Ink, ...]) -> AttemptImages:
    # Deferred: these load OpenCV and SciPy, which the kiosk does on its worker thread.
    from models.image.blobs import Order, blob_tree, numbered
    from models.image.render import INK, render

    pixels, marks = render(attempt).pixels, []
    for number, blob in numbered(blob_tree(pixels), Order.NAT):
        left, top, width, height = blob.box
        # Ink is marked on its outline, since its middle may lie in one of its holes.
        x_px, y_px = (left + width / 2, top + height / 2) if blob.is_hole else blob.perimeter[0]
        marks.append(BlobMark(number, float(x_px), float(y_px), width * height))
    picture = RgbImage((pixels.shape[1], pixels.shape[0]), (INK - pixels).repeat(3).tobytes())
    return AttemptImages(attempt, references, picture, tuple(marks))


def _role(service: Service, session: ScreenSession) -> Role:
    """Their role now. It raises if they have been removed, or made an auditor, since signing in."""
    return service.operators.require(required(session.login.staff), Power.ACT)


def _review(service: Service, session: ScreenSession, visit_id: str) -> JobResult:
    role, review = _role(service, session), service.visits.review(visit_id)
    if review.visit.outcome:
        raise VisitStateError("it has ended since the screen was drawn")
    images = None
    if review.ink is not None and review.visit.deciding_try:
        images = images_of(review.ink, tuple(review.references))
    records = replace(
        session.records,
        case=review.case,
        images=images,
        explained=explain(service.transactions, review.visit),
        why_not_learn=review.why_not_learn,
        learn=review.learns_by_default and role is Role.SUPERVISOR,
    )
    return FlowEvent.OK, replace(session, visit=review.visit, records=records)


def _approve(service: Service, session: ScreenSession, reason: str) -> JobResult:
    records = session.records
    case = required(records.case)
    visit = service.visits.approve(
        case.visit.id,
        required(session.login.staff),
        reason,
        seen=case.visit.version,
        learn=records.learn,
        # A rejection or a suspension that the review showed has been confirmed on the way here.
        learn_rejected=records.learn and records.why_not_learn is NotLearned.REJECTED,
        despite_suspension=case.suspension is not None,
    )
    return where_next(replace(session, visit=visit))


def _act_on_signer(
    service: Service, session: ScreenSession, act: Callable[..., object]
) -> JobResult:
    """Acts on the person whom the screen showed, since their id may have passed to someone else."""
    signer = required(session.records.standing).signer
    act(signer.id, required(session.login.staff), subject=signer.subject)
    standing = service.signers.get(signer.id, subject=signer.subject)
    return FlowEvent.SIGNER_CHANGED, replace(
        session, records=StaffRecords(standing=standing, warnings=_warnings(service))
    )


def _warnings(service: Service) -> tuple[str, ...]:
    return tuple(warning.code for warning in service.transactions.withdrawal_warnings())
