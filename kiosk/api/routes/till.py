"""What a till can do."""

import time
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Header, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from kiosk.api.context import Api, ApiContext, TillToken
from kiosk.api.long_polls import MAX_WAIT_S
from kiosk.api.messages.till import NewRequest, SignatureRequest, SignatureRequests, Stage
from kiosk.api.problems import NoSignatureError, NotFinishedError, documented, documented_file
from kiosk.service import text
from kiosk.service.access.tokens import Token
from kiosk.service.errors import UnknownVisitError
from kiosk.service.visits.visit import Visit

if TYPE_CHECKING:
    from models.ink.ink import Ink

router = APIRouter(prefix="/v1/requests", tags=["till"], responses=documented(422))

Id = Annotated[str, Path(description="The request's `id`.")]
_NO_FILE = (404, 409, 410)


@router.post("", status_code=201, responses=documented(400, 409, 410, 413))
def create_request(
    api: Api,
    till: TillToken,
    body: NewRequest,
    key: Annotated[
        str,
        Header(
            alias="Idempotency-Key",
            min_length=1,
            max_length=text.MAX_NAME,
            description="New for each request, and the same for each retry of it.",
        ),
    ],
    response: Response,
) -> SignatureRequest:
    """Ask for a signature. A retry gets the same request, as it now stands."""
    visit = api.service.visits.open(body.for_service(till.name, key), screen_state=api.screen_state)
    response.headers["Location"] = f"{router.prefix}/{visit.id}"
    return SignatureRequest.of(visit)


@router.get("")
def find_requests(
    api: Api,
    till: TillToken,
    reference: Annotated[str, Query(min_length=1, max_length=text.MAX_NAME)],
) -> SignatureRequests:
    """Find this till's requests by its own reference."""
    visits = api.service.visits.with_reference(till.name, text.identifier("reference", reference))
    return SignatureRequests(requests=[SignatureRequest.of(visit) for visit in visits])


@router.get("/{id}", responses=documented(404, 410, 429))
async def get_request(
    api: Api,
    till: TillToken,
    call: Request,
    id: Id,
    wait: Annotated[
        float, Query(ge=0, le=MAX_WAIT_S, description="Seconds to wait for the outcome.")
    ] = 0,
    seen: Annotated[
        Stage | None, Query(description="Also stop waiting once the status is not this one.")
    ] = None,
) -> SignatureRequest:
    """Read a request, or wait for it by long poll. After `wait`, it comes back unfinished."""

    def is_done(visit: Visit) -> bool:
        return visit.outcome is not None or seen not in (None, Stage.of(visit))

    async def caller_left() -> None:
        while (await call.receive())["type"] != "http.disconnect":
            pass

    visit = await run_in_threadpool(_own, api, till, id)
    if wait and not is_done(visit):
        began_s = time.perf_counter()
        await api.long_polls.wait(visit, is_done, wait, caller_left)
        call.state.waited_s = time.perf_counter() - began_s
        # The token may have been revoked meanwhile.
        visit = await run_in_threadpool(lambda: _own(api, api.token_in(call.headers), id))
    return SignatureRequest.of(visit)


@router.post("/{id}/cancel", responses=documented(404, 410))
def cancel_request(api: Api, till: TillToken, id: Id) -> SignatureRequest:
    """Cancel a request. One that has already ended keeps its outcome, so read the answer."""
    return SignatureRequest.of(api.service.visits.cancel(_own(api, till, id).id))


@router.get("/{id}/signature.png", **documented_file("image/png", *_NO_FILE))
def get_png(api: Api, till: TillToken, id: Id) -> Response:
    """The signature that the receipt names: 512 x 256, black on white."""
    from models.image.render import to_png

    return Response(to_png(_ink(api, till, id)), media_type="image/png")


@router.get("/{id}/signature.svg", **documented_file("image/svg+xml", *_NO_FILE))
def get_svg(api: Api, till: TillToken, id: Id) -> Response:
    """The same at its true size. It holds the shape alone, with no timing or pressure."""
    from models.formats.svg import to_svg

    return Response(to_svg(_ink(api, till, id)), media_type="image/svg+xml")


@router.get("/{id}/receipt", **documented_file("application/jwt", *_NO_FILE))
def get_receipt(api: Api, till: TillToken, id: Id) -> Response:
    """The signed receipt, which every outcome has."""
    return Response(_finished(api, till, id).receipt, media_type="application/jwt")


def _own(api: ApiContext, till: Token, visit_id: str) -> Visit:
    """Another till's request looks like one that does not exist."""
    visit = api.service.visits.get(visit_id)
    if visit.request.till != till.name:
        raise UnknownVisitError(f"there is no visit {visit_id!r}")
    return visit


def _finished(api: ApiContext, till: Token, visit_id: str) -> Visit:
    if (visit := _own(api, till, visit_id)).outcome is None:
        raise NotFinishedError("the request has no outcome yet")
    return visit


def _ink(api: ApiContext, till: Token, visit_id: str) -> "Ink":
    if (ink := api.service.visits.ink(_finished(api, till, visit_id).id)) is None:
        raise NoSignatureError("nobody signed, or it was an enrolment, whose samples stay private")
    return ink
