"""Searching visits, as the staff page asks and is answered."""

from datetime import date
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, Field, StrictBool

from kiosk.api.messages.staff import StaffVisit
from kiosk.api.messages.till import Name, RequestBody
from kiosk.service.period import Period
from kiosk.service.signer_admin.calls import Signers
from kiosk.service.visit_search import VisitPage, VisitQuery
from kiosk.service.visits.visit import Outcome

MAX_PAGE = 100


def _written_as_a_date(value: object) -> date:
    """Pydantic alone would also take a number, as seconds since 1970."""
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise ValueError("write a date as year-month-day, such as 2027-03-01") from None


Day = Annotated[date, BeforeValidator(_written_as_a_date)]


class VisitSearch(RequestBody):
    """A visit must match all that is given. Days are the terminal's, and both are included."""

    signer: Name | None = Field(None, description="A whole id.")
    reference: Name | None = Field(None, description="Any till's.")
    outcome: Outcome | None = None
    referred: StrictBool = Field(False, description="Only those that wait for staff.")
    first_day: Day | None = Field(None, alias="from")
    last_day: Day | None = Field(None, alias="to")
    limit: int = Field(20, strict=True, ge=1, le=MAX_PAGE)
    after: Name | None = Field(None, description="The `next` of the page before.")

    def for_service(self) -> VisitQuery:
        return VisitQuery(
            signer=self.signer,
            reference=self.reference,
            outcome=self.outcome,
            period=Period.between(self.first_day, self.last_day),
            referred=self.referred,
        )


class FoundVisit(BaseModel):
    visit: StaffVisit
    time: str = Field(description="When it ended or, until then, began.")
    terminal: str | None = Field(description="Its terminal's name, if that is another.")
    has_document: bool = Field(description="Whether this terminal has its signed PDF.")


class FoundVisits(BaseModel):
    visits: list[FoundVisit] = Field(description="Those still open, then the rest, newest first.")
    next: str | None = Field(description="Null on the last page.")

    @classmethod
    def of(cls, page: VisitPage, signers: Signers) -> Self:
        found = [
            FoundVisit(
                visit=StaffVisit.of(case, signers),
                time=(case.visit.finished or case.visit.opened).utc,
                terminal=page.terminal_of(case.visit),
                has_document=case.visit.has_signed_document and not case.visit.elsewhere,
            )
            for case in page.cases
        ]
        return cls(visits=found, next=page.next)
