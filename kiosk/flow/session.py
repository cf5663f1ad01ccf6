"""All that the kiosk remembers of whoever stands before it. Going idle forgets it."""

from dataclasses import astuple, dataclass, field

from kiosk.capture.capture import Capture
from kiosk.flow.views.view import BlobMark, RgbImage
from kiosk.locale.phrases import Words
from kiosk.service.access.staff import Staff
from kiosk.service.signers.calls import Standing
from kiosk.service.signers.signer import Enrolment
from kiosk.service.visits.review import Case
from kiosk.service.visits.visit import Visit
from models.ink.ink import Ink


@dataclass(frozen=True)
class AttemptImages:
    attempt: Ink
    references: tuple[Ink, ...]
    picture: RgbImage
    blobs: tuple[BlobMark, ...]


@dataclass(frozen=True)
class StaffSession:
    """What only staff may see. It is dropped whenever the screen turns back to the customer.

    `case` is the visit as the review showed it, which a decision names. `warnings` are the codes
    that say where an erasure or a suspension has not arrived yet.
    """

    case: Case | None = None
    images: AttemptImages | None = None
    standing: Standing | None = None
    refers: tuple[Visit, ...] = ()
    refers_in_all: int = 0
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class ScreenSession:
    """Frozen, so that a job on the worker and the screen can never disagree about it."""

    visit: Visit | None = None
    has_read: bool = False
    typed: str = ""
    choice: str = ""
    problem: Words = ""
    capture: Capture | None = None
    operator: str = ""
    staff: Staff | None = None
    desk: StaffSession = field(default_factory=StaffSession)
    enrolment: Enrolment | None = None
    samples: tuple[Ink, ...] = ()
    repeats: int = 0
    # A set of samples seemed to be by different people.
    was_mixed: bool = False
    gave_up: bool = False
    too_simple: bool = False

    @property
    def open_visit(self) -> Visit | None:
        return self.visit if self.visit and not self.visit.outcome else None

    @property
    def id_from_till(self) -> str | None:
        """The id that a till asked to have enrolled, which staff cannot change."""
        visit = self.visit
        return (
            visit.request.signer if visit and visit.request.till and not visit.invitation else None
        )

    @property
    def texts_to_sign(self) -> str:
        """What the customer is still to sign for or agree to, run together."""
        if not self.open_visit or self.open_visit.tries:
            return ""
        request, consent = self.open_visit.request, self.enrolment and self.enrolment.consent
        return f"{request.merchant}{request.text}{request.currency}{consent or ''}"

    @property
    def texts(self) -> str:
        """Whatever tills and people wrote that a screen may come to show, run together."""
        signer = self.desk.standing and self.desk.standing.signer
        texts: list[str | None] = [self.staff.name if self.staff else ""]
        texts += [signer.id, signer.name] if signer else []
        texts += [self.enrolment.consent] if self.enrolment else []
        if case := self.desk.case:
            texts += astuple(case.suspension) if case.suspension else ()
            texts += astuple(case.signature) if case.signature else ()
        for visit in filter(None, (self.visit, *self.desk.refers)):
            texts += [visit.merchant, visit.signer, visit.signer_name]
            texts += [visit.request.text, visit.request.currency]
        return "".join(filter(None, texts))
