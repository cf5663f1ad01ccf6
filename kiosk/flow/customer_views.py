"""What a customer sees. Nothing here reads a score, a stored signature or anyone's name."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from drivers.pen import Cause
from kiosk.flow import wording
from kiosk.flow.session import Session
from kiosk.flow.states import Event, State
from kiosk.flow.view import STARTING, Body, Button, Entry, Icon, Keys, Notice, Paper, Reading, Tone
from kiosk.flow.visit_jobs import present
from kiosk.locale.phrases import Words, _
from kiosk.service.visits.visit import SUCCESSES, Outcome
from models.verification.enrolment import SAMPLES_ASKED


@dataclass(frozen=True)
class Surroundings:
    walk_up: bool = True
    refers: int = 0
    no_pad: Cause = Cause.UNPLUGGED
    has_ink: bool = False


@dataclass(frozen=True)
class Content:
    body: Body
    buttons: tuple[Button, ...] = ()
    corner: Button | None = None
    warnings: tuple[Words, ...] = ()


Composer = Callable[[Session, Surroundings], Content]

CANCEL = Button(Event.CANCEL, _("Cancel"))
BACK = Button(Event.CANCEL, _("Back"))
CLOSE = Button(Event.CANCEL, _("Close"))
_STAFF = Button(Event.STAFF, _("Staff"))


def main_button(label: Words, event: Event = Event.NEXT, enabled: bool = True) -> Button:
    return Button(event, label, Tone.BRAND, enabled=enabled, default=True)


CONTINUE = main_button(_("Continue"))


def ask(prompt: Words, session: Session, leave: Button = CANCEL, keys: Keys = "123") -> Content:
    go_on = replace(CONTINUE, enabled=bool(session.typed.strip()))
    return Content(Entry(prompt, session.typed, session.problem, keys), (leave, go_on))


def _starting(session: Session, around: Surroundings) -> Content:
    return Content(STARTING.body)


def _idle(session: Session, around: Surroundings) -> Content:
    if not around.walk_up:
        waiting = Notice(
            Icon.PEN, Tone.BRAND, _("Welcome"), _("We will ask when it is time to sign.")
        )
        return Content(waiting, corner=_staff_corner(around))
    notice = Notice(Icon.PEN, Tone.BRAND, _("Welcome"), _("Give your ID, then sign."))
    return Content(notice, (main_button(_("Start")),), _staff_corner(around))


def _staff_corner(around: Surroundings) -> Button:
    if around.refers:
        return Button(Event.STAFF, _("Staff ({count})", count=around.refers))
    return _STAFF


def _no_pad(session: Session, around: Surroundings) -> Content:
    title = _("The pad is not connected")
    notice = Notice(Icon.PLUG, Tone.CAUTION, title, wording.why_no_pad(around.no_pad))
    return (
        Content(notice, (CANCEL,)) if session.visit else Content(notice, (), _staff_corner(around))
    )


def _failsafe(session: Session, around: Surroundings) -> Content:
    return Content(wording.OUTCOMES[Outcome.FAILED])


def _read_request(session: Session, around: Surroundings) -> Content:
    visit = present(session.visit)
    text = f"{visit.request.merchant}\n\n{visit.request.text}".strip()
    reading = Reading(_("Please read before you sign"), text, wording.amount(visit))
    return Content(reading, (CANCEL, replace(CONTINUE, default=False)))


def _ask_id(session: Session, around: Surroundings) -> Content:
    content = ask(_("Enter or scan your ID"), session)
    if session.visit and session.visit.is_capture:
        cancel, go_on = content.buttons
        return replace(content, buttons=(cancel, Button(Event.SKIP, _("No ID")), go_on))
    return content


def _paper(paper: Paper, around: Surroundings) -> Content:
    clear = Button(Event.CLEAR, _("Clear"), enabled=around.has_ink)
    return Content(paper, (CANCEL, clear, main_button(_("Done"), enabled=around.has_ink)))


def _sign(session: Session, around: Surroundings) -> Content:
    visit = present(session.visit)
    reason = " ".join(visit.request.text.split())[:300] or _("Please sign")
    paper = Paper(reason, _("Sign above the line"), wording.amount(visit), session.problem)
    return _paper(paper, around)


def _retry(session: Session, around: Surroundings) -> Content:
    visit = present(session.visit)
    text = _("Sign as you usually do. Tries left: {count}", count=visit.tries_left)
    notice = Notice(Icon.CROSS, Tone.BAD, _("Signature not accepted"), text)
    corner = None if visit.request.unattended else _STAFF
    return Content(notice, (CANCEL, main_button(_("Try again"))), corner)


def _referred(session: Session, around: Surroundings) -> Content:
    text = _("A member of staff needs to look at this signature.")
    notice = Notice(Icon.PERSON, Tone.CAUTION, _("Please wait for staff"), text)
    again = (Button(Event.NEXT, _("Try again")),) if present(session.visit).tries_left else ()
    return Content(notice, (CLOSE, *again, main_button(_("Staff"), Event.STAFF)))


def _held(session: Session, around: Surroundings) -> Content:
    visit = present(session.visit)
    notice = wording.OUTCOMES[visit.hold or Outcome.ENROLMENT_FAILED]
    if visit.hold is Outcome.LOCKED and visit.wait_s:
        wait = wording.minutes(visit.wait_s)
        notice = replace(notice, text=_("Try again in {minutes} min, or ask staff.", minutes=wait))
    if visit.request.unattended:
        return Content(notice, (CLOSE,))
    return Content(notice, (CLOSE, main_button(_("Staff"), Event.STAFF)))


def _result(session: Session, around: Surroundings) -> Content:
    visit = present(session.visit)
    outcome = present(visit.outcome)
    notice = (
        wording.APPROVED_UNENROLLED if visit.is_approved_unenrolled else wording.OUTCOMES[outcome]
    )
    # Whoever enrols has signed for no amount, even if the till named one.
    if outcome in SUCCESSES and outcome is not Outcome.ENROLLED:
        notice = replace(notice, amount=wording.amount(visit))
    if session.too_simple:
        notice = replace(notice, text=_("Your mark is simple, so staff will check it each time."))
    return Content(notice, (main_button(_("Close"), Event.CANCEL),))


def refusal(session: Session) -> Notice:
    return Notice(Icon.STOP, Tone.CAUTION, _("That could not be done"), session.problem)


def _refused(session: Session, around: Surroundings) -> Content:
    return Content(refusal(session), (main_button(_("Close"), Event.CANCEL),))


def _enrol_request(session: Session, around: Surroundings) -> Content:
    notice = Notice(Icon.PERSON, Tone.BRAND, _("Enrolment"), _("A member of staff will start it."))
    if session.problem or session.samples:
        title = _("Your signatures are kept") if session.samples else _("Please wait for staff")
        notice = Notice(Icon.PERSON, Tone.CAUTION, title, session.problem or wording.ASK_STAFF)
    return Content(notice, (CANCEL, main_button(_("Staff"), Event.STAFF)))


def _consent(session: Session, around: Surroundings) -> Content:
    reading = Reading(_("Your consent"), present(present(session.enrolment).consent))
    agree = Button(Event.NEXT, _("I agree"), Tone.BRAND)
    return Content(reading, (Button(Event.CANCEL, _("I do not agree")), agree))


def _sample(session: Session, around: Surroundings) -> Content:
    done = len(session.samples)
    title = _("Signature {number} of {count}", number=done + 1, count=SAMPLES_ASKED)
    prompt = _("Sign as you usually do")
    return _paper(Paper(title, prompt, "", session.problem, (done, SAMPLES_ASKED)), around)


def _start_again(session: Session, around: Surroundings) -> Content:
    text = _("They seem to be by different people. One person must give them all, in the same way.")
    notice = Notice(Icon.WARNING, Tone.CAUTION, _("The signatures do not match"), text)
    return Content(notice, (CANCEL, main_button(_("Start again"))))


def _enrol_failed(session: Session, around: Surroundings) -> Content:
    return replace(_held(session, around), warnings=(wording.MIXED,) if session.was_mixed else ())


def _ask_operator(session: Session, around: Surroundings) -> Content:
    return ask(_("Staff: your name"), session, keys="abc")


def _ask_pin(session: Session, around: Surroundings) -> Content:
    return ask(_("Staff: your PIN"), replace(session, typed="•" * len(session.typed)), BACK, "PIN")


def _no_operators(session: Session, around: Surroundings) -> Content:
    text = _("The owner adds one with “sigkiosk operators add NAME”.")
    notice = Notice(Icon.LOCK, Tone.PLAIN, _("No staff PIN is set"), text)
    return Content(notice, (main_button(_("Back"), Event.CANCEL),))


CUSTOMER_VIEWS: dict[State, Composer] = {
    State.STARTING: _starting,
    State.IDLE: _idle,
    State.NO_PAD: _no_pad,
    State.FAILSAFE: _failsafe,
    State.READ_REQUEST: _read_request,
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
    State.ENROL_FAILED: _enrol_failed,
    State.ASK_OPERATOR: _ask_operator,
    State.ASK_PIN: _ask_pin,
    State.NO_OPERATORS: _no_operators,
}
