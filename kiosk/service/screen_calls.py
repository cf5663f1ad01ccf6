"""The calls that only the terminal's own screen makes, for whoever stands in front of it."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from kiosk.locale.phrases import Language, written_amount
from kiosk.pdf.pages import Box, Picture, Size
from kiosk.service.access.staff import Staff
from kiosk.service.documents.calls import Documents
from kiosk.service.errors import NoDocumentError, UnknownVisitError
from kiosk.service.signer_admin.calls import Signers
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.transactions import Transactions
from kiosk.service.visits import storage
from kiosk.service.visits.calls import Visits
from kiosk.service.visits.visit import Outcome, Request, Visit, VisitKind


class ScreenCalls:
    """Opens the visits that begin at the screen, and records what the screen has shown."""

    def __init__(
        self, transactions: Transactions, visits: Visits, signers: Signers, documents: Documents
    ) -> None:
        self._transactions = transactions
        self._visits = visits
        self._signers = signers
        self._documents = documents

    def open_walk_up(self, signer_id: str) -> Visit:
        """Starts a visit for someone who gave their id. An unknown id raises, and leaves none."""
        self._signers.get(signer_id)
        return self._visits.open(Request(signer=signer_id), claim=True)

    def open_enrolment(self, enrolment: Enrolment, on_screen: Visit | None, by: Staff) -> Visit:
        """The visit in which to take the samples: the one on the screen, if it allows that id.

        Raises now if the enrolment would be refused, before anyone signs five times.
        """
        self._signers.check_enrolment(enrolment, by)
        if on_screen and on_screen.request.signer in (None, enrolment.signer):
            return on_screen
        visit = self._visits.open(Request(VisitKind.ENROL, enrolment.signer), claim=True)
        if on_screen:  # It was refused, and staff have chosen another id.
            self.leave(on_screen.id, Outcome.ENROLMENT_FAILED)
        return visit

    def note_shown(self, visit_id: str, language: Language) -> Visit:
        """Records that the customer has had the request's merchant, amount and whole text in view.

        A visit that has ended stays as it is, since its receipt is already signed.
        """
        with self._transactions.writing() as tx:
            visit = storage.load(tx, visit_id)
            if visit.outcome or visit.languages_shown[-1:] == (language,):
                return visit
            amount = written_amount(visit.request.amount, visit.request.currency, language) or None
            languages = (*(one for one in visit.languages_shown if one != language), language)
            visit = replace(visit, shown=True, amount_shown=amount, languages_shown=languages)
            return storage.save(tx, visit)

    def page_sizes(self, visit: Visit) -> tuple[Size, ...]:
        return self._documents.get(_document_of(visit)).contents.pages

    def render_page(
        self, visit: Visit, page: int, pixels_per_mm: float, part: Box | None = None
    ) -> Picture:
        """A page of the visit's document, or a part of one. It waits for another process."""
        return self._documents.render(_document_of(visit), page, pixels_per_mm, part)

    def note_pages_shown(self, visit_id: str, pages: Iterable[int]) -> Visit:
        """Records that those pages of the visit's document have been drawn for its signer."""
        with self._transactions.writing() as tx:
            visit = storage.load(tx, visit_id)
            if visit.outcome or not (document := visit.document):
                return visit
            drawn = {page for page in pages if 1 <= page <= document.page_count}
            shown = tuple(sorted(drawn.union(document.pages_shown)))
            return storage.save(tx, replace(visit, document=replace(document, pages_shown=shown)))

    def leave(self, visit_id: str, outcome: Outcome) -> None:
        """As `Visits.leave`, but a visit whose signer was erased meanwhile is no error."""
        with suppress(UnknownVisitError):
            self._visits.leave(visit_id, outcome)


def _document_of(visit: Visit) -> str:
    if visit.document is None:
        raise NoDocumentError("the request has no document")
    return visit.document.id
