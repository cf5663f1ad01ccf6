"""The test signers, one for each way that a request can end, and a thread that acts as them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import cache
from itertools import count
from zlib import crc32

import numpy as np

from kiosk.demo import emulated_kiosk
from kiosk.demo.emulated_kiosk import EmulatedKiosk
from kiosk.demo.sample_signers import OPERATOR, SAMPLES, SIGNERS
from kiosk.errors import KioskError
from kiosk.flow.states import FlowEvent, State
from kiosk.flow.transitions import HAND_OVER_QUIET_S, TABLE
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Visit
from kiosk.store.tables.names import folded
from models.ink.ink import Ink
from models.synthetic.writer import Writer

STAFF = Staff(OPERATOR)
_STEADY_WRITER = next(iter(SIGNERS.values()))[1]
_STRANGER = Writer(99)
_CLEAR_OF_REPLAY = 1.25

UNPLUGGED_S = 5.0


class ScriptedSigner(StrEnum):
    """The ids that a till's programmer can send, each of which ends a request in its own way."""

    ACCEPT = "test-accept"
    REJECT = "test-reject"
    REFER = "test-refer"
    STAFF_APPROVED = "test-staff-approved"
    DECLINED = "test-declined"
    EXPIRED = "test-expired"
    LOCKED = "test-locked"
    SUSPENDED = "test-suspended"
    FAILED = "test-failed"
    BUSY = "test-busy"
    NO_PAD = "test-no-pad"
    ENROLMENT_FAILED = "test-enrolment-failed"  # the only one who is not enrolled


_SIGN_WITH_A_DASH = (ScriptedSigner.REFER, ScriptedSigner.STAFF_APPROVED)


def enrol_scripted_signers(service: Service) -> None:
    for signer in ScriptedSigner:
        if signer is not ScriptedSigner.ENROLMENT_FAILED:
            inks = [_signature_maker(signer)(attempt) for attempt in range(SAMPLES)]
            name = f"Test {signer.name.replace('_', ' ').title()}"
            service.signers.enrol(Enrolment(signer.value, name), inks, STAFF)
    service.signers.suspend(ScriptedSigner.SUSPENDED, STAFF)
    service.signers.lock_test_signer(ScriptedSigner.LOCKED)


def signatures(signer: str) -> Iterator[Ink]:
    """What whoever gives that id writes on the pad, visit after visit."""
    if signer in _SIGN_WITH_A_DASH:
        return _fresh_dashes()
    return map(
        _STRANGER.genuine if signer == ScriptedSigner.REJECT else _signature_maker(signer),
        count(SAMPLES),
    )


def _signature_maker(signer: str) -> Callable[[int], Ink]:
    if signer in _SIGN_WITH_A_DASH:
        return _dash
    if signer in SIGNERS:
        return SIGNERS[signer][1].genuine
    return (
        _STEADY_WRITER if signer in tuple(ScriptedSigner) else Writer(crc32(signer.encode()))
    ).genuine


def _dash(attempt: int) -> Ink:
    """A mark too simple to protect anything, which is referred however well it matches."""
    # The enrolled ones vary more, so that each later one lies well within their spread.
    wobble_mm = 0.9 if attempt < SAMPLES else 0.6
    time = np.linspace(0, 1, 90)
    waves = np.sin(np.pi * np.arange(2, 8)[:, None] * time)
    off_x, off_y = np.random.default_rng(attempt).normal(0, wobble_mm, (2, len(waves))) @ waves
    along = time**2 * (3 - 2 * time)
    x_mm = 20 + 50 * along + 0.6 * off_x
    y_mm = 30 - 6 * along + 4 * np.sin(2 * np.pi * along) + off_y
    pressure = 0.3 + 0.4 * np.sin(np.pi * time)
    return Ink(x_mm, y_mm, np.ones(len(time), int), 890 * time, pressure)


def _fresh_dashes() -> Iterator[Ink]:
    """Dashes without end, less any so like an earlier one that it would pass for a replay."""
    from models.copies.earlier import EarlierSignatures  # Deferred: it loads numba.

    earlier = EarlierSignatures()
    for attempt, ink in enumerate(map(_dash, count())):
        if attempt < SAMPLES or earlier.pen_gap(ink) > _CLEAR_OF_REPLAY:
            earlier.add_ink(ink)
            if attempt >= SAMPLES:
                yield ink


class SkippingClock:
    """A clock that can jump ahead, so that a till's programmer need not wait for a timeout."""

    def __init__(self) -> None:
        self.ahead_s = 0.0

    def __call__(self) -> float:
        return time.monotonic() + self.ahead_s


class ScriptedCustomer:
    """A thread that does at the terminal what each request's test signer would.

    It looks at the screen before each thing that it does, since a till may cancel at any time.
    """

    def __init__(self, kiosk: EmulatedKiosk, clock: SkippingClock) -> None:
        self._kiosk = kiosk
        self._service = kiosk.service
        self._clock = clock
        self._signatures_of = cache(signatures)
        self._scripts: dict[State, Callable[[Visit, str], None]] = {
            State.WHOSE_TURN: self._take_turn,
            State.READ_REQUEST: self._press_next,
            State.READ_DOCUMENT: self._read_document,
            State.ASK_ID: self._give_id,
            State.SIGN: self._sign_or_not,
            State.RETRY: self._press_next,
            State.REFERRED: self._be_referred,
            State.ENROL_REQUEST: self._call_staff,
            State.CONSENT: self._press_next,
            State.SAMPLE: self._sign_or_not,
            State.START_AGAIN: self._press_next,
            State.OFFER_FULLER: self._press_next,
        }
        self.thread = threading.Thread(target=self._run, name="customer", daemon=True)

    def _run(self) -> None:
        terminal = self._kiosk.terminal

        def is_called() -> bool:
            status = terminal.status
            return terminal.stopping or not (TABLE[status.state].at_rest or status.busy)

        while not terminal.stopping:
            if terminal.wait_for(is_called, 1):
                with suppress(KioskError):  # The demo was stopped, or the visit has just ended.
                    self._respond()

    def _respond(self) -> None:
        status = self._kiosk.terminal.status
        if TABLE[status.state].at_rest or status.busy:
            return
        if status.visit_id is None or status.state not in self._scripts:
            self._kiosk.press(FlowEvent.CANCEL)
            return
        visit = self._service.visits.get(status.visit_id)
        self._scripts[status.state](visit, folded(visit.signer or _new_id(visit)))

    def _press_next(self, visit: Visit, signer: str) -> None:
        self._kiosk.press(FlowEvent.NEXT)

    def _take_turn(self, visit: Visit, signer: str) -> None:
        self._clock.ahead_s += HAND_OVER_QUIET_S
        emulated_kiosk.take_turn(self._kiosk)

    def _read_document(self, visit: Visit, signer: str) -> None:
        emulated_kiosk.read_document(self._kiosk)

    def _give_id(self, visit: Visit, signer: str) -> None:
        if visit.is_capture:
            self._kiosk.press(FlowEvent.SKIP)
        elif self._service.signers.exists(ScriptedSigner.ACCEPT):
            self._kiosk.enter(ScriptedSigner.ACCEPT)
        else:
            self._kiosk.press(FlowEvent.CANCEL)

    def _sign_or_not(self, visit: Visit, signer: str) -> None:
        kiosk = self._kiosk
        match signer:
            case ScriptedSigner.DECLINED | ScriptedSigner.ENROLMENT_FAILED:
                kiosk.press(FlowEvent.CANCEL)
            case ScriptedSigner.BUSY:
                self._until_over(visit)
            case ScriptedSigner.EXPIRED:
                self._walk_off(visit)
            case ScriptedSigner.NO_PAD:
                self._unplug(visit)
            case ScriptedSigner.FAILED:
                kiosk.terminal.post(kiosk.terminal.flow.fail)
                self._until_over(visit)
            case _:
                if visit.enrolled and not visit.tries:
                    # Or the tries of earlier visits would add up to a lockout.
                    self._service.signers.unlock(signer, STAFF)
                kiosk.sign(next(self._signatures_of(signer)))

    def _until_over(self, visit: Visit) -> None:
        kiosk = self._kiosk
        kiosk.wait(
            lambda: kiosk.terminal.status.visit_id != visit.id or kiosk.state is State.RESULT
        )

    def _walk_off(self, visit: Visit) -> None:
        self._clock.ahead_s += self._service.settings.screen.timeout_s
        self._until_over(visit)

    def _unplug(self, visit: Visit) -> None:
        terminal = self._kiosk.terminal
        self._kiosk.pad.unplug()
        try:
            self._kiosk.wait(lambda: terminal.status.no_pad)
            self._walk_off(visit)
            terminal.wait_for(lambda: terminal.stopping, UNPLUGGED_S)
        finally:
            self._kiosk.pad.plug_in()

    def _be_referred(self, visit: Visit, signer: str) -> None:
        if signer == ScriptedSigner.STAFF_APPROVED:
            emulated_kiosk.sign_in(self._kiosk)
            self._kiosk.press(FlowEvent.APPROVE)
            self._kiosk.press(FlowEvent.SKIP)
            self._kiosk.enter("Identity card")
        elif signer == ScriptedSigner.REJECT:
            emulated_kiosk.sign_in(self._kiosk)
            self._kiosk.press(FlowEvent.REFUSE)
        elif signer != ScriptedSigner.REFER and visit.tries_left:
            self._kiosk.press(FlowEvent.NEXT)
        else:
            self._kiosk.press(FlowEvent.CANCEL)

    def _call_staff(self, visit: Visit, signer: str) -> None:
        kiosk = self._kiosk
        emulated_kiosk.sign_in(kiosk)
        if kiosk.state is State.ENROL_ID:
            kiosk.enter(signer)
        if kiosk.state is State.ENROL_EXISTS:
            kiosk.press(FlowEvent.REPLACE)
        elif kiosk.state is State.ENROL_NAME:
            kiosk.enter("Test Customer")
        if kiosk.state is State.HAND_OVER:
            kiosk.press(FlowEvent.NEXT)


def _new_id(visit: Visit) -> str:
    return f"customer-{visit.id[:6]}"
