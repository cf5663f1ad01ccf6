"""What any token may know about the terminal."""

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse

from kiosk.api import metrics
from kiosk.api.context import Here, any_token
from kiosk.api.problems import documented_file
from kiosk.api.status import TerminalStatus, status_of

router = APIRouter(tags=["terminal"], dependencies=[Depends(any_token)])


@router.get("/v1/status")
def get_status(here: Here) -> TerminalStatus:
    """The pad, the store and the queue."""
    return status_of(here)


@router.get("/v1/public-key", **documented_file("text/plain"))
def get_public_key(here: Here) -> Response:
    """The key that checks receipts, as PEM. After a restore, the older keys follow it."""
    return PlainTextResponse(here.service.public_key_pem())


@router.get("/metrics", **documented_file("text/plain"))
def get_metrics(here: Here) -> Response:
    """Prometheus metrics."""
    page = here.metrics.scrape(status_of(here), len(here.watch))
    return Response(page, media_type=metrics.MEDIA_TYPE)
