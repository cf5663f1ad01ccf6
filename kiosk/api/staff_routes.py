"""What the staff page can do. Ids and names travel in bodies, since addresses get logged."""

from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Depends
from fastapi.security import APIKeyHeader

from kiosk.api import staff_messages as messages
from kiosk.api.context import Here, StaffToken
from kiosk.api.problems import documented
from kiosk.api.staff_messages import SignerRecord, StaffVisit
from kiosk.api.status import status_of
from kiosk.api.till_messages import NewRequest, Stage
from kiosk.service.errors import VisitStateError
from kiosk.service.staff import Staff
from kiosk.service.visit import Status

MAX_FOUND = 20
MAX_REFERS = 20
RECENT_VISITS = 10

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


def _operator(here: Here, token: StaffToken, secret: SessionSecret) -> Staff:
    return here.sessions.staff(token, secret, renew=True)


Operator = Annotated[Staff, Depends(_operator)]


@router.post("/session", status_code=201, responses=documented(429))
def sign_in(here: Here, token: StaffToken, body: messages.SignIn) -> messages.Session:
    """Give an operator's name and PIN."""
    secret, staff = here.sessions.begin(token, body.operator, body.pin)
    timeout_s = here.settings.staff_timeout_s
    return messages.Session(session=secret, operator=staff.name, timeout_s=timeout_s)


@router.post("/session/end", status_code=204)
def sign_out(here: Here, by: Operator, secret: SessionSecret) -> None:
    """End this session."""
    here.sessions.end(secret or "")


@router.post("/session/renew", status_code=204)
def stay_signed_in(by: Operator) -> None:
    """Say that the operator is still there, as every call but the desk's does."""


@router.get("/desk")
def get_desk(here: Here, token: StaffToken, secret: SessionSecret) -> messages.Desk:
    """The queue, the newest refers and the latest visits. Polling keeps no session alive."""
    here.sessions.staff(token, secret, renew=False)
    visits = here.service.visits
    under_way = *visits.waiting(), *visits.active()
    refers = visits.latest_with(Status.REFERRED, MAX_REFERS)
    unfinished = {one.id: one for one in (*under_way, *refers)}
    status = status_of(here)
    return messages.Desk(
        status=status,
        open=[StaffVisit.of(one) for one in unfinished.values()],
        older_refers=max(status.queue.referred - MAX_REFERS, 0),
        recent=[StaffVisit.of(one) for one in visits.latest_with(Status.FINISHED, RECENT_VISITS)],
    )


@router.post("/visits", status_code=201)
def start_visit(here: Here, token: StaffToken, by: Operator, body: NewRequest) -> StaffVisit:
    """Ask for a signature, as a till would."""
    request = replace(body.for_service(token.name, None), operator=by.name)
    return StaffVisit.of(here.service.visits.open(request, lobby=here.lobby))


@router.post("/enrolments", status_code=201)
def start_enrolment(
    here: Here, token: StaffToken, by: Operator, body: messages.NewEnrolment
) -> StaffVisit:
    """The terminal asks the customer for consent, and then for their samples."""
    visit = here.service.signers.invite(body.for_service(), by, token.name, here.lobby)
    return StaffVisit.of(visit)


@router.get("/visits/{id}")
def review_visit(here: Here, by: Operator, id: str) -> messages.VisitReview:
    """The attempt beside its references, with the reason and the scores."""
    return messages.VisitReview.of(here.service.visits.review(id))


@router.post("/visits/{id}/approve")
def approve_visit(here: Here, by: Operator, id: str, body: messages.Approval) -> StaffVisit:
    """Finish it on other proof of identity. One that has already failed gets a follow-up."""
    visits = here.service.visits
    visit = visits.get(id)
    if (body.seen.status, body.seen.tries) != (Stage.of(visit), len(visit.tries)):
        raise VisitStateError("the visit has just changed: look at it again")
    return StaffVisit.of(visits.approve(id, by, body.reason, learn=body.learn))


@router.post("/visits/{id}/refuse")
def refuse_visit(here: Here, by: Operator, id: str, body: messages.Refusal) -> StaffVisit:
    """End it as a reject, or as its hold."""
    return StaffVisit.of(here.service.visits.refuse(id, by, body.reason))


@router.post("/visits/{id}/cancel")
def cancel_visit(here: Here, by: Operator, id: str) -> StaffVisit:
    """Cancel any till's request."""
    return StaffVisit.of(here.service.visits.cancel(id, by))


@router.post("/signers/search")
def search_signers(here: Here, by: Operator, body: messages.Search) -> messages.Found:
    """A whole id gives that signer at once. Anything else reads every name."""
    signers = here.service.signers
    if signers.exists(body.words):
        found = [signers.get(body.words)]
    else:
        found = list(islice(signers.search(body.words.strip()), MAX_FOUND + 1))
    records = [SignerRecord.of(standing) for standing in found]
    return messages.Found(signers=records[:MAX_FOUND], more=len(records) > MAX_FOUND)


@router.post("/signers/erase", status_code=204)
def erase_signer(here: Here, by: Operator, body: messages.NamedSigner) -> None:
    """Remove their name, signatures and visits for good."""
    here.service.signers.erase(body.signer, by)


@router.post("/signers/{change}")
def change_signer(
    here: Here,
    by: Operator,
    change: Literal["unlock", "suspend", "resume"],
    body: messages.SignerChange,
) -> SignerRecord:
    """Unlock, suspend or resume a signer."""
    signers = here.service.signers
    act = {"unlock": signers.unlock, "suspend": signers.suspend, "resume": signers.resume}[change]
    act(body.signer, by, body.reason)
    return SignerRecord.of(signers.get(body.signer))
