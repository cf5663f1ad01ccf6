"""Every refusal has one form: a status, a stable code and a message."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from kiosk.errors import CannotRunError, KioskError, RefusedError
from kiosk.pdf.errors import BadPlaceError
from kiosk.pdf.pages import MAX_BYTES
from kiosk.service import errors
from kiosk.service.access.roles import SupervisorCause, SupervisorNeededError

MAX_BODY_BYTES = 256 * 1024
MAX_FORM_BYTES = 64 * 2**20
_FAULTS_NAMED = 5
_MAX_NAME_QUOTED = 100
_RETRY_AFTER_S = 2


class Problem(BaseModel):
    error: str = Field(description="A stable code.", examples=["busy"])
    message: str = Field(description="The cause, in English. Its wording may change.")
    causes: list[SupervisorCause] = Field([], description="Only with `supervisor-needed`: why.")
    preview: str | None = Field(
        None, description="Only with `unusable-ink` for a picture: a data URL of what was found."
    )
    place: int | None = Field(
        None, description="Only with `bad-place`: which, counted from 0 through all the signers'."
    )


class BadTokenError(RefusedError):
    code = "bad-token"


class WrongScopeError(RefusedError):
    code = "wrong-scope"


class WrongOriginError(RefusedError):
    code = "wrong-origin"


class WrongHostError(RefusedError):
    code = "wrong-host"


class TooLargeError(RefusedError):
    code = "too-large"

    def __init__(self) -> None:
        super().__init__(
            f"a body may have {MAX_BODY_BYTES:,} bytes, a form of signatures {MAX_FORM_BYTES:,},"
            f" and a PDF {MAX_BYTES:,}"
        )


class NotPdfError(RefusedError):
    code = "not-pdf"


class NotFormError(RefusedError):
    code = "not-form"


class OverloadedError(CannotRunError):
    code = "overloaded"


class WorkerStoppedError(CannotRunError):
    code = "worker-stopped"


class TooManyWaitsError(RefusedError):
    code = "too-many-waits"


# An error has the status of its nearest class here.
_STATUSES: dict[type, int] = {
    BadTokenError: 401,
    errors.TokenRevokedError: 401,
    errors.NotSignedInError: 401,
    WrongScopeError: 403,
    WrongOriginError: 403,
    WrongHostError: 403,
    errors.WrongPinError: 403,
    errors.NotAllowedError: 403,
    errors.NotSupervisorError: 403,
    SupervisorNeededError: 403,
    errors.UnknownVisitError: 404,
    errors.UnknownSignerError: 404,
    errors.UnknownDocumentError: 404,
    errors.UnknownHoldError: 404,
    errors.NoDocumentError: 409,
    errors.NoSignatureError: 409,
    errors.NotFinishedError: 409,
    errors.BusyError: 409,
    errors.IdempotencyError: 409,
    errors.NoOperatorsError: 409,
    errors.NameDiffersError: 409,
    errors.SignerChangedError: 409,
    errors.SignerErasedError: 409,
    errors.SignerExistsError: 409,
    errors.VisitStateError: 409,
    errors.LegalHoldError: 409,
    errors.ErasedVisitError: 410,
    TooLargeError: 413,
    NotPdfError: 415,
    NotFormError: 415,
    RefusedError: 422,
    errors.LockedError: 429,
    TooManyWaitsError: 429,
    KioskError: 503,
}

_MEANINGS = {
    400: "`bad-request`: the body cannot be read.",
    401: "`bad-token`: it is missing, wrong or revoked. For staff, also `not-signed-in`.",
    403: "`wrong-scope`, `wrong-origin` or `wrong-host`. For staff, also `wrong-pin`,"
    " `not-allowed`, `supervisor-needed` and `not-supervisor`.",
    404: "`unknown-visit` or `unknown-document`. For staff and a back office, `unknown-signer`."
    " For staff, `unknown-hold`.",
    409: "`busy`, `key-reused`, `not-finished`, `no-signature` or `no-document`. For staff, also"
    " `wrong-step`, `signer-exists`, `signer-changed`, `legal-hold`, `name-differs` and"
    " `no-operators`. For a back office, `signer-exists` and `signer-erased`.",
    410: "`erased`: the signer's data was erased, or passed its retention limit.",
    413: "`too-large`.",
    415: "`not-pdf` or `not-form`: the wrong Content-Type.",
    422: "`bad-value`: the message names the field. For a PDF, also `unusable-document`,"
    " `document-too-large` and `bad-place`. For a form, `unusable-ink` and `enrolment-failed`."
    " For staff, also `reason-too-short` and `not-told`.",
    429: "`too-many-waits`. For staff, `locked` after too many wrong PINs.",
    503: "`no-pad`, `pdf-worker`, `overloaded`, `worker-stopped`, or the store's fault, such as"
    " `disk-full`. For staff, also `report-failed`.",
}
# A till may show a message to its cashier, so none quotes a regular expression.
_FORMS = {
    "amount": 'write digits with a decimal point and no other signs, such as "42.50" or "1250"',
    "currency": 'write its three capital letters, such as "EUR"',
    "document_sha256": "write 64 hex digits",
}
# Generators of clients drop an answer whose type they do not know, and all of them know this one.
ANY_FILE = "application/octet-stream"
_PLAIN_CODES = {404: "not-found", 405: "wrong-method"}


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI document's entries for a route's refusals."""
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}


def documented_file(media_type: str, *statuses: int) -> dict[str, Any]:
    """A route's arguments, where the answer is not JSON but a refusal still is."""
    responses = {200: {"content": file_content(media_type)}, **documented(*statuses)}
    return {"response_class": Response, "responses": responses}


def file_content(media_type: str) -> dict[str, Any]:
    """The OpenAPI document's `content` for a file."""
    if media_type.startswith("text/"):
        return {media_type: {"schema": {"type": "string"}}}
    binary = {"schema": {"type": "string", "format": "binary"}}
    # Some tools expect JSON of a JWT that has a schema.
    return {ANY_FILE: binary, media_type: {} if media_type == "application/jwt" else binary}


def answer_for(error: Exception) -> Response:
    """The answer to any error. That to an unexpected one quotes nothing of it."""
    match error:
        case SupervisorNeededError():
            return _problem(403, error.code, str(error), None, causes=error.causes)
        case errors.UnusablePictureError():
            return _problem(422, error.code, str(error), None, preview=error.preview)
        case BadPlaceError():
            return _problem(422, error.code, str(error), None, place=error.place)
        case KioskError():
            status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
            return _problem(status, error.code, str(error), _extra_headers(error, status))
        case RequestValidationError():
            faults = map(_in_words, error.errors()[:_FAULTS_NAMED])
            return answer_for(errors.BadValueError("; ".join(faults)))
        case HTTPException(status_code=413):
            return answer_for(TooLargeError())
        case HTTPException():
            code = _PLAIN_CODES.get(error.status_code, "bad-request")
            return _problem(error.status_code, code, error.detail, error.headers)
    return _problem(500, "unexpected", "the terminal failed; its log says where", None)


def _problem(
    status: int, code: str, message: str, headers: Mapping[str, str] | None, **more: object
) -> Response:
    # Escaped to ASCII, since a message may quote something that is not valid text.
    body = json.dumps({"error": code, "message": message, **more})
    return Response(body, status, headers, "application/json")


def _extra_headers(error: KioskError, status: int) -> dict[str, str]:
    if status == 401:
        return {"WWW-Authenticate": "Bearer"}
    if isinstance(error, errors.LockedError):
        return {"Retry-After": str(error.wait_s)} if error.wait_s else {}
    may_pass = isinstance(error, errors.BusyError) or status in (429, 503)
    return {"Retry-After": str(_RETRY_AFTER_S)} if may_pass else {}


def _in_words(fault: Mapping[str, Any]) -> str:
    """One of pydantic's complaints, as a till's programmer would put it."""
    if fault["type"] == "json_invalid":
        return f"the body is not valid JSON: {fault['ctx']['error']} at {fault['loc'][-1]}"
    if fault["loc"] == ("body",) and fault["type"] != "string_unicode":
        return "the body must be a JSON object, sent with Content-Type: application/json"
    place, *path = fault["loc"]
    name = (".".join(map(str, path))[:_MAX_NAME_QUOTED] or "body") + (
        "" if place == "body" else f" ({place})"
    )
    match fault["type"]:
        case "extra_forbidden":
            return f"{name}: no such field"
        case "string_pattern_mismatch":
            return f"{name}: {_FORMS.get(path[-1], 'it is not written in the right form')}"
    return f"{name}: {fault['msg'].removeprefix('Value error, ')}"
