"""The steps that the demo plays on an emulated kiosk. Every verdict is the verifier's own."""

from kiosk.demo.emulated_kiosk import EmulatedKiosk
from kiosk.demo.sample_signers import OPERATOR, PIN, SAMPLES
from kiosk.errors import CannotRunError
from kiosk.flow.states import FlowEvent, State
from kiosk.service.visits.visit import Request, Visit
from models.ink.ink import Ink
from models.synthetic.writer import Writer


def go_idle(kiosk: EmulatedKiosk) -> None:
    kiosk.wait(lambda: kiosk.state is not State.STARTING)
    while kiosk.state not in (State.IDLE, State.NO_PAD, State.FAILSAFE):
        kiosk.press(FlowEvent.CANCEL)
    kiosk.until(State.IDLE, State.FAILSAFE)
    require_working(kiosk.state)


def require_working(state: State) -> None:
    if state is State.FAILSAFE:
        raise CannotRunError("the kiosk failed, for the reason given above")


def sign_in(kiosk: EmulatedKiosk) -> None:
    kiosk.press(FlowEvent.STAFF)
    kiosk.enter(OPERATOR)
    kiosk.enter(PIN)
    kiosk.press(FlowEvent.NEXT)


def begin_enrolment(kiosk: EmulatedKiosk, signer: str, name: str) -> None:
    """Does staff's part of an enrolment, up to the consent."""
    sign_in(kiosk)
    kiosk.press(FlowEvent.ENROL)
    kiosk.enter(signer)
    if kiosk.state is State.ENROL_EXISTS:
        kiosk.press(FlowEvent.REPLACE)
    else:
        kiosk.enter(name)
    kiosk.press(FlowEvent.NEXT)


def enrol(kiosk: EmulatedKiosk, signer: str, name: str, writer: Writer) -> Visit:
    begin_enrolment(kiosk, signer, name)
    kiosk.press(FlowEvent.NEXT)
    attempts = iter(range(2 * SAMPLES))
    while kiosk.state is State.SAMPLE:
        kiosk.sign(writer.genuine(next(attempts)))
    return kiosk.service.visits.latest(1)[0]


def ask_to_pay(kiosk: EmulatedKiosk, signer: str) -> Visit:
    """Opens a request as a till would, and waits for it to reach the screen."""
    request = Request(signer=signer, amount="48.20", currency="EUR", text="Three books, on account")
    visit = kiosk.service.visits.open(request)
    kiosk.wait(lambda: kiosk.terminal.status.visit_id == visit.id)
    kiosk.until(State.SIGN, State.HELD)
    return visit


def pay(kiosk: EmulatedKiosk, signer: str, ink: Ink, real_time: bool = False) -> Visit:
    visit = ask_to_pay(kiosk, signer)
    kiosk.sign(ink, real_time)
    return kiosk.service.visits.get(visit.id)


def show_staff(kiosk: EmulatedKiosk) -> None:
    """Signs in to see the review, unless the visit has ended and left nothing to decide."""
    if kiosk.state is not State.RESULT:
        sign_in(kiosk)
