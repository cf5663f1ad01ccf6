"""The calls that a till may make. It reaches its own requests, and no others."""

from typing import TYPE_CHECKING

from kiosk.service import text
from kiosk.service.errors import NoSignatureError, NotFinishedError, UnknownVisitError
from kiosk.service.visits.calls import Visits
from kiosk.service.visits.groups import Progress
from kiosk.service.visits.visit import Visit

if TYPE_CHECKING:
    from models.ink.ink import Ink


class TillVisits:
    """The visits that one till asked for. A till is known by the name of its token."""

    def __init__(self, visits: Visits, till: str) -> None:
        self._visits = visits
        self._till = till

    def progress(self, visit_id: str) -> Progress:
        """The visit with its signers'. Another till's looks like one that does not exist."""
        progress = self._visits.progress(visit_id)
        if progress.visit.request.till != self._till or progress.visit.elsewhere:
            raise UnknownVisitError(f"there is no visit {visit_id!r}")
        return progress

    def get(self, visit_id: str) -> Visit:
        return self.progress(visit_id).visit

    def with_reference(self, reference: str) -> list[Visit]:
        """The visits that have this reference, newest first."""
        return self._visits.with_reference(self._till, text.identifier("reference", reference))

    def cancel(self, visit_id: str) -> Visit:
        return self._visits.cancel(self.get(visit_id).id)

    def receipt(self, visit_id: str) -> str | None:
        return self._finished(visit_id).receipt

    def ink(self, visit_id: str) -> "Ink":
        """The signature that the receipt names."""
        if (visit := self._finished(visit_id)).group:
            raise NoSignatureError("each signer has their own: ask by the `id` under `signers`")
        if (ink := self._visits.ink(visit.id)) is None:
            raise NoSignatureError(
                "nobody signed, they have withdrawn their biometrics, or it was an enrolment,"
                " whose samples stay private"
            )
        return ink

    def _finished(self, visit_id: str) -> Visit:
        if (visit := self.get(visit_id)).outcome is None:
            raise NotFinishedError("the request has no outcome yet")
        return visit
