"""What the kiosk remembers of whoever stands before it. Going idle forgets it all.

A `ScreenSession` is a visit and six parts, each with its own job and its own lifetime:

    input      what was typed, chosen or written     until the next screen
    reading    what is known of the document         until the visit ends
    enrolling  an enrolment and its samples          until the enrolment ends
    checking   the pad's check                       until it is kept or left
    login      the member of staff who is signed in  until the screen is the customer's alone
    records    what only staff may see               until the screen turns to the customer

All are frozen, so that a job on the worker and the screen can never disagree about one. Those that
hold a PIN, a name or ink have no `repr`, which keeps them out of logs.
"""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Self, TypeVar

from kiosk.capture.capture import Capture
from kiosk.capture.pad_check import PadCheck
from kiosk.capture.pads import SavedPads
from kiosk.flow.states import FlowEvent
from kiosk.flow.view import BlobMark, RgbImage
from kiosk.locale.phrases import Language, Words, translate
from kiosk.pdf.pages import Size
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff
from kiosk.service.signer_admin.sampling import SampleSet
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.standing import Standing
from kiosk.service.visits.decisions import Case
from kiosk.service.visits.explanation import Explanation
from kiosk.service.visits.visit import NotLearned, Outcome, Visit
from models.ink.ink import Ink

_T = TypeVar("_T")


def required(value: _T | None) -> _T:
    """The value, which an earlier step of the table has put into the session."""
    if value is None:
        raise LookupError("the table reached a job or a view before the step that it depends on")
    return value


@dataclass(frozen=True, repr=False)
class UserInput:
    """What the person has given on this screen, and the `problem` with what they gave last.

    `choice` is the value of the button that was pressed, and `language` that of the screen then.
    """

    typed: str = ""
    choice: str = ""
    language: Language = "en"
    capture: Capture | None = None
    problem: Words = ""


@dataclass(frozen=True)
class ReadingProgress:
    """The sizes of the document's pages, and those that this screen has shown.

    `is_again` says that the customer has come back to read from the signing screen.
    """

    page_sizes: tuple[Size, ...] = ()
    pages_shown: frozenset[int] = frozenset()
    is_again: bool = False


@dataclass(frozen=True, repr=False)
class EnrolmentProgress:
    """An enrolment under way: what staff asked for, the samples so far, and how it ended.

    `consent_texts` has the text to agree to in each language that the customer can choose.
    """

    enrolment: Enrolment | None = None
    consent_texts: Mapping[Language, Words] = field(default_factory=dict)
    samples: SampleSet = field(default_factory=SampleSet)
    gave_up: bool = False


@dataclass(frozen=True, repr=False)
class CheckProgress:
    """The pad's check, and where to keep it. `upsets_signers` says that it turns their ink."""

    check: PadCheck
    saved: SavedPads
    upsets_signers: bool = False


@dataclass(frozen=True, repr=False)
class StaffLogin:
    """The name that was typed to sign in, and `staff` once its PIN was right."""

    name: str = ""
    staff: Staff | None = None


@dataclass(frozen=True, repr=False)
class AttemptImages:
    """A signature for staff to judge: its ink, its references, and the image with its blobs."""

    attempt: Ink
    references: tuple[Ink, ...]
    picture: RgbImage
    blobs: tuple[BlobMark, ...]


@dataclass(frozen=True, repr=False)
class WaitingJob:
    """A job that takes a supervisor, with what was typed or chosen for it."""

    job: Callable[..., tuple[FlowEvent, "ScreenSession"]]
    input: UserInput
    causes: tuple[SupervisorCause, ...]


@dataclass(frozen=True, repr=False)
class StaffRecords:
    """What was read from the service for a staff screen.

    `case` is the visit as the review showed it, which a decision names. `warnings` are the codes
    that say where an erasure or a suspension has not arrived yet. `learn` is whether an approval
    is to keep the signature as a reference.
    """

    case: Case | None = None
    images: AttemptImages | None = None
    standing: Standing | None = None
    refers: tuple[Visit, ...] = ()
    refers_in_all: int = 0
    warnings: tuple[str, ...] = ()
    why_not_learn: NotLearned | None = None
    learn: bool = False
    waiting: WaitingJob | None = None
    explained: Explanation | None = None


@dataclass(frozen=True, repr=False)
class ScreenSession:
    """The visit on the screen, if there is one, and all else that the screen remembers.

    `group_outcome` is how the whole stood when one person's visit in it ended.
    """

    visit: Visit | None = None
    input: UserInput = field(default_factory=UserInput)
    enrolling: EnrolmentProgress = field(default_factory=EnrolmentProgress)
    login: StaffLogin = field(default_factory=StaffLogin)
    records: StaffRecords = field(default_factory=StaffRecords)
    reading: ReadingProgress = ReadingProgress()
    group_outcome: Outcome | None = None
    checking: CheckProgress | None = None

    def consent_in(self, language: Language) -> str:
        return translate(self.enrolling.consent_texts[language], language)

    def with_problem(self, problem: Words) -> Self:
        return replace(self, input=replace(self.input, problem=problem))

    def with_typed(self, typed: str) -> Self:
        return replace(self, input=replace(self.input, typed=typed))

    def with_enrolment(self, enrolment: Enrolment) -> Self:
        return replace(self, enrolling=replace(self.enrolling, enrolment=enrolment))

    def with_reading(self, **changes: Any) -> Self:
        return replace(self, reading=replace(self.reading, **changes))

    def with_samples(self, samples: SampleSet) -> Self:
        return replace(self, enrolling=replace(self.enrolling, samples=samples))

    @property
    def open_visit(self) -> Visit | None:
        return self.visit if self.visit and not self.visit.outcome else None

    @property
    def group_goes_on(self) -> bool:
        """Whether the visit is one person's part of a request that has not ended."""
        return bool(self.visit and self.visit.turn and not self.group_outcome)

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
        request = self.open_visit.request
        return f"{request.merchant}{request.text}{request.currency}{self._owners_consent_texts}"

    @property
    def _owners_consent_texts(self) -> str:
        return "".join(one for one in self.enrolling.consent_texts.values() if isinstance(one, str))

    @property
    def texts(self) -> str:
        """Whatever tills and people wrote that a screen may come to show, run together."""
        staff = self.login.staff
        signer = self.records.standing and self.records.standing.signer
        texts: list[str | None] = [staff.name if staff else ""]
        texts += [signer.id, signer.name] if signer else []
        texts += [self._owners_consent_texts]
        if case := self.records.case:
            texts += astuple(case.suspension) if case.suspension else ()
            texts += astuple(case.signature) if case.signature else ()
        for visit in filter(None, (self.visit, *self.records.refers)):
            texts += [visit.merchant, visit.signer, visit.signer_name]
            texts += [visit.request.text, visit.request.currency, visit.request.name]
            texts += [visit.turn.on_behalf_of_name] if visit.turn else []
        return "".join(filter(None, texts))
