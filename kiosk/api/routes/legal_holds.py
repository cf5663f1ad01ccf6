"""Legal holds, as staff place, list and lift them."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from kiosk.api.context import Api
from kiosk.api.messages.staff import ReasonText, Subject
from kiosk.api.messages.till import Name, RequestBody
from kiosk.api.problems import documented
from kiosk.api.routes.staff import Operator, Reader
from kiosk.service.errors import BadValueError
from kiosk.service.legal_holds import LegalHold

router = APIRouter(
    prefix="/v1/staff/legal-holds",
    tags=["staff"],
    responses=documented(400, 404, 409, 410, 413, 422),
)


class NewLegalHold(RequestBody):
    """Name either a signer or a finished visit."""

    signer: Name | None = None
    subject: Subject = None
    visit: Name | None = None
    reason: ReasonText = Field(min_length=1, description="Such as the case's number.")


class HoldLifting(RequestBody):
    reason: ReasonText = ""


class HoldsInForce(BaseModel):
    holds: list[LegalHold]


@router.get("")
def list_legal_holds(api: Api, by: Reader) -> HoldsInForce:
    """Those in force, at any terminal of the fleet."""
    return HoldsInForce(holds=api.service.legal_holds.all())


@router.post("", status_code=201)
def place_legal_hold(api: Api, by: Operator, body: NewLegalHold) -> LegalHold:
    """Keep erasure, withdrawal and retention off a signer or a visit."""
    if (body.signer is None) == (body.visit is None):
        raise BadValueError("give either signer or visit")
    holds = api.service.legal_holds
    if body.signer is None:
        return holds.place_on_visit(body.visit or "", by, body.reason)
    return holds.place_on_signer(body.signer, by, body.reason, subject=body.subject)


@router.post("/{id}/lift", status_code=204)
def lift_legal_hold(api: Api, by: Operator, id: str, body: HoldLifting | None = None) -> None:
    """End it. That takes a supervisor."""
    api.service.legal_holds.lift(id, by, body.reason if body else "")
