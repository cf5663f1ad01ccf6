"""What a back office can do. A worker reads each form, so here it is only bytes."""

from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from python_multipart.multipart import parse_options_header
from starlette.requests import ClientDisconnect

from kiosk.api.context import Api, ApiContext, BackOfficeToken
from kiosk.api.messages.remote import (
    EnrolmentForm,
    RemoteEnrolment,
    RemoteVerification,
    VerificationForm,
)
from kiosk.api.problems import MAX_FORM_BYTES, NotFormError, documented
from kiosk.api.remote.protocol import RemoteCall
from kiosk.service.access.tokens import Token
from kiosk.service.errors import BadValueError
from kiosk.service.text import MAX_NAME
from kiosk.service.visits.visit import VisitKind

FORM_PATHS = _ENROLMENTS, _VERIFICATIONS = "/v1/enrolments", "/v1/verifications"

router = APIRouter(tags=["back office"], responses=documented(404, 409, 410, 413, 415, 422))

_Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=MAX_NAME,
        description="New for each call, and the same for each retry. Without it, one is a replay.",
    ),
]


@router.post(
    _ENROLMENTS,
    status_code=201,
    response_model=RemoteEnrolment,
    openapi_extra=EnrolmentForm.documented(several_files=True),
    max_body_size=MAX_FORM_BYTES,
)
async def enrol_files(
    api: Api, token: BackOfficeToken, call: Request, key: _Key = None
) -> Response:
    """Enrol someone new, from one `file` for each sample."""
    return await _pass_on(api, call, VisitKind.ENROL, token, key, 201)


@router.post(
    _VERIFICATIONS,
    response_model=RemoteVerification,
    openapi_extra=VerificationForm.documented(several_files=False),
    max_body_size=MAX_FORM_BYTES,
)
async def verify_file(
    api: Api, token: BackOfficeToken, call: Request, key: _Key = None
) -> Response:
    """Judge one signature, and record the try."""
    return await _pass_on(api, call, VisitKind.VERIFY, token, key, 200)


async def _pass_on(
    api: ApiContext, call: Request, kind: VisitKind, token: Token, key: str | None, status: int
) -> Response:
    media_type, options = parse_options_header(call.headers.get("content-type"))
    if media_type.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise NotFormError("send a form, with Content-Type: multipart/form-data and its boundary")
    # With both headers, the length is not that of the body.
    size = None if "transfer-encoding" in call.headers else call.headers.get("content-length", 0)
    try:
        answer = await api.remote.answer(
            RemoteCall(kind, token, key, options[b"boundary"]),
            call.stream(),
            None if size is None else int(size),
        )
    except ClientDisconnect:
        raise BadValueError("the form is cut short") from None
    return Response(answer, status, media_type="application/json")
