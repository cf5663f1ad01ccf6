"""A kiosk with an emulated pad, and the steps that the demo plays on it. Its verdicts are real."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from drivers.emulators.device import Device
from drivers.emulators.live import EmulatedPad
from drivers.emulators.wacom import Wacom4Device
from drivers.pen import PadEvent, PenSample
from drivers.reader import PadReader
from kiosk.capture.playback import pen_movement
from kiosk.demo.agreement import PLACES, agreement_pdf
from kiosk.demo.sample_signers import OPERATOR, PIN, SAMPLES
from kiosk.errors import CannotRunError
from kiosk.flow.jobs.job import FontLoader, no_fonts
from kiosk.flow.session import required
from kiosk.flow.states import FlowEvent, Press, State
from kiosk.flow.terminal import Terminal
from kiosk.flow.view import DocumentBody, Move, View
from kiosk.service.service import Service
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Request, Visit
from models.ink.ink import Ink
from models.synthetic.writer import Writer

KIOSK_PX = (800, 480)
# 170 x 66 mm, at 50 lines a millimetre: the shape of the paper on a screen of that size.
_PAD_LINES = (8500, 3300)
# The first start after an install compiles the models.
_LONGEST_WAIT_S = 300
_LOOK_EVERY_S = 0.05


class EmulatedKiosk:
    """A running terminal that a script can press, type and sign on.

    Each method returns once the kiosk has reacted, and has then called `after_each`. While it waits
    it calls `pump`: set that to None if another thread runs the terminal.
    """

    def __init__(
        self,
        service: Service,
        device: Device | None = None,
        clock: Callable[[], float] = time.monotonic,
        load_fonts: FontLoader = no_fonts,
    ) -> None:
        self.service = service
        self.pad = EmulatedPad(device or Wacom4Device(size=_PAD_LINES))
        self.terminal = Terminal(service, self._reader, load_fonts, clock)
        self.pump: Callable[[], None] | None = self.terminal.step
        self.after_each: Callable[[], None] = lambda: None
        # A mouse has no pressure, and the emulator's constant must not pass for one.
        self.pen_is_mouse = False
        self.pen_left = threading.Event()
        self._running = ExitStack()

    def __enter__(self) -> Self:
        self._running.enter_context(self.pad)
        self._running.enter_context(self.terminal)
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()

    @property
    def state(self) -> State:
        return self.terminal.status.state

    def view(self) -> View:
        """What the screen shows now, for any thread."""
        views: list[View] = []
        self.terminal.post(lambda: views.append(self.terminal.flow.view()))
        self.wait(lambda: views)
        return views[0]

    def until(self, *states: State) -> None:
        self.wait(lambda: self.state in states and self.terminal.status.pad is not None)
        self._settle()

    def press(self, event: FlowEvent, value: str = "") -> None:
        self.terminal.press(Press(event, value))
        self._settle()

    def enter(self, text: str) -> None:
        self.press(FlowEvent.TYPED, text)
        self.press(FlowEvent.NEXT)

    def write(self, ink: Ink, real_time: bool = False) -> None:
        """In the middle of the pad. It does not press Done."""
        pad = required(self.terminal.status.pad)
        paper = replace(pad, height_mm=pad.height_mm * pad.writing_share)
        self.move_pen(pen_movement(ink, centred_on=paper), real_time)

    def move_pen(self, movement: list[PenSample], real_time: bool = False) -> None:
        self.pen_is_mouse = False
        self.pen_left.clear()
        self.pad.play(movement, real_time)
        self.wait(self.pen_left.is_set)
        self._settle()

    def sign(self, ink: Ink, real_time: bool = False) -> None:
        self.write(ink, real_time)
        self.press(FlowEvent.NEXT)

    def wait(self, condition: Callable[[], object]) -> None:
        give_up_s = time.monotonic() + _LONGEST_WAIT_S
        while not condition():
            if self.terminal.stopping or time.monotonic() > give_up_s:
                raise CannotRunError(f"the kiosk went no further than {self.state.name}")
            if self.pump:
                self.pump()
            else:
                self.terminal.wait_for(condition, 0.5)

    def _settle(self) -> None:
        """Waits until the flow has dealt with all that was posted to it so far."""
        before: list[object] = []
        self.terminal.post(lambda: before.append(self.terminal.status))
        self.wait(lambda: before and self.terminal.status is not before[0])
        self.wait(lambda: not self.terminal.status.busy)
        self.after_each()

    def _reader(self, deliver: Callable[[PadEvent], None]) -> PadReader:
        def relay(event: PadEvent) -> None:
            if isinstance(event, PenSample) and self.pen_is_mouse:
                event = replace(event, pressure=None)
            deliver(event)
            if isinstance(event, PenSample) and not (event.in_range or event.assumed):
                self.terminal.post(self.pen_left.set)

        return PadReader(self.pad.connect, relay)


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


def take_turn(kiosk: EmulatedKiosk) -> None:
    """Waits until the hand-over takes presses, and says that this is the person called."""
    while (view := kiosk.view()).state is State.WHOSE_TURN:
        if Press(FlowEvent.NEXT) in view.offered:
            kiosk.after_each()
            kiosk.press(FlowEvent.NEXT)
            return
        time.sleep(_LOOK_EVERY_S)


def read_document(kiosk: EmulatedKiosk) -> None:
    """Turns every page, looks at each of the signer's places, and presses Sign."""
    while (page := drawn_page(kiosk)) and Move.NEXT_PAGE in page.moves:
        kiosk.press(FlowEvent.MOVE, Move.NEXT_PAGE)
    while (page := drawn_page(kiosk)) and not page.may_sign:
        kiosk.press(FlowEvent.MOVE, Move.PLACE)
    if page:
        kiosk.press(FlowEvent.NEXT)


def drawn_page(kiosk: EmulatedKiosk) -> DocumentBody | None:
    """The document's page once it has been on the screen. None if the reading has ended."""

    def is_shown_or_over() -> bool:
        reader = kiosk.terminal.flow.document
        return kiosk.state is not State.READ_DOCUMENT or reader is None or reader.is_on_screen

    kiosk.wait(is_shown_or_over)
    kiosk.after_each()
    return body if isinstance(body := kiosk.view().body, DocumentBody) else None


def sign_agreement(
    kiosk: EmulatedKiosk, ink_of: Callable[[str], Ink], real_time: bool = False
) -> Visit:
    """Has both sample signers read and sign the demo's PDF. Gives the whole request."""
    visits, till = kiosk.service.visits, "demo"
    document = kiosk.service.documents.add(agreement_pdf(), till=till)
    parties = [Party(signer, places=(place,)) for signer, place in PLACES.items()]
    request = Request(text="Joint account agreement", till=till)
    whole = visits.open_group(request, parties, document=document.id)
    for signer in PLACES:
        kiosk.until(State.WHOSE_TURN)
        take_turn(kiosk)
        read_document(kiosk)
        kiosk.sign(ink_of(signer), real_time)
        if kiosk.state is not State.RESULT or visits.get(whole.id).outcome:
            break
    return visits.get(whole.id)


def show_staff(kiosk: EmulatedKiosk) -> None:
    """Signs in to see the review, unless the visit has ended and left nothing to decide."""
    if kiosk.state is not State.RESULT:
        sign_in(kiosk)
