"""What the staff page can do. Ids and names travel in bodies, since addresses get logged."""

from itertools import islice
from typing import Annotated, Literal
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Header, Query
from fastapi.security import APIKeyHeader

from kiosk.api.context import Api, ApiContext, StaffToken
from kiosk.api.messages import staff as messages
from kiosk.api.messages.staff import SignerRecord, StaffVisit
from kiosk.api.messages.till import NewRequest, Stage
from kiosk.api.monitoring import status_of
from kiosk.api.problems import documented
from kiosk.service.access.roles import Power
from kiosk.service.access.staff import Staff
from kiosk.service.errors import VisitStateError
from kiosk.service.text import MAX_NAME
from kiosk.service.visits.visit import Visit

MAX_FOUND = 20
MAX_WATCHED = 100
SUPERVISOR_HEADERS = _SUPERVISOR, _SUPERVISOR_PIN = "Supervisor-Name", "Supervisor-Pin"

router = APIRouter(
    prefix="/v1/staff", tags=["staff"], responses=documented(400, 404, 409, 410, 413, 422)
)

_session_header = APIKeyHeader(
    name="Staff-Session",
    scheme_name="session",
    description="From signing in. It is needed as well as the staff token.",
    auto_error=False,
)
SessionSecret = Annotated[str | None, Depends(_session_header)]


def _reader(api: Api, token: StaffToken, secret: SessionSecret) -> Staff:
    """Whoever is signed in, an auditor too. The call renews their session."""
    return api.sessions.staff(token, secret, renew=True)


Reader = Annotated[Staff, Depends(_reader)]


def _operator(
    api: Api,
    by: Reader,
    supervisor: Annotated[
        str, Header(alias=_SUPERVISOR, description="After `supervisor-needed`. Percent-encoded.")
    ] = "",
    pin: Annotated[str, Header(alias=_SUPERVISOR_PIN, description="It covers this call.")] = "",
) -> Staff:
    """A teller or a supervisor, with any supervisor who gave their PIN for this call."""
    if supervisor:
        return api.sessions.with_supervisor(by, unquote(supervisor), pin)
    api.service.operators.require(by, Power.ACT)
    return by


Operator = Annotated[Staff, Depends(_operator)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=MAX_NAME,
        description="New for each request, and the same for each retry of it.",
    ),
]


@router.post("/session", status_code=201, responses=documented(429))
def sign_in(api: Api, token: StaffToken, body: messages.SignIn) -> messages.Session:
    """Give an operator's name and PIN."""
    secret, staff = api.sessions.begin(token, body.operator, body.pin)
    role = api.service.operators.require(staff, Power.READ)
    return messages.Session(
        session=secret,
        operator=staff.name,
        timeout_s=api.settings.staff_timeout_s,
        role=role,
        powers=role.powers,
    )


@router.post("/session/end", status_code=204)
def sign_out(api: Api, by: Reader, secret: SessionSecret) -> None:
    """End this session."""
    api.sessions.end(secret or "")


@router.post("/session/renew", status_code=204)
def stay_signed_in(by: Reader) -> None:
    """Say that the operator is still there, as every call but the desk's does."""


@router.get("/desk")
def get_desk(
    api: Api,
    token: StaffToken,
    secret: SessionSecret,
    visit: Annotated[
        tuple[str, ...], Query(max_length=MAX_WATCHED, description="The id of a visit on show.")
    ] = (),
    subject: Annotated[
        tuple[str, ...], Query(max_length=MAX_WATCHED, description="That of a signer on show.")
    ] = (),
) -> messages.Desk:
    """The queue, the newest refers and the latest visits. Polling keeps no session alive."""
    role = api.service.operators.require(api.sessions.staff(token, secret, renew=False), Power.READ)
    overview = api.service.overviews.for_staff(api.screen_state, visit, subject)
    return messages.Desk.of(
        overview, status_of(api.terminal, overview.terminal), api.service.signers, role
    )


@router.post("/visits", status_code=201)
def start_visit(
    api: Api, token: StaffToken, by: Operator, body: NewRequest, key: IdempotencyKey = None
) -> StaffVisit:
    """Ask for a signature, as a till would."""
    request = body.for_service(key, token.name, by.name)
    visit = api.service.visits.ask(
        request, body.parties, body.need, body.document, api.screen_state
    )
    return _staff_visit(api, visit)


@router.post("/enrolments", status_code=201)
def start_enrolment(
    api: Api,
    token: StaffToken,
    by: Operator,
    body: messages.NewEnrolment,
    key: IdempotencyKey = None,
) -> StaffVisit:
    """The terminal asks the customer for consent, and then for their samples."""
    visit = api.service.signers.invite(body.for_service(), by, token.name, api.screen_state, key)
    return _staff_visit(api, visit)


@router.get("/visits/{id}")
def review_visit(api: Api, by: Reader, id: str) -> messages.VisitReview:
    """The attempt beside its references, with the reason and the scores."""
    review = messages.VisitReview.of(api.service.visits.review(id), api.service.signers)
    review.learns_by_default &= (
        Power.SUPERVISE in api.service.operators.require(by, Power.READ).powers
    )
    return review


@router.post("/visits/{id}/approve")
def approve_visit(api: Api, by: Operator, id: str, body: messages.Approval) -> StaffVisit:
    """Finish it on other proof of identity.

    One that has failed gets a follow-up, unless it was referred or staff refused it.
    """
    return _approve(api, by, id, body, overturn=False)


@router.post("/visits/{id}/approve-and-enrol")
def approve_and_enrol(
    api: Api, token: StaffToken, by: Operator, id: str, body: messages.Approval
) -> messages.ApprovedAndInvited:
    """Approve a refer, and have the terminal take the customer straight to a new enrolment.

    That replaces what is on file, so nothing is learned.
    """
    approved, invited = api.service.signers.approve_and_invite(
        id,
        by,
        body.reason,
        seen=_version_seen(api, id, body.seen),
        till=token.name,
        screen_state=api.screen_state,
    )
    return messages.ApprovedAndInvited(
        approved=_staff_visit(api, approved), enrolment=_staff_visit(api, invited)
    )


@router.post("/visits/{id}/overturn")
def overturn_visit(api: Api, by: Operator, id: str, body: messages.Approval) -> StaffVisit:
    """Approve a visit that has ended badly. The answer is its follow-up, with a second receipt."""
    return _approve(api, by, id, body, overturn=True)


@router.post("/visits/{id}/refuse")
def refuse_visit(api: Api, by: Operator, id: str, body: messages.Refusal) -> StaffVisit:
    """End it as a reject, or as its hold."""
    seen = _version_seen(api, id, body.seen)
    return _staff_visit(api, api.service.visits.refuse(id, by, body.reason, seen=seen))


@router.post("/visits/{id}/cancel")
def cancel_visit(
    api: Api, by: Operator, id: str, body: messages.Cancellation | None = None
) -> StaffVisit:
    """Cancel any till's request."""
    seen = _version_seen(api, id, body.seen if body else None)
    return _staff_visit(api, api.service.visits.cancel(id, by, seen=seen))


@router.post("/signers/look-up")
def look_up_signer(api: Api, by: Reader, body: messages.NamedSigner) -> SignerRecord:
    """Whoever has exactly this id."""
    signers = api.service.signers
    return SignerRecord.of(signers.get(body.signer, subject=body.subject), signers)


@router.post("/signers/search")
def search_signers(api: Api, by: Reader, body: messages.Search) -> messages.Found:
    """A whole id gives that signer at once. Anything else reads every name."""
    found = islice(api.service.signers.find(body.words), MAX_FOUND + 1)
    records = [SignerRecord.of(standing, api.service.signers) for standing in found]
    return messages.Found(signers=records[:MAX_FOUND], more=len(records) > MAX_FOUND)


@router.post("/signers/other-records")
def count_other_records(api: Api, by: Reader, body: messages.NamedSigner) -> messages.OtherRecords:
    """What erasing them would leave under the same id."""
    signers = api.service.signers
    others = signers.other_records(signers.get(body.signer, subject=body.subject).signer)
    return messages.OtherRecords(enrolments=len(others.enrolments), visits=len(others.visits))


@router.post("/signers/erase", status_code=204)
def erase_signer(api: Api, by: Operator, body: messages.NamedSigner) -> None:
    """Remove their name, signatures and visits for good."""
    api.service.signers.erase(body.signer, by, subject=body.subject)


@router.post("/signers/withdraw")
def withdraw_biometrics(
    api: Api, by: Operator, body: messages.NamedSigner
) -> messages.WithdrawnSigner:
    """Delete their references and the ink of their visits. Receipts and signed PDFs stay."""
    signers = api.service.signers
    subject = signers.get(body.signer, subject=body.subject).signer.subject
    others = signers.withdraw_biometrics(body.signer, by, subject=body.subject)
    record = SignerRecord.of(signers.get(body.signer, subject=subject), signers)
    return messages.WithdrawnSigner(**dict(record), others=messages.KeptUnderId.of(others))


@router.post("/signers/{change}")
def change_signer(
    api: Api,
    by: Operator,
    change: Literal["unlock", "suspend", "resume"],
    body: messages.SignerChange,
) -> SignerRecord:
    """Unlock, suspend or resume a signer."""
    signers = api.service.signers
    if change == "suspend":
        signers.suspend(body.signer, by, body.reason, subject=body.subject)
    else:
        lift = signers.unlock if change == "unlock" else signers.resume
        lift(body.signer, by, body.reason, subject=body.subject, seen=body.seen)
    return SignerRecord.of(signers.get(body.signer, subject=body.subject), signers)


def _approve(
    api: ApiContext, by: Staff, visit_id: str, body: messages.Approval, *, overturn: bool
) -> StaffVisit:
    visit = api.service.visits.approve(
        visit_id,
        by,
        body.reason,
        seen=_version_seen(api, visit_id, body.seen),
        learn=body.learn,
        learn_rejected=body.learn_rejected,
        despite_suspension=body.despite_suspension,
        was_told=body.was_told,
        overturn=overturn,
    )
    return _staff_visit(api, visit)


def _version_seen(api: ApiContext, visit_id: str, seen: messages.Seen | None) -> str | None:
    """The version that `seen` stands for, which the service checks inside its write."""
    if seen is None:
        return None
    if seen.version:
        return seen.version
    visit = api.service.visits.get(visit_id)
    if (seen.status, seen.tries) != (Stage.of(visit), len(visit.tries)):
        raise VisitStateError("nothing was done, since the visit has changed: look at it again")
    return visit.version


def _staff_visit(api: ApiContext, visit: Visit) -> StaffVisit:
    return StaffVisit.of(api.service.visits.case(visit.id), api.service.signers)
