"""What any token may know about the terminal."""

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse

from kiosk.api.context import Api, any_token
from kiosk.api.monitoring import METRICS_MEDIA_TYPE, TerminalStatus
from kiosk.api.problems import documented_file

router = APIRouter(tags=["terminal"], dependencies=[Depends(any_token)])


@router.get("/v1/status")
def get_status(api: Api) -> TerminalStatus:
    """The pad, the store and the queue."""
    return api.status()


@router.get("/v1/public-key", **documented_file("text/plain"))
def get_public_key(api: Api) -> Response:
    """The key that checks receipts, as PEM. After a restore, the older keys follow it."""
    return PlainTextResponse(api.service.public_key_pem())


@router.get("/metrics", **documented_file("text/plain"))
def get_metrics(api: Api) -> Response:
    """Prometheus metrics."""
    page = api.metrics.scrape(api.status(), len(api.long_polls), api.remote.calls)
    return Response(page, media_type=METRICS_MEDIA_TYPE)
