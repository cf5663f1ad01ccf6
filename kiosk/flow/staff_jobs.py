"""Staff's steps: signing in, deciding a visit, and looking after a signer."""

from collections.abc import Callable
from dataclasses import replace

from kiosk.flow import wording
from kiosk.flow.session import Desk, Evidence, Session
from kiosk.flow.states import Event
from kiosk.flow.view import BlobMark, Picture
from kiosk.flow.visit_jobs import Finding, present, where_next
from kiosk.locale.phrases import _
from kiosk.service.errors import LockedError, VisitStateError, WrongPinError
from kiosk.service.service import Service
from kiosk.service.visits.visit import Status, VisitKind
from models.ink.ink import Ink

_REFERS_SHOWN = 6


def call_staff(service: Service, session: Session) -> Finding:
    return Event.OK if service.operators.all() else Event.NO_OPERATORS, session


def note_operator(service: Service, session: Session) -> Finding:
    return Event.OK, replace(session, operator=session.typed)


def sign_in(service: Service, session: Session) -> Finding:
    try:
        staff = service.operators.sign_in(session.operator, session.typed)
    except WrongPinError:
        return Event.AGAIN, replace(session, problem=_("The name or the PIN is wrong."))
    except LockedError as error:
        return Event.AGAIN, replace(session, problem=wording.why_no_pin(error.wait_s))
    return Event.OK, replace(session, staff=staff)


def open_desk(service: Service, session: Session) -> Finding:
    """Staff come for the visit on the screen, if there is one."""
    visit = session.visit
    if visit is None:
        return open_menu(service, session)
    if visit.request.kind is VisitKind.ENROL and not session.gave_up:
        return Event.ENROL_REQUEST, session
    return _review(service, session, visit.id)


def open_menu(service: Service, session: Session) -> Finding:
    newest = service.visits.latest_with(Status.REFERRED, _REFERS_SHOWN)
    in_all = service.visits.count(Status.REFERRED)
    desk = Desk(refers=tuple(newest), refers_in_all=in_all, warnings=_warnings(service))
    return Event.NO_VISIT, Session(staff=session.staff, desk=desk)


def choose_refer(service: Service, session: Session) -> Finding:
    return _review(service, session, session.choice)


def decide_later(service: Service, session: Session) -> Finding:
    return open_menu(service, session) if session.desk.refers else where_next(session)


def approve_as_chosen(service: Service, session: Session) -> Finding:
    return _approve(service, session, session.choice)


def approve_as_typed(service: Service, session: Session) -> Finding:
    return _approve(service, session, session.typed)


def refuse(service: Service, session: Session) -> Finding:
    seen = present(session.desk.case).visit
    visit = service.visits.refuse(seen.id, present(session.staff), seen=seen.version)
    return where_next(replace(session, visit=visit))


def unlock_to_sign(service: Service, session: Session) -> Finding:
    visit = present(session.visit)
    service.signers.unlock(present(visit.signer), present(session.staff), subject=visit.subject)
    event, session = where_next(replace(session, visit=service.visits.get(visit.id)))
    return Event.NEEDS_INK if event in (Event.MISMATCH, Event.REFERRED) else event, session


def find(service: Service, session: Session) -> Finding:
    return Event.OK, replace(session, desk=Desk(standing=service.signers.get(session.typed)))


def unlock(service: Service, session: Session) -> Finding:
    return _act_on_signer(service, session, service.signers.unlock)


def suspend(service: Service, session: Session) -> Finding:
    return _act_on_signer(service, session, service.signers.suspend)


def resume(service: Service, session: Session) -> Finding:
    return _act_on_signer(service, session, service.signers.resume)


def erase(service: Service, session: Session) -> Finding:
    signer = present(session.desk.standing).signer
    service.signers.erase(signer.id, present(session.staff), subject=signer.subject)
    return Event.OK, Session(staff=session.staff, desk=Desk(warnings=_warnings(service)))


def evidence_of(attempt: Ink, references: tuple[Ink, ...]) -> Evidence:
    from models.image.blobs import Order, blob_tree, numbered
    from models.image.render import INK, render

    pixels, marks = render(attempt).pixels, []
    for number, blob in numbered(blob_tree(pixels), Order.NAT):
        left, top, width, height = blob.box
        # Ink is marked on its outline, since its middle may lie in one of its holes.
        x_px, y_px = (left + width / 2, top + height / 2) if blob.is_hole else blob.perimeter[0]
        marks.append(BlobMark(number, float(x_px), float(y_px), width * height))
    picture = Picture((pixels.shape[1], pixels.shape[0]), (INK - pixels).repeat(3).tobytes())
    return Evidence(attempt, references, picture, tuple(marks))


def _review(service: Service, session: Session, visit_id: str) -> Finding:
    review = service.visits.review(visit_id)
    if review.visit.outcome:
        raise VisitStateError("it has ended since the screen was drawn")
    evidence = None
    if review.ink is not None and review.visit.deciding_try:
        evidence = evidence_of(review.ink, tuple(review.references))
    desk = replace(session.desk, case=review.case, evidence=evidence)
    return Event.OK, replace(session, visit=review.visit, desk=desk)


def _approve(service: Service, session: Session, reason: str) -> Finding:
    case = present(session.desk.case)
    visit = service.visits.approve(
        case.visit.id,
        present(session.staff),
        reason,
        seen=case.visit.version,
        # A suspension that the review showed has been confirmed on the way here.
        despite_suspension=case.suspension is not None,
    )
    return where_next(replace(session, visit=visit))


def _act_on_signer(service: Service, session: Session, act: Callable[..., object]) -> Finding:
    """The id may have passed to someone else, so this names the person on the screen."""
    signer = present(session.desk.standing).signer
    act(signer.id, present(session.staff), subject=signer.subject)
    standing = service.signers.get(signer.id, subject=signer.subject)
    return Event.OK, replace(session, desk=Desk(standing=standing, warnings=_warnings(service)))


def _warnings(service: Service) -> tuple[str, ...]:
    return tuple(warning.code for warning in service.transactions.withdrawal_warnings())
