"""What the demo acts out. Every verdict in it is the verifier's own."""

from kiosk.demo.cast import OPERATOR, PIN, SAMPLES
from kiosk.demo.stage import Stage
from kiosk.errors import CannotRunError
from kiosk.flow.states import Event, State
from kiosk.service.visits.visit import Request, Visit
from models.ink.ink import Ink
from models.synthetic.writer import Writer


def go_idle(stage: Stage) -> None:
    stage.wait(lambda: stage.state is not State.STARTING)
    while stage.state not in (State.IDLE, State.NO_PAD, State.FAILSAFE):
        stage.press(Event.CANCEL)
    stage.until(State.IDLE, State.FAILSAFE)
    require_working(stage.state)


def require_working(state: State) -> None:
    if state is State.FAILSAFE:
        raise CannotRunError("the kiosk failed, for the reason given above")


def sign_in(stage: Stage) -> None:
    stage.press(Event.STAFF)
    stage.enter(OPERATOR)
    stage.enter(PIN)
    stage.press(Event.NEXT)


def begin_enrolment(stage: Stage, signer: str, name: str) -> None:
    """Staff's part, up to the consent."""
    sign_in(stage)
    stage.press(Event.ENROL)
    stage.enter(signer)
    if stage.state is State.ENROL_EXISTS:
        stage.press(Event.REPLACE)
    else:
        stage.enter(name)
    stage.press(Event.NEXT)


def enrol(stage: Stage, signer: str, name: str, writer: Writer) -> Visit:
    begin_enrolment(stage, signer, name)
    stage.press(Event.NEXT)
    attempts = iter(range(2 * SAMPLES))
    while stage.state is State.SAMPLE:
        stage.sign(writer.genuine(next(attempts)))
    return stage.service.visits.latest(1)[0]


def ask_to_pay(stage: Stage, signer: str) -> Visit:
    """As a till would."""
    request = Request(signer=signer, amount="48.20", currency="EUR", text="Three books, on account")
    visit = stage.service.visits.open(request)
    stage.wait(lambda: stage.terminal.status.visit_id == visit.id)
    stage.until(State.SIGN, State.HELD)
    return visit


def pay(stage: Stage, signer: str, ink: Ink, real_time: bool = False) -> Visit:
    visit = ask_to_pay(stage, signer)
    stage.sign(ink, real_time)
    return stage.service.visits.get(visit.id)


def show_staff(stage: Stage) -> None:
    """Only a signature that was not accepted leaves staff anything to decide."""
    if stage.state is not State.RESULT:
        sign_in(stage)
