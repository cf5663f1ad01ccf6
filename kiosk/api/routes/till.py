"""What a till can do."""

import time
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from kiosk.api.context import Api, TillToken
from kiosk.api.long_polls import MAX_WAIT_S
from kiosk.api.messages.till import NewRequest, SignatureRequest, SignatureRequests, Stage
from kiosk.api.problems import documented, documented_file
from kiosk.service import text
from kiosk.service.visits.for_till import TillVisits
from kiosk.service.visits.visit import Visit
from models.formats.svg import to_svg
from models.image.render import to_png

router = APIRouter(prefix="/v1/requests", tags=["till"], responses=documented(422))


async def _visits_of(api: Api, token: TillToken) -> TillVisits:
    """The calling till's own visits."""
    return TillVisits(api.service.visits, token.name)


Own = Annotated[TillVisits, Depends(_visits_of)]
Id = Annotated[str, Path(description="The request's `id`.")]
_NO_FILE = (404, 409, 410)


@router.post("", status_code=201, responses=documented(400, 409, 410, 413))
def create_request(
    api: Api,
    own: Own,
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
    visit = own.open(body.for_service(key), api.screen_state)
    response.headers["Location"] = f"{router.prefix}/{visit.id}"
    return SignatureRequest.of(visit)


@router.get("")
def find_requests(
    own: Own,
    reference: Annotated[str, Query(min_length=1, max_length=text.MAX_NAME)],
) -> SignatureRequests:
    """Find this till's requests by its own reference."""
    visits = own.with_reference(reference)
    return SignatureRequests(requests=[SignatureRequest.of(visit) for visit in visits])


@router.get("/{id}", responses=documented(404, 410, 429))
async def get_request(
    api: Api,
    own: Own,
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

    def read_again() -> Visit:
        api.token_in(call.headers)  # It may have been revoked during the wait.
        return own.get(id)

    async def caller_left() -> None:
        while (await call.receive())["type"] != "http.disconnect":
            pass

    visit = await run_in_threadpool(own.get, id)
    if wait and not is_done(visit):
        began_s = time.perf_counter()
        await api.long_polls.wait(visit, is_done, wait, caller_left)
        call.state.waited_s = time.perf_counter() - began_s
        visit = await run_in_threadpool(read_again)
    return SignatureRequest.of(visit)


@router.post("/{id}/cancel", responses=documented(404, 410))
def cancel_request(own: Own, id: Id) -> SignatureRequest:
    """Cancel a request. One that has already ended keeps its outcome, so read the answer."""
    return SignatureRequest.of(own.cancel(id))


@router.get("/{id}/signature.png", **documented_file("image/png", *_NO_FILE))
def get_png(own: Own, id: Id) -> Response:
    """The signature that the receipt names: 512 x 256, black on white."""
    return Response(to_png(own.ink(id)), media_type="image/png")


@router.get("/{id}/signature.svg", **documented_file("image/svg+xml", *_NO_FILE))
def get_svg(own: Own, id: Id) -> Response:
    """The same at its true size. It holds the shape alone, with no timing or pressure."""
    return Response(to_svg(own.ink(id)), media_type="image/svg+xml")


@router.get("/{id}/receipt", **documented_file("application/jwt", *_NO_FILE))
def get_receipt(own: Own, id: Id) -> Response:
    """The signed receipt, which every outcome has."""
    return Response(own.receipt(id), media_type="application/jwt")
