"""PDFs in and out, for tills and for staff. Neither way is a whole file in the kiosk's memory."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from kiosk.api.context import Api, ApiContext, StaffToken, TillToken
from kiosk.api.messages.documents import UploadedDocument
from kiosk.api.problems import ANY_FILE, NotPdfError, documented, documented_file, file_content
from kiosk.api.routes.staff import Operator, Reader
from kiosk.api.routes.till import Id, Own
from kiosk.pdf.document import memory_file
from kiosk.pdf.errors import UnusablePdfError
from kiosk.pdf.pages import MAX_BYTES

UPLOAD_PATHS = _TILL_UPLOAD, _STAFF_UPLOAD = "/v1/documents", "/v1/staff/documents"

_PDF = "application/pdf"
_BODY = {"required": True, "content": file_content(_PDF)}
_UPLOAD: dict[str, Any] = {
    "status_code": 201,
    "responses": documented(413, 415, 422),
    "openapi_extra": {"requestBody": _BODY},
    "max_body_size": MAX_BYTES,
}
_DOWNLOAD = documented_file(_PDF, 404, 409, 410, 422)

router = APIRouter()


@router.post(_TILL_UPLOAD, tags=["till"], **_UPLOAD)
async def send_document(api: Api, token: TillToken, call: Request) -> UploadedDocument:
    """Send a PDF for this till's requests. It is deleted after a day, unless one has used it."""
    return await _receive(api, call, token.name)


@router.get("/v1/requests/{id}/document.pdf", tags=["till"], **_DOWNLOAD)
def get_document(api: Api, own: Own, id: Id) -> StreamingResponse:
    """The signed PDF, once the request has ended well. It is the same file every time."""
    return _signed(api, own.get(id).id)


@router.post(_STAFF_UPLOAD, tags=["staff"], **_UPLOAD)
async def send_staff_document(
    api: Api, token: StaffToken, by: Operator, call: Request
) -> UploadedDocument:
    """Send a PDF, as a till would."""
    return await _receive(api, call, token.name)


@router.get("/v1/staff/visits/{id}/document.pdf", tags=["staff"], **_DOWNLOAD)
def get_staff_document(api: Api, by: Reader, id: Id) -> StreamingResponse:
    """The signed PDF of any till's request."""
    return _signed(api, api.service.visits.get(id).id)


async def _receive(api: ApiContext, call: Request, till: str) -> UploadedDocument:
    if call.headers.get("content-type", "").partition(";")[0].strip().lower() not in (
        _PDF,
        ANY_FILE,
    ):
        raise NotPdfError(f"send the PDF itself as the body, with Content-Type: {_PDF}")
    async with api.uploads:
        with memory_file() as file:
            try:
                async for chunk in call.stream():
                    file.write(chunk)
            except ClientDisconnect:
                raise UnusablePdfError("the upload was cut short") from None
            added = await run_in_threadpool(api.service.documents.add_file, file, till)
    return UploadedDocument.of(added)


def _signed(api: ApiContext, visit_id: str) -> StreamingResponse:
    signed = api.service.documents.signed(visit_id)
    headers = {
        "Content-Length": str(signed.size),
        "Content-Disposition": f'attachment; filename="{visit_id}.pdf"',
    }
    return StreamingResponse(signed.chunks(), headers=headers, media_type=_PDF)
