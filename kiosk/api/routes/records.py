"""The records that staff and auditors read: visits across the fleet, their files, and reports."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from kiosk.api.context import Api, ApiContext
from kiosk.api.messages.records import Day, FoundVisits, VisitSearch
from kiosk.api.problems import documented, documented_file
from kiosk.api.routes.staff import Reader
from kiosk.api.routes.till import Id
from kiosk.evidence.report.process import ReportForm, write_report
from kiosk.pdf.document import memory_file
from kiosk.service.errors import NotFinishedError
from kiosk.service.period import Period
from kiosk.service.reports.report import PeriodReport
from kiosk.service.visit_search import find_visits

_RECEIPT, _HTML, _CSV = "application/jose", "text/html", "text/csv"
_MEDIA_TYPES = {ReportForm.JSON: "application/json", ReportForm.HTML: _HTML, ReportForm.CSV: _CSV}
_CHUNK_BYTES = 256 * 1024

router = APIRouter(prefix="/v1/staff", tags=["staff"])


@router.post("/visits/search", responses=documented(400, 413, 422))
def search_visits(api: Api, by: Reader, body: VisitSearch) -> FoundVisits:
    """A page of this terminal's visits, and of those that have ended elsewhere in its fleet."""
    page = find_visits(api.service, body.for_service(), body.limit, body.after)
    return FoundVisits.of(page, api.service.signers)


@router.get("/visits/{id}/receipt.jws", **documented_file(_RECEIPT, 404, 409, 410, 422))
def get_staff_receipt(api: Api, by: Reader, id: Id) -> Response:
    """The receipt of any visit that has ended."""
    if (visit := api.service.visits.get(id)).receipt is None:
        raise NotFinishedError("the visit has no outcome yet")
    return Response(visit.receipt, headers=_saved_as(f"{visit.id}.jws"), media_type=_RECEIPT)


@router.get("/visits/{id}/dispute.html", **documented_file(_HTML, 404, 410, 422))
def get_dispute_page(api: Api, by: Reader, id: Id) -> Response:
    """One page of evidence about a visit. It shows references, so asking for it is logged."""
    # Deferred: most terminals never make one, and its libraries are large.
    from kiosk.evidence.dispute import dispute_page

    page = dispute_page(api.service, id, by)
    return Response(page, headers=_saved_as(f"dispute-{id}.html"), media_type=_HTML)


async def _period(
    first: Annotated[Day, Query(alias="from", description="The first day, in local time.")],
    last: Annotated[Day, Query(alias="to", description="The last day, which is included.")],
) -> Period:
    return Period(first, last)


Days = Annotated[Period, Depends(_period)]


@router.get("/report", response_model=PeriodReport, responses=documented(422))
async def get_report(api: Api, by: Reader, period: Days) -> Response:
    """The figures of the visits that ended in a period, across the fleet."""
    return await _report(api, period, ReportForm.JSON)


@router.get("/report.html", **documented_file(_HTML, 422))
async def get_report_page(api: Api, by: Reader, period: Days) -> Response:
    """The report as one file to print, with charts."""
    return await _report(api, period, ReportForm.HTML)


@router.get("/report.csv", **documented_file(_CSV, 422))
async def get_report_rows(api: Api, by: Reader, period: Days) -> Response:
    """A row for each visit that the report counts."""
    return await _report(api, period, ReportForm.CSV)


async def _report(api: ApiContext, period: Period, form: ReportForm) -> Response:
    """The file is whole before any of it is sent, so that a failure never looks like a report."""
    with ExitStack() as unless_made:
        file = unless_made.enter_context(memory_file())
        async with api.reports:
            await run_in_threadpool(write_report, api.service, period, form, file)
        unless_made.pop_all()
    headers = _saved_as(f"report-{period.first_day}-to-{period.last_day}.{form}")
    return StreamingResponse(_chunks(file), headers=headers, media_type=_MEDIA_TYPES[form])


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
