"""Every screen, from made-up sessions. It needs no store and no model: the scores are made up."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import pygame
from msgspec import structs

from drivers.pen import Cause, PadInfo, PenSample
from kiosk.capture.pad_check import Mistake, PadCheck
from kiosk.capture.pads import SavedPads
from kiosk.capture.playback import pen_movement
from kiosk.demo import agreement, sample_signers
from kiosk.flow.flow import compose
from kiosk.flow.jobs.staff_jobs import approve_as_chosen, images_of
from kiosk.flow.preferences import Preferences
from kiosk.flow.reading.layout import DocumentLayout, Viewpoint
from kiosk.flow.session import (
    CheckProgress,
    EnrolmentProgress,
    ScreenSession,
    StaffLogin,
    StaffRecords,
    WaitingJob,
    required,
)
from kiosk.flow.states import State
from kiosk.flow.transitions import HAS_OPTIONS
from kiosk.flow.view import DocumentBody, Move, RgbImage, SigningBody, View
from kiosk.flow.views import wording
from kiosk.flow.views.customer import ViewContext
from kiosk.flow.views.options import options_view
from kiosk.locale.phrases import LANGUAGE_NAMES, Language
from kiosk.pdf.document import Document, memory_file
from kiosk.pdf.pages import Picture, Place
from kiosk.screens.drawing.canvas import scaled_on_white
from kiosk.screens.drawing.overlays import LiveInk
from kiosk.screens.drawing.page import Page, PageState
from kiosk.screens.drawing.painter import Painter
from kiosk.screens.input import PadMap
from kiosk.service.access.roles import SupervisorCause
from kiosk.service.access.staff import Staff
from kiosk.service.errors import SignerExistsError, VisitStateError
from kiosk.service.signer_admin.sampling import SampleSet
from kiosk.service.signers.cautions import Caution
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.signatures import SignatureOrigin
from kiosk.service.signers.signer import Signature, Signer
from kiosk.service.signers.standing import Standing, Suspension
from kiosk.service.visits.decisions import Case
from kiosk.service.visits.explanation import Explanation
from kiosk.service.visits.groups import Progress
from kiosk.service.visits.visit import (
    Check,
    Outcome,
    Request,
    Status,
    Try,
    Turn,
    Visit,
    VisitDocument,
    VisitKind,
)
from kiosk.settings import ScreenSettings
from kiosk.store.clock import Moment
from models.ink.ink import Flaw, Ink, UnusableInkError
from models.verification.decision import Preset, Reason, Verdict
from models.verification.differences import differences

_PAD = PadInfo("wacom4", "gallery", 130, 52, has_pressure=True, rate_hz=100)
_EXPERTS = "hmm-nat hmm-len seven-features gradient-grid route whole-signature motion encoder"
_SCORES = {name: (place * 7 % 11 - 5) / 4 for place, name in enumerate(_EXPERTS.split())}
_TERMS = "Withdrawal from savings account 0042 7781.\n\n" + (
    "I confirm that I have received the amount shown, in cash, and that I have counted it. " * 9
)
_PLACES = (Place(agreement.PAGE_COUNT, agreement.BOXES_MM["1001"]),)
_PAGE_PX_PER_MM = 6
# Its size and its picture depend on the screen, so `draw` fills them in.
_NO_PAGE = DocumentBody(1, agreement.PAGE_COUNT, (1, 1), None, (0, 0), (), tuple(Move))
_ID_NAMES = {
    "en": "member number",
    "es": "número de socio",
    "fr": "numéro de sociétaire",
    "de": "Mitgliedsnummer",
    "it": "numero di socio",
    "pt": "número de sócio",
}
_SOME_DAY = "2026-03-02T12:00:00Z"
_SCRIPTS = "ليلى حداد · שרה כהן · 王小明 · अनिल शर्मा · Ольга"


@dataclass(frozen=True)
class SampleScreen:
    """One picture of the gallery: a view, and any ink to draw on it.

    `moves` lead from the start of the demo's agreement to the part that a document's view shows.
    """

    view: View
    ink: Ink | None = None
    position: PageState = field(default_factory=PageState)
    moves: tuple[Move, ...] = ()


def sample_screens(
    language: Language, large_text: bool = False, high_contrast: bool = False
) -> dict[str, SampleScreen]:
    """Every state and its main variants, by the name of its picture.

    Only a customer's screens have large text or high contrast, so with either they come alone.
    """
    preferences, shown = Preferences(language, large_text, high_contrast), _usual_screens(language)
    if large_text or high_contrast:
        shown = {
            name: replace(one, view=replace(one.view, preferences=preferences))
            for name, one in shown.items()
            if one.view.state in HAS_OPTIONS
        }
    options = options_view(State.SIGN, preferences, tuple(LANGUAGE_NAMES))
    return shown | {"options": SampleScreen(options)}


@cache
def _usual_screens(language: Language) -> dict[str, SampleScreen]:
    session = _session()
    ink = sample_signers.SIGNERS["1001"][1].genuine(5)
    shown = {}
    for state in State:
        name = state.name.lower().replace("_", "-")
        view = compose(
            state,
            _adapted(session, state),
            ViewContext(has_ink=True, preferences=Preferences(language), document=_NO_PAGE),
        )
        shown[name] = SampleScreen(view, ink if isinstance(view.body, SigningBody) else None)
    return shown | dict(_variants(session, language))


def draw(
    sample_screen: SampleScreen, size_px: tuple[int, int], name: str, settings: ScreenSettings
) -> Page:
    surface = pygame.Surface(size_px)
    painter = Painter(surface, name, settings)
    view = sample_screen.view
    if isinstance(view.body, DocumentBody):
        body = _page_after(sample_screen.moves, painter.page_area_px)
        view = replace(view, body=replace(body, title=view.body.title))
    page = painter.draw(view, sample_screen.position)
    if sample_screen.ink:
        wet, pad_map = LiveInk(size_px, painter.unit_px), PadMap(_PAD, page)
        paper = replace(_PAD, height_mm=_PAD.height_mm * _PAD.writing_share * 0.9)
        for sample in pen_movement(sample_screen.ink, centred_on=paper):
            if sample.touching:
                wet.extend(pad_map.ink_px(sample), sample.pressure)
            else:
                wet.lift()
        surface.blit(wet.layer)
    return page


def _page_after(moves: tuple[Move, ...], area_px: tuple[int, int]) -> DocumentBody:
    layout = DocumentLayout((agreement.PAGE_MM,) * agreement.PAGE_COUNT, _PLACES, area_px)
    at = Viewpoint()
    for move in moves:
        at = layout.after(at, move)
    whole = _agreement_pages()[at.page - 1]
    source = pygame.image.frombuffer(whole.rgb, (whole.width, whole.height), "RGB")
    part = pygame.Rect([mm * _PAGE_PX_PER_MM for mm in layout.part_mm(at)]).clip(source.get_rect())
    image = scaled_on_white(source.subsurface(part), layout.part_px(at))
    return layout.body(at, RgbImage(image.size, pygame.image.tobytes(image, "RGB")), at)


@cache
def _agreement_pages() -> list[Picture]:
    """Drawn once for all sizes, since each opening starts a process."""
    with memory_file() as file:
        file.write(agreement.agreement_pdf())
        with Document(file) as document:
            pages = range(1, agreement.PAGE_COUNT + 1)
            return [document.render(page, _PAGE_PX_PER_MM) for page in pages]


@cache
def _session() -> ScreenSession:
    name, writer = sample_signers.SIGNERS["1001"]
    references = tuple(writer.genuine(attempt) for attempt in range(sample_signers.SAMPLES))
    attempt = Try(
        "try", Verdict.REFER, 0.4, Reason.CLOSE_CALL, _SCORES, "", "", "main", (), -2.5, 2.0
    )
    request = Request(signer="1001", amount="48.20", currency="EUR", text="Three books, on account")
    visit = Visit("visit", request, Moment(0, "UTC", False, 0, ""), Status.ACTIVE, "")
    visit = structs.replace(
        visit, signer="1001", signer_name=name, tries=(attempt,), tries_left=2, ink_entry="try"
    )
    signer = Signer("", "1001", name, signatures=(Signature("main", ""),))
    forgery = writer.forgery(0)
    images, found = images_of(forgery, references), differences(forgery, references)
    explained = Explanation(1, attempt, forgery, list(references), [], found)
    case = Case(
        visit,
        suspension=None,
        may_overturn=False,
        overturned_as=None,
        signature=SignatureOrigin("main", _SOME_DAY, "Sam"),
        near_misses=[],
        progress=Progress(visit),
    )
    return ScreenSession(
        visit=visit,
        login=StaffLogin(staff=Staff("Robin")),
        records=StaffRecords(case, images, Standing(signer, 0), (visit,) * 3, explained=explained),
        enrolling=EnrolmentProgress(
            Enrolment("1001", name),
            dict.fromkeys(LANGUAGE_NAMES, wording.CONSENT),
            SampleSet(references[:2]),
        ),
    )


def _adapted(session: ScreenSession, state: State) -> ScreenSession:
    match state:
        case State.IDLE | State.NO_PAD | State.ENROL_ID:
            return replace(session, visit=None)
        case State.ENROL_REQUEST | State.HAND_OVER:
            return session.with_samples(SampleSet())
        case State.WHOSE_TURN | State.READ_DOCUMENT:
            return _in_group(session)
        case State.CONFIRM_SUSPENDED:
            return _suspended(session)
        case State.REFUSED:
            return session.with_problem(wording.NO_FONT)
        case State.STAFF_REFUSED:
            return session.with_problem(wording.why_refused(VisitStateError()))
        case State.NEEDS_SUPERVISOR:
            causes = SupervisorCause.AMOUNT, SupervisorCause.REJECTED, SupervisorCause.LEARN
            waiting = WaitingJob(approve_as_chosen, session.input, causes)
            return replace(session, records=replace(session.records, waiting=waiting))
        case State.PAD_FINDINGS:
            return _checking()
        case State.RESULT:
            return _with(session, outcome=Outcome.ACCEPT)
        case State.HELD:
            return _with(session, hold=Outcome.REJECT)
        case State.READ_REQUEST:
            return _with(session, request=Request(amount="1250.00", currency="EUR", text=_TERMS))
        case State.ASK_ID | State.ASK_PIN | State.FIND:
            return session.with_typed("1001")
        case State.ASK_OPERATOR | State.ENROL_NAME:
            return session.with_typed("Robin")
    return session


def _variants(session: ScreenSession, language: Language) -> Iterator[tuple[str, SampleScreen]]:
    def of(
        state: State, session: ScreenSession, context: ViewContext | None = None
    ) -> SampleScreen:
        return SampleScreen(
            compose(
                state, session, replace(context or ViewContext(), preferences=Preferences(language))
            )
        )

    nobody, unsigned = (
        ScreenSession(),
        replace(session, records=replace(session.records, images=None)),
    )
    for outcome in set(Outcome) - {Outcome.ACCEPT}:
        yield f"result-{outcome}", of(State.RESULT, _with(session, outcome=outcome))
    for caution in (Caution.WEAK, Caution.SIMPLE_MARK):
        enrolled = _with(session, outcome=Outcome.ENROLLED, cautions=(caution,))
        yield f"result-enrolled-{caution}", of(State.RESULT, enrolled)
    yield "sample-fuller", of(State.SAMPLE, session.with_samples(SampleSet(was_weak=True)))
    learning = replace(session, records=replace(session.records, learn=True))
    yield "ask-proof-learning", of(State.ASK_PROOF, learning)
    yield from _group_variants(session, language)
    locked = _with(unsigned, hold=Outcome.LOCKED, wait_s=120)
    unable = _with(session, cannot_sign=True, tries=(), tries_left=0, ink_entry=None)
    yield "cannot-sign", of(State.REFERRED, unable)
    unable = replace(unable, records=replace(unable.records, images=None))
    yield "review-cannot-sign", of(State.REVIEW, unable)
    yield "held-locked", of(State.HELD, locked)
    yield "review-locked", of(State.REVIEW, locked)
    on_card = structs.replace(required(session.records.case), may_enrol_now=True)
    records = replace(session.records, case=on_card)
    yield "review-may-enrol", of(State.REVIEW, replace(session, records=records))
    (referred,) = required(session.visit).tries
    rejected = structs.replace(referred, entry="earlier", verdict=Verdict.REJECT)
    yield "review-second-try", of(State.REVIEW, _with(session, tries=(rejected, referred)))
    yield "review-suspended", of(State.REVIEW, _suspended(session))
    large = Request(amount="25000.00", currency="EUR", text="Cash withdrawal")
    strict = Check(Preset.FAR_HALF, tries=1, confirm=True)
    yield "review-to-confirm", of(State.REVIEW, _with(session, request=large, check=strict))
    enrolling = _with(unsigned, request=Request(VisitKind.ENROL))
    yield "review-not-enrolled", of(State.REVIEW, enrolling)
    for state in (State.ENROL_FAILED, State.REVIEW):
        name = state.name.lower().replace("_", "-")
        yield f"{name}-mixed", of(state, enrolling.with_samples(SampleSet(was_mixed=True)))
    approved = _with(enrolling, outcome=Outcome.STAFF_APPROVED)
    yield "result-approved-not-enrolled", of(State.RESULT, approved)
    unsent = replace(
        session, records=replace(session.records, warnings=tuple(wording.WITHDRAWAL_WARNINGS))
    )
    for state in (State.MENU, State.SIGNER, State.ERASED):
        yield f"{state.name.lower()}-warnings", of(state, unsent)
    yield "idle-for-tills", of(State.IDLE, nobody, ViewContext(walk_up=False, refers=2))
    yield "no-pad-permission", of(State.NO_PAD, nobody, ViewContext(no_pad=Cause.NO_PERMISSION))
    yield "no-pad-noise", of(State.NO_PAD, nobody, ViewContext(no_pad=Cause.NOISE))
    yield "idle-new-pad", of(State.IDLE, nobody, ViewContext(invites_check=True))
    yield "result-unwiped-pad", of(State.RESULT, approved, ViewContext(pad_may_keep_ink=True))
    yield "pad-findings-turned", of(State.PAD_FINDINGS, _checking(upsets_signers=True))
    yield "pad-corners-slid", of(State.PAD_CORNERS, _checking(2, Mistake.SLID))
    yield "pad-corners-again", of(State.PAD_CORNERS, _checking(0, Mistake.WRONG_WAY))
    yield "pad-line-again", of(State.PAD_LINE, _checking(4, Mistake.NO_LINE))
    yield "ask-id-unknown", of(State.ASK_ID, nobody.with_problem(wording.UNKNOWN_ID))
    named = ViewContext(id_name=_ID_NAMES.get(language, _ID_NAMES["en"]))
    yield "idle-named-id", of(State.IDLE, nobody, named)
    yield "ask-id-named", of(State.ASK_ID, nobody.with_problem(wording.UNKNOWN_ID), named)
    yield "held-named-id", of(State.HELD, _with(session, hold=Outcome.SUSPENDED), named)
    yield "ask-id-optional", of(State.ASK_ID, _with(session, request=Request(allow_capture=True)))
    yield "ask-id-letters", replace(of(State.ASK_ID, nobody), position=PageState(keys="ÁÑ"))
    too_small = wording.why_unusable(UnusableInkError("", Flaw.TOO_SMALL))
    yield "sample-again", of(State.SAMPLE, session.with_problem(too_small))
    taken = wording.why_refused(SignerExistsError())
    yield "enrol-refused", of(State.ENROL_REQUEST, session.with_problem(taken))
    yield "hand-over-again", of(State.HAND_OVER, session)
    yield "sign-closing", SampleScreen(replace(of(State.SIGN, session).view, closing_in_s=8))
    yield "failsafe", SampleScreen(replace(of(State.FAILSAFE, nobody).view, closing_in_s=4))
    yield "sign-waiting", SampleScreen(replace(of(State.SIGN, session).view, waiting=True))
    arabic = Request(amount="1250.00", currency="د.إ", text="دفع فاتورة رقم 42 (Visa)")
    yield (
        "sign-right-to-left",
        of(State.SIGN, _with(session, request=arabic, merchant="مكتبة الميناء")),
    )
    yield "review-scripts", of(State.REVIEW, _with(session, signer_name=_SCRIPTS))


def _group_variants(
    session: ScreenSession, language: Language
) -> Iterator[tuple[str, SampleScreen]]:
    def of(state: State, session: ScreenSession, **context: Any) -> SampleScreen:
        return SampleScreen(
            compose(state, session, ViewContext(preferences=Preferences(language), **context))
        )

    holder = _in_group(session)
    attorney = _with(holder, turn=Turn("group", 2, 2, "1003", True, "Carla Ruiz"))
    yield "whose-turn-attorney", of(State.WHOSE_TURN, attorney, awaits_quiet=True)
    yield "sign-document", of(State.SIGN, holder)
    yield "sign-attorney", of(State.SIGN, attorney)
    yield "result-part-done", of(State.RESULT, _with(holder, outcome=Outcome.ACCEPT))
    yield "result-others-go-on", of(State.RESULT, _with(holder, outcome=Outcome.REJECT))
    yield "refused-page", of(State.REFUSED, ScreenSession().with_problem(wording.NO_PAGE))
    unread, read = (
        of(State.READ_DOCUMENT, holder, document=replace(_NO_PAGE, may_sign=may_sign))
        for may_sign in (False, True)
    )
    yield "read-document-whole-page", replace(unread, moves=(Move.ZOOM_OUT,))
    yield "read-document-zoomed", replace(unread, moves=(Move.NEXT_PAGE, Move.ZOOM_IN))
    yield "read-document-place", replace(read, moves=(Move.PLACE,))
    yield "read-document-closing", SampleScreen(replace(unread.view, closing_in_s=8))


def _checking(
    corners: int = 4, mistake: Mistake | None = None, upsets_signers: bool = False
) -> ScreenSession:
    corners_mm = ((4, 3), (121, 3), (121, 50), (4, 50))[:corners]
    line = tuple(PenSample(at / 100, at, 25, True, at / 150) for at in range(20, 100))
    check = PadCheck(_PAD, None, corners_mm, line, False, mistake)
    nothing_saved = SavedPads(Path(__file__).parent)
    return ScreenSession(checking=CheckProgress(check, nothing_saved, upsets_signers))


def _in_group(session: ScreenSession) -> ScreenSession:
    request = Request(signer="1001", text="Joint account agreement", till="desk")
    document = VisitDocument("document", agreement.PAGE_COUNT, "", places=_PLACES)
    return _with(session, request=request, turn=Turn("group", 1, 2), document=document)


def _with(session: ScreenSession, **changes: Any) -> ScreenSession:
    visit = structs.replace(required(session.visit), **changes)
    return _with_case(replace(session, visit=visit), visit=visit)


def _suspended(session: ScreenSession) -> ScreenSession:
    return _with_case(session, suspension=Suspension("Sam", _SOME_DAY, "Card reported stolen"))


def _with_case(session: ScreenSession, **changes: Any) -> ScreenSession:
    case = structs.replace(required(session.records.case), **changes)
    return replace(session, records=replace(session.records, case=case))
