"""A signer's page. Each change takes a supervisor, and answers with the page as it then is."""

from io import BytesIO

from fastapi import APIRouter, Response

from kiosk.api.context import Api
from kiosk.api.messages import signer_page as messages
from kiosk.api.messages.signer_page import SignerDetails
from kiosk.api.messages.staff import NamedSigner
from kiosk.api.problems import documented, documented_file
from kiosk.api.routes.staff import Operator, Reader
from kiosk.evidence.personal_export import export_person
from kiosk.service.signer_admin.past import PastEvents

_EVENTS_PER_PAGE = 50
_ZIP = "application/zip"

router = APIRouter(
    prefix="/v1/staff/signer", tags=["staff"], responses=documented(400, 404, 409, 413, 422)
)


@router.post("/details")
def get_signer_details(api: Api, by: Reader, body: NamedSigner) -> SignerDetails:
    """Their standing, their signatures and the references that each has learned."""
    return SignerDetails.of(api.service, body)


@router.post("/history")
def get_signer_history(api: Api, by: Reader, body: messages.PastQuery) -> PastEvents:
    """Their visits at every terminal, and what was done to their record."""
    return api.service.signer_pages.past(
        body.signer, subject=body.subject, before=body.before, limit=_EVENTS_PER_PAGE
    )


@router.post("/rename")
def rename_signer(api: Api, by: Operator, body: messages.Renaming) -> SignerDetails:
    """Change their name. Their id stays."""
    api.service.signer_pages.rename(
        body.signer, body.name, by, body.reason, subject=body.subject, seen=body.seen
    )
    return SignerDetails.of(api.service, body)


@router.post("/remove-reference")
def remove_reference(api: Api, by: Operator, body: messages.ReferenceRemoval) -> SignerDetails:
    """Stop comparing with a learned reference."""
    api.service.signer_pages.remove_reference(
        body.signer, body.reference, by, body.reason, subject=body.subject, seen=body.seen
    )
    return SignerDetails.of(api.service, body)


@router.post("/remove-signature")
def remove_signature(api: Api, by: Operator, body: messages.SignatureRemoval) -> SignerDetails:
    """Stop accepting one of their signatures."""
    api.service.signers.remove_signature(
        body.signer, body.label, by, subject=body.subject, seen=body.seen
    )
    return SignerDetails.of(api.service, body)


@router.post("/cannot-sign")
def mark_cannot_sign(api: Api, by: Operator, body: messages.ReasonedChange) -> SignerDetails:
    """Send their visits straight to staff, with no signature. It needs a reason."""
    api.service.signer_pages.set_cannot_sign(
        body.signer, by, body.reason, subject=body.subject, seen=body.seen
    )
    return SignerDetails.of(api.service, body)


@router.post("/can-sign")
def mark_can_sign(api: Api, by: Operator, body: messages.ReasonedChange) -> SignerDetails:
    """Ask them to sign again, from their next visit."""
    api.service.signer_pages.set_cannot_sign(
        body.signer, by, body.reason, cannot=False, subject=body.subject, seen=body.seen
    )
    return SignerDetails.of(api.service, body)


@router.post("/export", **documented_file(_ZIP))
def export_signer(api: Api, by: Operator, body: NamedSigner) -> Response:
    """All that is held about them, as `sigkiosk export` gives it. It holds their ink."""
    # In memory, since a file on the card would outlive an erasure.
    bundle = BytesIO()
    export_person(api.service, bundle, by, signer_id=body.signer, subject=body.subject)
    headers = {"Content-Disposition": 'attachment; filename="export.zip"'}
    return Response(bundle.getbuffer(), media_type=_ZIP, headers=headers)
