"""Why a visit's signature got its verdict, for the staff who must decide on it."""

from typing import Annotated, get_args

from fastapi import APIRouter, Header, Query

from kiosk.api.context import Api
from kiosk.api.messages.explanations import ExplainedTry, TrySummary, VisitExplanation
from kiosk.api.messages.staff import SignerRecord
from kiosk.api.problems import documented
from kiosk.api.routes.staff import Reader
from kiosk.locale.phrases import Language
from kiosk.service.visits.explanation import explain, standing_in, times_of_tries

router = APIRouter(prefix="/v1/staff", tags=["staff"], responses=documented(404, 410, 422))


@router.get("/visits/{id}/explanation")
def explain_visit(
    api: Api,
    by: Reader,
    id: str,
    number: Annotated[
        int | None, Query(alias="try", ge=1, description="By default the deciding one.")
    ] = None,
    accepted: Annotated[
        str, Header(alias="Accept-Language", description="Its first, or else the terminal's.")
    ] = "",
) -> VisitExplanation:
    """One try beside its references, with a gauge and a few sentences on what stands out."""
    service, language = api.service, accepted[:2].lower()
    if language not in get_args(Language):
        language = service.settings.screen.language
    visit, transactions = service.visits.get(id), service.transactions
    explained, standing = explain(transactions, visit, number), standing_in(transactions, visit)
    times = times_of_tries(transactions, visit)
    return VisitExplanation(
        tries=[
            TrySummary(
                number=at + 1,
                verdict=one.verdict,
                score=one.score,
                utc=times[at],
                deciding=one is visit.deciding_try,
            )
            for at, one in enumerate(visit.tries)
        ],
        shown=ExplainedTry.of(explained, language) if explained else None,
        signer=SignerRecord.of(standing, service.signers) if standing else None,
    )
