"""The pad's check at a counter, with nothing but the pen."""

import json
from contextlib import contextmanager

import msgspec
import pytest

from drivers.emulators.evdev import EvdevTouchDevice
from drivers.emulators.topaz import TopazDevice
from drivers.emulators.wacom import Wacom4Device
from drivers.pen import Cause, Connected, Disconnected
from kiosk.appliance.doctor import machine
from kiosk.appliance.doctor.result import DoctorContext, Level
from kiosk.capture.pad_report import PadReport
from kiosk.capture.pads import SavedPads
from kiosk.cli.main import run
from kiosk.demo.emulated_kiosk import sign_in
from kiosk.demo.sample_signers import OPERATOR, PIN
from kiosk.flow.pad_feed import HOLD_S
from kiosk.flow.states import FlowEvent, Press, State
from kiosk.flow.views.pad_check import IS_DISPLAY
from kiosk.screens.drawing.fonts import load_fonts
from kiosk.service.service import Service
from kiosk.service.visits.visit import Request
from kiosk.store.log.facts import PadCheckedFacts
from kiosk.store.log.kinds import EventKind
from tests.kiosk.flow.counter import Counter
from tests.kiosk.records_support import STAFF, ScriptedVerifier
from tests.kiosk.screens.glass import Glass, open_glass
from tests.kiosk.screens.pad_reach import REACHES, Hand, replayed


class Checker:
    """Someone at the counter, whose pad's events reach the terminal as its reader's would."""

    def __init__(self, glass, hand):
        self.glass, self.counter, self.hand = glass, glass.counter, hand
        self.counter.terminal._pad_feed._invites = True
        self.send([Connected(hand.pad)])

    def send(self, events):
        for event in events:
            self.counter.terminal._deliver(event)
        self.counter.until_quiet()

    def hold(self, seconds=HOLD_S):
        events = self.hand.stroke((0.5, 0.5))
        lift = max(index for index, event in enumerate(events) if event.touching) + 1
        self.send(events[:lift])
        self.counter.pass_time(seconds)
        self.send(events[lift:])

    def corners(self):
        for corner in self.hand.corners:
            assert self.counter.state is State.PAD_CORNERS
            self.send(self.hand.stroke(corner))

    def tap(self, event, value=""):
        self.glass.ready()
        page = self.glass.screen.page
        target = next(one for one in page.targets if one.action == Press(event, value))
        self.send(self.hand.stroke(self.hand.place_of(target, page)))

    def measure(self):
        self.corners()
        self.send(self.hand.line())
        self.tap(FlowEvent.CHOOSE, IS_DISPLAY if self.hand.is_display else "")
        assert self.counter.state is State.PAD_FINDINGS

    def give_pin(self, name, pin):
        for text in (name.lower(), pin):
            for key in text:
                self.tap(FlowEvent.TYPED, key)
            self.tap(FlowEvent.NEXT)

    @property
    def saved(self):
        return SavedPads(self.counter.service.store.folder).calibration(self.hand.pad)

    @property
    def logged(self):
        with self.counter.service.store.reading() as tx:
            entries = (event.entry for event in tx.log.page_after([]))
            checks = (entry for entry in entries if entry.kind == EventKind.PAD_CHECKED)
            return [tx.log.payload(entry.id).facts(PadCheckedFacts) for entry in checks]


@contextmanager
def checking(data, way_round="upright", **settings):
    with open_glass(data, **settings) as glass:
        yield Checker(glass, Hand(TopazDevice(), REACHES["smaller"], way_round))


def test_a_mirrored_pad_is_checked_by_pen_alone_and_reported(tmp_path, capsys):
    with checking(tmp_path, "mirrored") as staff:
        status = {"ActiveState": "active", "StatusText": f"Pad: {staff.hand.pad.identity}"}
        assert machine.pad(DoctorContext(tmp_path, status)).level is Level.WARNING
        assert run(["pad", "report", str(tmp_path / "r.json"), "--data", str(tmp_path)]) == 3
        staff.hold(HOLD_S - 1)
        assert staff.counter.state is State.IDLE
        assert staff.glass.screen.view.warnings
        staff.hold()
        staff.measure()
        assert staff.glass.screen.view.warnings  # Someone is enrolled, and this turns their ink.
        staff.tap(FlowEvent.NEXT)
        staff.counter.service.operators.add("Tom", "4826", STAFF)
        for name, pin in ((OPERATOR, "9999"), ("Tom", "4826")):  # a wrong PIN, and a teller's
            staff.give_pin(name, pin)
            assert staff.counter.problem
            assert (staff.saved, staff.logged) == (None, [])
            if staff.counter.state is State.PAD_PIN:
                staff.tap(FlowEvent.CANCEL)
        staff.give_pin(OPERATOR, PIN)
        assert staff.counter.state is State.PAD_CHECKED
        assert [(one.by, one.mirrored) for one in staff.logged] == [(OPERATOR, True)]
        staff.tap(FlowEvent.CANCEL)
        assert not staff.glass.screen.view.warnings
        staff.tap(FlowEvent.STAFF)
        assert staff.counter.state is State.ASK_OPERATOR
    assert "checked at 349 samples/s" in machine.pad(DoctorContext(tmp_path, status)).message
    assert run(["pad", "report", str(tmp_path / "r.json"), "--data", str(tmp_path), "--json"]) == 0
    sent = json.loads(capsys.readouterr().out)["file"]
    report = msgspec.json.decode((tmp_path / sent).read_bytes(), type=PadReport)
    assert replayed(report).findings == report.found
    assert report.found.calibration == SavedPads(tmp_path).calibration(report.pad)


def test_every_way_out_puts_the_earlier_calibration_back(tmp_path):
    with checking(tmp_path, "upside down") as customer:
        counter, pad = customer.counter, customer.hand.pad

        def unplug():
            customer.send([Disconnected(Cause.UNPLUGGED, "", "")])
            assert counter.state is State.NO_PAD
            customer.send([Connected(pad)])

        def swap():
            customer.send([Connected(Hand(Wacom4Device()).pad)])
            customer.send([Connected(pad)])

        for leave in (
            lambda: customer.tap(FlowEvent.CANCEL),
            lambda: counter.pass_time(61),
            unplug,
            swap,
        ):
            customer.hold()
            customer.measure()
            assert counter.flow.pad != pad
            leave()
            counter.until_quiet()
            assert (counter.state, counter.flow.pad, customer.saved) == (State.IDLE, pad, None)


def test_a_request_takes_the_screen_at_once_and_the_checks_line_is_no_ink(tmp_path):
    with checking(tmp_path) as customer:
        counter = customer.counter
        customer.hold()
        customer.corners()
        line = customer.hand.line()
        customer.send(line[:100])
        assert customer.glass.ink_px
        counter.till_asks(signer="42")
        customer.send(line[100:])
        assert (counter.state, counter.flow.pad) == (State.SIGN, customer.hand.pad)
        assert not counter.terminal.status.has_ink
        assert counter.flow.session.input.capture._pad == customer.hand.pad
        customer.hold()
        assert counter.state is State.SIGN
        counter.press(FlowEvent.CANCEL)
        counter.until(State.IDLE)
        customer.hold()
        counter.enter("42")  # as a card reader does
        assert counter.state is State.SIGN


def warns_by_its_own_button(view):
    (leave,) = (one for one in view.buttons if one.event is FlowEvent.CANCEL)
    return leave.label.english.lower() in view.warnings[0].english.lower()


def test_the_pin_is_asked_for_with_a_warning_and_a_request_waits_for_its_last_digit(tmp_path):
    with checking(tmp_path) as staff:
        counter = staff.counter
        staff.hold()
        staff.measure()
        staff.tap(FlowEvent.NEXT)
        assert "changes the pad" in staff.glass.screen.view.warnings[0].english
        assert warns_by_its_own_button(staff.glass.screen.view)
        counter.enter(OPERATOR)
        counter.service.visits.open(Request(till="till"))
        for digit in PIN:
            counter.pass_time(2)
            staff.glass.keys(digit)
        assert staff.glass.screen.view.body.typed == "•" * len(PIN)
        assert warns_by_its_own_button(staff.glass.screen.view)
        counter.pass_time(6)
        counter.until(State.ASK_ID)


def test_a_guessed_topaz_gives_a_verdict_only_if_its_buttons_are_where_we_think(tmp_path):
    with open_glass(tmp_path) as glass:
        Checker(glass, Hand(TopazDevice("topaz-hsb")))
        glass.counter.till_asks(signer="42")
        # On the 4x3 this is a word at the top and the dot of its i, which falls on Done.
        for model, low, dot, tries in (
            ("T-LBK755-BHSB", 0.3, 0.22, 0),
            ("T-LBK462-HSB", 0.7, 0.9, 1),
        ):
            customer = Checker(glass, Hand(TopazDevice("topaz-hsb", model)))
            glass.ready()
            word = [(0.1 + 0.04 * n, low - 0.25 * (n % 2) * low / 0.3) for n in range(14)]
            customer.send(customer.hand.stroke(*word, seconds=1.2))
            glass.counter.pass_time(0.5)
            customer.send(customer.hand.stroke((0.8, dot)))
            assert len(glass.counter.visit.tries) == tries
            assert tries or "sign higher up" in glass.counter.flow.session.input.problem.english
        assert "may stay on it" in glass.screen.view.warnings[0].english


def test_staff_run_it_from_their_menu_with_no_second_pin(tmp_path):
    with open_glass(tmp_path) as glass:
        staff = Checker(glass, Hand(EvdevTouchDevice(), REACHES["larger"], is_display=True))
        sign_in(staff.counter)
        staff.counter.press(FlowEvent.CHECK_PAD)
        staff.measure()
        staff.tap(FlowEvent.CLEAR)
        staff.measure()
        staff.tap(FlowEvent.NEXT)
        assert staff.saved.overlays_display
        assert [one.by for one in staff.logged] == [OPERATOR]


def test_a_pen_far_outside_the_area_presses_nothing_and_asks_for_the_check(tmp_path):
    SavedPads(tmp_path).keep(Hand(TopazDevice("topaz-hsb")).check().report())
    with open_glass(tmp_path) as glass:
        customer = Checker(glass, Hand(TopazDevice("topaz-hsb", "T-LBK755-BHSB")))
        assert not glass.screen.view.warnings
        customer.send(customer.hand.stroke((0.5, 0.9)))
        assert glass.screen.view.warnings
        customer.counter.till_asks(signer="42")
        customer.tap(FlowEvent.CANCEL)
        assert customer.counter.state is State.SIGN


@pytest.mark.parametrize("is_in_use", [False, True])
def test_with_no_staff_yet_only_an_unused_terminal_keeps_it(tmp_path, is_in_use):
    with (
        Service.open(tmp_path, create=True, verifier=ScriptedVerifier()) as service,
        Counter(service, load_fonts=load_fonts) as counter,
    ):
        counter.until(State.IDLE)
        if is_in_use:
            counter.till_asks(allow_capture=True)
            counter.press(FlowEvent.CANCEL)
        anyone = Checker(Glass(counter, (480, 320), 0), Hand(Wacom4Device(), way_round="swapped"))
        anyone.hold()
        anyone.measure()
        anyone.tap(FlowEvent.NEXT)
        assert counter.state is (State.NO_OPERATORS if is_in_use else State.PAD_CHECKED)
        assert bool(anyone.saved) == bool(anyone.logged) == (not is_in_use)
        assert (counter.flow.pad == anyone.hand.pad) == is_in_use
