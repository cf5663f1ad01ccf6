"""The one thing that a till may ask about a person."""

from typing import Annotated

from fastapi import APIRouter, Query

from kiosk.api.context import Api, TillToken
from kiosk.api.messages.till import EnrolmentStatus
from kiosk.api.problems import documented
from kiosk.service import text

router = APIRouter(tags=["till"], responses=documented(422))


@router.get("/v1/enrolled")
def get_enrolled(
    api: Api,
    token: TillToken,
    signer: Annotated[str, Query(min_length=1, max_length=text.MAX_NAME)],
) -> EnrolmentStatus:
    """Whether an id is enrolled. Nothing shows on the terminal, and no name is told."""
    signer = text.identifier("signer's id", signer)
    return EnrolmentStatus(signer=signer, enrolled=api.service.signers.exists(signer))
