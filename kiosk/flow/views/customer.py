"""The view of each state that a customer may see. None reads a score or a reference.

The only name that they show is `Visit.name_to_show`, and that of whom an attorney signs for.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from drivers.pen import Cause
from kiosk.flow.preferences import Preferences
from kiosk.flow.session import ScreenSession, required
from kiosk.flow.states import FlowEvent, State
from kiosk.flow.view import (
    STARTING,
    Body,
    Button,
    DocumentBody,
    EntryBody,
    Icon,
    Keys,
    MenuBody,
    Move,
    NoticeBody,
    ReadingBody,
    SigningBody,
    Tone,
)
from kiosk.flow.views import wording
from kiosk.locale.phrases import Language, Words, _, translate
from kiosk.service.signers.cautions import Caution
from kiosk.service.visits.visit import SUCCESSES, Outcome, Visit


@dataclass(frozen=True)
class ViewContext:
    """What a view needs to know besides the session: the settings, the queue and the pad."""

    walk_up: bool = True
    refers: int = 0
    no_pad: Cause = Cause.UNPLUGGED
    invites_check: bool = False
    pad_may_keep_ink: bool = False
    has_ink: bool = False
    preferences: Preferences = field(default_factory=Preferences)
    # What the owner calls an id, in the screen's language.
    id_name: str = ""
    # The screen takes no press yet, since the last person may still be tapping.
    awaits_quiet: bool = False
    document: DocumentBody | None = None
    compiled_percent: int | None = None

    @property
    def language(self) -> Language:
        return self.preferences.language

    @property
    def pad_warnings(self) -> tuple[Words, ...]:
        warning = _("If the pad has a screen, a signature may stay on it.")
        return (warning,) if self.pad_may_keep_ink else ()


@dataclass(frozen=True)
class ViewContent:
    """The part of a view that depends on the state. `flow.compose` adds the rest."""

    body: Body
    buttons: tuple[Button, ...] = ()
    corner: Button | None = None
    warnings: tuple[Words, ...] = ()


ContentBuilder = Callable[[ScreenSession, ViewContext], ViewContent]

CANCEL = Button(FlowEvent.CANCEL, _("Cancel"))
BACK = Button(FlowEvent.CANCEL, _("Back"))
CLOSE = Button(FlowEvent.CANCEL, _("Close"))
_STAFF = Button(FlowEvent.STAFF, _("Staff"))
# More than any screen has room for. The rest would only slow the layout.
_LONGEST_HEADING = 300


def main_button(label: Words, event: FlowEvent = FlowEvent.NEXT, enabled: bool = True) -> Button:
    return Button(event, label, Tone.BRAND, enabled=enabled, default=True)


CONTINUE = main_button(_("Continue"))


def ask(
    prompt: Words, session: ScreenSession, leave: Button = CANCEL, keys: Keys = "123"
) -> ViewContent:
    go_on = replace(CONTINUE, enabled=bool(session.input.typed.strip()))
    return ViewContent(
        EntryBody(prompt, session.input.typed, session.input.problem, keys), (leave, go_on)
    )


def _starting(session: ScreenSession, context: ViewContext) -> ViewContent:
    if context.compiled_percent is None:
        return ViewContent(STARTING.body)
    text = _("Preparing, which happens only once: {percent} %", percent=context.compiled_percent)
    return ViewContent(NoticeBody(Icon.PEN, Tone.BRAND, _("Starting"), text))


def _idle(session: ScreenSession, context: ViewContext) -> ViewContent:
    invitation = _("Staff: to check this pad, press on it for 5 seconds.")
    warnings = (invitation,) if context.invites_check else ()
    if not context.walk_up:
        waiting = NoticeBody(
            Icon.PEN, Tone.BRAND, _("Welcome"), _("We will ask when it is time to sign.")
        )
        return ViewContent(waiting, (), _staff_corner(context), warnings)
    notice = NoticeBody(Icon.PEN, Tone.BRAND, _("Welcome"), _("Give your ID, then sign."))
    return ViewContent(notice, (main_button(_("Start")),), _staff_corner(context), warnings)


def _staff_corner(context: ViewContext) -> Button:
    if context.refers:
        return Button(FlowEvent.STAFF, _("Staff ({count})", count=context.refers))
    return _STAFF


def _no_pad(session: ScreenSession, context: ViewContext) -> ViewContent:
    notice = NoticeBody(Icon.PLUG, Tone.CAUTION, *wording.why_no_pad(context.no_pad))
    return (
        ViewContent(notice, (CANCEL,))
        if session.visit
        else ViewContent(notice, (), _staff_corner(context))
    )


def _failsafe(session: ScreenSession, context: ViewContext) -> ViewContent:
    return ViewContent(wording.OUTCOMES[Outcome.FAILED])


def _whose_turn(session: ScreenSession, context: ViewContext) -> ViewContent:
    """Its buttons stand where no earlier screen of a visit has one, and Enter presses neither."""
    visit, is_open = required(session.visit), not context.awaits_quiet
    its_me = Button(FlowEvent.NEXT, _("That is me"), Tone.BRAND, enabled=is_open)
    menu = MenuBody(wording.call_to_sign(visit), (its_me,), wording.on_behalf(visit))
    return ViewContent(menu, corner=CANCEL if is_open else None)


def _read_request(session: ScreenSession, context: ViewContext) -> ViewContent:
    visit = required(session.visit)
    text = f"{visit.request.merchant}\n\n{visit.request.text}".strip()
    title = _("Please read before you sign")
    if visit.cannot_sign:
        title = _("Please read this")
    elif name := visit.name_to_show:
        title = _("{name}, please read before you sign", name=name)
    amount = wording.amount(visit, context.language)
    reading = ReadingBody(title, text, amount, was_read=session.reading.is_again)
    return ViewContent(reading, (CANCEL, replace(CONTINUE, default=False)))


def _read_document(session: ScreenSession, context: ViewContext) -> ViewContent:
    document = required(context.document)
    place = Button(
        FlowEvent.MOVE,
        _("Your place"),
        Tone.PLAIN if document.may_sign else Tone.BRAND,
        Move.PLACE,
        enabled=Move.PLACE in document.moves,
    )
    visit = required(session.visit)
    label = _("Continue") if visit.cannot_sign else _("Sign")
    go_on = Button(FlowEvent.NEXT, label, Tone.BRAND, enabled=document.may_sign)
    return ViewContent(replace(document, title=visit.name_to_show), (CANCEL, place, go_on))


def _ask_id(session: ScreenSession, context: ViewContext) -> ViewContent:
    content = ask(_("Enter or scan your ID"), session)
    if session.visit and session.visit.is_capture:
        cancel, go_on = content.buttons
        return replace(content, buttons=(cancel, Button(FlowEvent.SKIP, _("I have none")), go_on))
    return content


def _paper(paper: SigningBody, context: ViewContext, *more: Button) -> ViewContent:
    clear = Button(FlowEvent.CLEAR, _("Clear"), enabled=context.has_ink)
    return ViewContent(
        paper, (CANCEL, *more, clear, main_button(_("Done"), enabled=context.has_ink))
    )


def _sign(session: ScreenSession, context: ViewContext) -> ViewContent:
    visit = required(session.visit)
    reason: Words = " ".join(visit.request.text.split())[:_LONGEST_HEADING]
    call = [line for line in (wording.call_to_sign(visit), wording.on_behalf(visit)) if line]
    if not reason:
        reason = call.pop(0) if call else _("Please sign")
    amount, problem = wording.amount(visit, context.language), session.input.problem
    prompt = _("Sign above the line")
    is_long = wording.is_long(visit)
    may_cut = is_long or not visit.request.text  # A short text is shown nowhere else.
    paper = SigningBody(reason, prompt, amount, problem, call=tuple(call), may_cut=may_cut)
    if visit.document or is_long:
        return _paper(paper, context, Button(FlowEvent.READ_AGAIN, _("Read again")))
    return _paper(paper, context)


def _retry(session: ScreenSession, context: ViewContext) -> ViewContent:
    visit = required(session.visit)
    text = _("Sign as you usually do. Tries left: {count}", count=visit.tries_left)
    notice = NoticeBody(Icon.CROSS, Tone.BAD, _("Signature not accepted"), text)
    corner = None if visit.request.unattended else _STAFF
    return ViewContent(notice, (CANCEL, main_button(_("Try again"))), corner)


def _referred(session: ScreenSession, context: ViewContext) -> ViewContent:
    if (visit := required(session.visit)).cannot_sign and not visit.tries:
        return _no_need_to_sign(visit, context)
    text = _("A member of staff needs to look at this signature.")
    notice = NoticeBody(Icon.PERSON, Tone.CAUTION, _("Please wait for staff"), text)
    again = (Button(FlowEvent.NEXT, _("Try again")),) if visit.tries_left else ()
    return ViewContent(notice, (CLOSE, *again, main_button(_("Staff"), FlowEvent.STAFF)))


def _no_need_to_sign(visit: Visit, context: ViewContext) -> ViewContent:
    """It gives no reason, since others may be watching. A long request has been read before it."""
    text = "" if wording.is_long(visit) else visit.request.text
    offer = translate(_("A member of staff will be glad to help you."), context.language)
    title, amount = _("No need to sign"), wording.amount(visit, context.language)
    notice = NoticeBody(Icon.PERSON, Tone.BRAND, title, f"{text}\n{offer}".strip(), amount)
    return ViewContent(notice, (CANCEL, main_button(_("Staff"), FlowEvent.STAFF)))


def _held(session: ScreenSession, context: ViewContext) -> ViewContent:
    visit = required(session.visit)
    notice = wording.OUTCOMES[visit.hold or Outcome.ENROLMENT_FAILED]
    if visit.hold is Outcome.LOCKED and visit.wait_s:
        wait = wording.minutes(visit.wait_s)
        notice = replace(notice, text=_("Try again in {minutes} min, or ask staff.", minutes=wait))
    if visit.request.unattended:
        return ViewContent(notice, (CLOSE,))
    return ViewContent(notice, (CLOSE, main_button(_("Staff"), FlowEvent.STAFF)))


def _result(session: ScreenSession, context: ViewContext) -> ViewContent:
    visit = required(session.visit)
    outcome = required(visit.outcome)
    close = main_button(_("Close"), FlowEvent.CANCEL)
    if session.group_goes_on:
        left_out = replace(wording.OUTCOMES[outcome], text=wording.OTHERS_GO_ON)
        notice = wording.PART_DONE if outcome in SUCCESSES else left_out
        return ViewContent(notice, (close,), warnings=context.pad_warnings)
    if outcome in SUCCESSES:  # One person's success counts only as far as the whole's does.
        outcome = session.group_outcome or outcome
    notice = (
        wording.APPROVED_UNENROLLED if visit.is_approved_unenrolled else wording.OUTCOMES[outcome]
    )
    if outcome is Outcome.REJECT and visit.cannot_sign and not visit.tries:
        notice = wording.UNSIGNED_REJECT
    # Whoever enrols has signed for no amount, even if the till named one.
    if outcome in SUCCESSES and outcome is not Outcome.ENROLLED:
        notice = replace(notice, amount=wording.amount(visit, context.language))
    if Caution.WEAK in visit.cautions:
        notice = replace(notice, text=_("Your signature is short, so it is checked more strictly."))
    if Caution.SIMPLE_MARK in visit.cautions:
        notice = replace(notice, text=_("Your mark is simple, so staff will check it each time."))
    return ViewContent(notice, (close,), warnings=context.pad_warnings)


def refusal(session: ScreenSession) -> NoticeBody:
    return NoticeBody(Icon.STOP, Tone.CAUTION, _("That could not be done"), session.input.problem)


def _refused(session: ScreenSession, context: ViewContext) -> ViewContent:
    return ViewContent(refusal(session), (main_button(_("Close"), FlowEvent.CANCEL),))


def _enrol_request(session: ScreenSession, context: ViewContext) -> ViewContent:
    notice = NoticeBody(
        Icon.PERSON, Tone.BRAND, _("Enrolment"), _("A member of staff will start it.")
    )
    if session.input.problem or session.enrolling.samples.inks:
        title = (
            _("Your signatures are kept")
            if session.enrolling.samples.inks
            else _("Please wait for staff")
        )
        notice = NoticeBody(
            Icon.PERSON, Tone.CAUTION, title, session.input.problem or wording.ASK_STAFF
        )
    return ViewContent(notice, (CANCEL, main_button(_("Staff"), FlowEvent.STAFF)))


def _consent(session: ScreenSession, context: ViewContext) -> ViewContent:
    reading = ReadingBody(_("Your consent"), session.consent_in(context.language))
    agree = Button(FlowEvent.NEXT, _("I agree"), Tone.BRAND)
    return ViewContent(reading, (Button(FlowEvent.CANCEL, _("I do not agree")), agree))


def _sample(session: ScreenSession, context: ViewContext) -> ViewContent:
    done, asked = session.enrolling.samples.progress
    title = _("Signature {number} of {count}", number=done + 1, count=asked)
    is_fuller = session.enrolling.samples.was_weak
    prompt = _("Sign in full, the same way each time") if is_fuller else _("Sign as you usually do")
    return _paper(SigningBody(title, prompt, "", session.input.problem, (done, asked)), context)


def _start_again(session: ScreenSession, context: ViewContext) -> ViewContent:
    text = _("They seem to be by different people. One person must give them all, in the same way.")
    notice = NoticeBody(Icon.WARNING, Tone.CAUTION, _("The signatures do not match"), text)
    return ViewContent(notice, (CANCEL, main_button(_("Start again"))))


def _offer_fuller(session: ScreenSession, context: ViewContext) -> ViewContent:
    text = _("A fuller one, such as your whole name, protects you better.")
    notice = NoticeBody(Icon.PEN, Tone.CAUTION, _("This signature is easy to copy"), text)
    keep = Button(FlowEvent.SKIP, _("Keep it"))
    return ViewContent(notice, (keep, main_button(_("Sign in full"))))


def _enrol_failed(session: ScreenSession, context: ViewContext) -> ViewContent:
    return replace(
        _held(session, context),
        warnings=(wording.MIXED,) if session.enrolling.samples.was_mixed else (),
    )


def _ask_operator(session: ScreenSession, context: ViewContext) -> ViewContent:
    return ask(_("Staff: your name"), session, keys="abc")


def _ask_pin(session: ScreenSession, context: ViewContext) -> ViewContent:
    return ask(
        _("Staff: your PIN"), session.with_typed("•" * len(session.input.typed)), BACK, "PIN"
    )


def _no_operators(session: ScreenSession, context: ViewContext) -> ViewContent:
    text = _("The owner adds one with “sigkiosk operators add NAME”.")
    notice = NoticeBody(Icon.LOCK, Tone.PLAIN, _("No staff PIN is set"), text)
    return ViewContent(notice, (main_button(_("Back"), FlowEvent.CANCEL),))


CUSTOMER_VIEWS: dict[State, ContentBuilder] = {
    State.STARTING: _starting,
    State.IDLE: _idle,
    State.NO_PAD: _no_pad,
    State.FAILSAFE: _failsafe,
    State.WHOSE_TURN: _whose_turn,
    State.READ_REQUEST: _read_request,
    State.READ_DOCUMENT: _read_document,
    State.ASK_ID: _ask_id,
    State.SIGN: _sign,
    State.SIGN_NO_PAD: _no_pad,
    State.RETRY: _retry,
    State.REFERRED: _referred,
    State.HELD: _held,
    State.RESULT: _result,
    State.REFUSED: _refused,
    State.ENROL_REQUEST: _enrol_request,
    State.CONSENT: _consent,
    State.SAMPLE: _sample,
    State.SAMPLE_NO_PAD: _no_pad,
    State.START_AGAIN: _start_again,
    State.OFFER_FULLER: _offer_fuller,
    State.ENROL_FAILED: _enrol_failed,
    State.ASK_OPERATOR: _ask_operator,
    State.ASK_PIN: _ask_pin,
    State.NO_OPERATORS: _no_operators,
}
