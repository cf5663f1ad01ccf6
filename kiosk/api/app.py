"""Puts the routes behind the gate."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from kiosk.api import staff_routes, terminal_routes, till_routes
from kiosk.api.context import Context
from kiosk.api.gate import Gate
from kiosk.api.pages import page_routes
from kiosk.api.problems import MAX_BODY_BYTES, documented
from kiosk.errors import KioskError

_DESCRIPTION = """\
A till creates a request, waits for its `outcome` by long poll, and keeps the receipt.
Only `accept` means that the terminal recognised the signature.
docs/till.md lists every outcome and what to do about it."""
_OPENAPI_PATH = "/openapi.json"


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI lists two schemes as alternatives, where staff need both."""
        document = super().openapi()
        for operations in document["paths"].values():
            for operation in operations.values():
                schemes = operation["security"]
                operation["security"] = [{name: [] for scheme in schemes for name in scheme}]
        return document


def make_app(context: Context, pages: Mapping[str, Path]) -> ASGIApp:
    async def refuse(request: Request, error: Exception) -> Response:
        answer = context.answer_for(error)
        if "Allow" in answer.headers and request.url.path == till_routes.router.prefix:
            answer.headers["Allow"] = "GET, POST"  # Starlette names only a path's first route.
        return answer

    page_list = page_routes(pages)
    app = _Api(
        title="sigkiosk",
        description=_DESCRIPTION,
        version=version("sigkiosk"),
        openapi_url=_OPENAPI_PATH,
        generate_unique_id_function=lambda route: route.name,
        responses=documented(401, 403, 503),
        exception_handlers=dict.fromkeys(
            [KioskError, RequestValidationError, HTTPException, Exception], refuse
        ),
        max_body_size=MAX_BODY_BYTES,
        redirect_slashes=False,
        # The interactive docs load scripts from the internet, and telemetry would quote bodies.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "logs": False, "metrics": False, "tracing": False},
    )
    app.state.context = context
    for routes in (till_routes, terminal_routes, staff_routes):
        app.include_router(routes.router)
    app.router.routes.extend(page_list)
    return CORSMiddleware(
        Gate(app, context, {_OPENAPI_PATH, *(route.path for route in page_list)}),
        allow_origins=context.settings.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization", "Idempotency-Key", "Staff-Session"],
        expose_headers=["Location", "Retry-After"],
        allow_private_network=True,
    )
