"""Stands at a terminal that has no display, and does what each request's test signer would."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from kiosk.demo import scenes
from kiosk.demo.stage import Stage
from kiosk.demo.till_cast import STAFF, Part, signatures
from kiosk.errors import KioskError
from kiosk.flow.states import AT_REST, Event, State
from kiosk.service.visits.visit import Visit
from kiosk.store.tables.names import folded

UNPLUGGED_S = 5.0


class HurriedClock:
    """The screen's clock, so that a till's programmer need not sit through a timeout."""

    def __init__(self) -> None:
        self.ahead_s = 0.0

    def __call__(self) -> float:
        return time.monotonic() + self.ahead_s


class Customer:
    """Looks at the screen before each thing that it does, since a till may cancel at any time."""

    def __init__(self, stage: Stage, clock: HurriedClock) -> None:
        self._stage = stage
        self._service = stage.service
        self._clock = clock
        self._signatures_of = cache(signatures)
        self._acts: dict[State, Callable[[Visit, str], None]] = {
            State.READ_REQUEST: self._go_on,
            State.ASK_ID: self._give_id,
            State.SIGN: self._face_paper,
            State.RETRY: self._go_on,
            State.REFERRED: self._be_referred,
            State.ENROL_REQUEST: self._call_staff,
            State.CONSENT: self._go_on,
            State.SAMPLE: self._face_paper,
            State.START_AGAIN: self._go_on,
        }
        self.thread = threading.Thread(target=self._run, name="customer", daemon=True)

    def _run(self) -> None:
        terminal = self._stage.terminal

        def is_called() -> bool:
            status = terminal.status
            return terminal.stopping or not (status.state in AT_REST or status.busy)

        while not terminal.stopping:
            if terminal.wait_for(is_called, 1):
                with suppress(KioskError):  # The demo was stopped, or the visit has just ended.
                    self._act()

    def _act(self) -> None:
        status = self._stage.terminal.status
        if status.state in AT_REST or status.busy:
            return
        if status.visit_id is None or status.state not in self._acts:
            self._stage.press(Event.CANCEL)
            return
        visit = self._service.visits.get(status.visit_id)
        self._acts[status.state](visit, folded(visit.signer or _new_id(visit)))

    def _go_on(self, visit: Visit, signer: str) -> None:
        self._stage.press(Event.NEXT)

    def _give_id(self, visit: Visit, signer: str) -> None:
        if visit.is_capture:
            self._stage.press(Event.SKIP)
        elif self._service.signers.exists(Part.ACCEPT):
            self._stage.enter(Part.ACCEPT)
        else:
            self._stage.press(Event.CANCEL)

    def _face_paper(self, visit: Visit, signer: str) -> None:
        stage = self._stage
        match signer:
            case Part.DECLINED | Part.ENROLMENT_FAILED:
                stage.press(Event.CANCEL)
            case Part.BUSY:
                self._until_over(visit)
            case Part.EXPIRED:
                self._walk_off(visit)
            case Part.NO_PAD:
                self._unplug(visit)
            case Part.FAILED:
                stage.terminal.post(stage.terminal.flow.fail)
                self._until_over(visit)
            case _:
                if visit.enrolled and not visit.tries:
                    # Or the tries of earlier visits would add up to a lockout.
                    self._service.signers.unlock(signer, STAFF)
                stage.sign(next(self._signatures_of(signer)))

    def _until_over(self, visit: Visit) -> None:
        stage = self._stage
        stage.wait(
            lambda: stage.terminal.status.visit_id != visit.id or stage.state is State.RESULT
        )

    def _walk_off(self, visit: Visit) -> None:
        self._clock.ahead_s += self._service.settings.screen.timeout_s
        self._until_over(visit)

    def _unplug(self, visit: Visit) -> None:
        terminal = self._stage.terminal
        self._stage.pad.unplug()
        try:
            self._stage.wait(lambda: terminal.status.no_pad)
            self._walk_off(visit)
            terminal.wait_for(lambda: terminal.stopping, UNPLUGGED_S)
        finally:
            self._stage.pad.plug_in()

    def _be_referred(self, visit: Visit, signer: str) -> None:
        if signer == Part.STAFF_APPROVED:
            scenes.sign_in(self._stage)
            self._stage.press(Event.APPROVE)
            self._stage.press(Event.SKIP)
            self._stage.enter("Identity card")
        elif signer == Part.REJECT:
            scenes.sign_in(self._stage)
            self._stage.press(Event.REFUSE)
        elif signer != Part.REFER and visit.tries_left:
            self._stage.press(Event.NEXT)
        else:
            self._stage.press(Event.CANCEL)

    def _call_staff(self, visit: Visit, signer: str) -> None:
        stage = self._stage
        scenes.sign_in(stage)
        if stage.state is State.ENROL_ID:
            stage.enter(signer)
        if stage.state is State.ENROL_EXISTS:
            stage.press(Event.REPLACE)
        elif stage.state is State.ENROL_NAME:
            stage.enter("Test Customer")
        if stage.state is State.HAND_OVER:
            stage.press(Event.NEXT)


def _new_id(visit: Visit) -> str:
    return f"customer-{visit.id[:6]}"
