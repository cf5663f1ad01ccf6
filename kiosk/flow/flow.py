"""Runs the table. One thread calls it, and none of its methods waits for anything."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from drivers.pen import Cause, Connected, Disconnected, PadEvent, PadInfo, PenSample
from kiosk.capture.capture import Capture
from kiosk.flow import lookout
from kiosk.flow.compose import compose
from kiosk.flow.customer_views import Surroundings
from kiosk.flow.running import ReadAhead, run_job
from kiosk.flow.session import Desk, Session
from kiosk.flow.states import AT_REST, PAPER, STAFF_ONLY, SUPERVISED, Event, Press, State
from kiosk.flow.timeouts import Patience, allowed_with_till_waiting_s
from kiosk.flow.transitions import step_for
from kiosk.flow.view import Entry, Paper, View
from kiosk.flow.visit_jobs import Finding
from kiosk.flow.worker import Worker
from kiosk.process import give_back_memory
from kiosk.service.service import Service
from kiosk.service.text import MAX_NAME
from kiosk.service.visits.visit import Outcome, Visit

# Most jobs end sooner, and saying "one moment" for them would only flicker.
_SLOW_JOB_S = 0.3
# Fitting a template competes for the interpreter, so a waiting till is answered first.
_PREPARE_AFTER_S = 0.1
_WAYS_TO_LEAVE = {Event.TIMED_OUT: Outcome.EXPIRED, Event.FAILED: Outcome.FAILED}


class Flow:
    def __init__(
        self,
        service: Service,
        worker: Worker,
        clock: Callable[[], float],
        clear_pad: Callable[[], None],
    ) -> None:
        self.state = State.STARTING
        self.session = Session()
        self.pad: PadInfo | None = None
        self.no_pad: Disconnected | None = None
        # Counts every entry into a state, the same one included. Each starts with no ink.
        self.entries = 0
        # A screen puts here what it must read from the disk to draw a text. The worker calls it.
        self.read_ahead: ReadAhead = lambda _texts: set()
        self.lookout = lookout.Lookout(service, worker, self._hear_news)
        self._service = service
        self._worker = worker
        self._clock = clock
        self._clear_pad = clear_pad
        self._settings = service.settings.screen
        self._patience = Patience(self._settings.timeout_s)
        self._news = lookout.News()
        self._busy_since_s: float | None = None
        self._prepare: tuple[float, str] | None = None
        self._failed = False
        self._pad_is_marked = True
        self._shown: tuple[object, View] | None = None

    @property
    def busy(self) -> bool:
        return self._busy_since_s is not None

    @property
    def answers_soon(self) -> bool:
        """A job is under way, and is not yet slow enough to say so."""
        return self._busy_since_s is not None and self._clock() - self._busy_since_s <= _SLOW_JOB_S

    @property
    def takes_ink(self) -> bool:
        return self.session.capture is not None and not self.busy

    @property
    def _hurried_s(self) -> float:
        """How long this screen may stand unused in front of a till's request."""
        if self._news.queued and self.pad and not self.session.open_visit:
            return allowed_with_till_waiting_s(self.state, bool(self.session.typed))
        return math.inf

    def view(self) -> View:
        """Asked for at every frame, so the same object comes back until something changes."""
        now_s, capture = self._clock(), self.session.capture
        cause = self.no_pad.cause if self.no_pad else Cause.NOT_FOUND
        around = self._settings.walk_up, self._news.refers, cause, bool(capture and capture.has_ink)
        closing_in_s = None
        if not self.busy:
            closing_in_s = self._patience.warning_s(self.state, self._hurried_s, now_s)
        waiting = self.busy and not self.answers_soon and self.state is not State.STARTING
        basis = self.state, self.session, around, closing_in_s, waiting
        if self._shown is None or self._shown[0] != basis:
            view = compose(self.state, self.session, Surroundings(*around))
            self._shown = basis, replace(view, closing_in_s=closing_in_s, waiting=waiting)
        return self._shown[1]

    def start(self) -> None:
        self._fire(Event.STARTED)

    def stop(self) -> None:
        self._leave(Outcome.FAILED)

    def press(self, press: Press) -> None:
        """Only what the view offers has any effect, and CANCEL, which is the Escape key."""
        self.stir()
        if self.busy:
            return
        view = self.view()
        if press.event is Event.TYPED:
            self._type(press.value, view)
        elif press.event is Event.RUBBED_OUT and isinstance(view.body, Paper):
            self._fire(Event.CLEAR)
        elif press.event is Event.RUBBED_OUT:
            self.session = replace(self.session, typed=self.session.typed[:-1])
        elif press in view.offered or (press.event is Event.CANCEL and self.state not in AT_REST):
            self.session = replace(self.session, choice=press.value, problem="")
            self._fire(press.event)

    def stir(self) -> None:
        """Someone is there."""
        self._patience.renew(self._clock())

    def hear_pad(self, event: PadEvent) -> None:
        if isinstance(event, PenSample):
            self._patience.notice(event, self._clock())
            self._pad_is_marked |= event.in_range
        if self.session.capture and not self.busy:
            self.session.capture.add(event)
        if isinstance(event, Connected):
            self.pad, self.no_pad, self._pad_is_marked = event.pad, None, True
        elif isinstance(event, Disconnected):
            self.pad, self.no_pad = None, event
        if not isinstance(event, PenSample):
            self.tick()

    def fail(self) -> None:
        """Leads to the failsafe screen, once any job under way has ended."""
        self._failed = True
        self.tick()

    def tick(self) -> None:
        """Acts on the time, the pad and the news."""
        if self.busy:
            return
        now_s, visit = self._clock(), self.session.open_visit
        if self._failed:
            self._failed = False
            if self.state is not State.FAILSAFE:
                self._fire(Event.FAILED)
        elif visit and self._news.ended and self._news.ended.id == visit.id:
            self.session = Session(visit=self._news.ended)
            self._fire(Event.ENDED)
        elif self.state is State.HELD and visit and _is_release(self._news.released, visit):
            self.session = Session(self._news.released, has_read=self.session.has_read)
            self._news = replace(self._news, released=None)
            self._fire(Event.RELEASED)
        elif self._patience.left_s(self.state, self._hurried_s, now_s) <= 0:
            self._fire(Event.TIMED_OUT)
        elif self.pad or self.no_pad:
            self._fire(Event.PAD_FOUND if self.pad else Event.PAD_LOST)
        if self.state is State.IDLE and self.pad and self._news.queued and not self.busy:
            self._news = replace(self._news, queued=False)
            self._fire(Event.REQUESTED)

    def hand_out_chores(self) -> None:
        """Gives the worker what nobody waits for."""
        if self.busy:
            return
        now_s = self._clock()
        if self._prepare and now_s >= self._prepare[0]:
            self._worker.submit(partial(self._service.signers.prepare, self._prepare[1]))
            self._prepare = None
        if self.state is not State.FAILSAFE:
            self.lookout.look_if_due(self.session.open_visit, now_s)

    def _hear_news(self, news: lookout.News | None) -> None:
        self._news = news or lookout.News()
        # A result is on disk, and a later failure must not make the customer doubt it.
        self._failed |= news is None and self.state is not State.RESULT
        self.tick()

    def _type(self, text: str, view: View) -> None:
        text = "".join(filter(str.isprintable, text))
        if not isinstance(view.body, Entry):
            if not (self._settings.walk_up and text.strip() and step_for(self.state, Event.TYPED)):
                return
            self.session = Session()
            self._fire(Event.TYPED)
        self.session = replace(
            self.session, typed=(self.session.typed + text)[:MAX_NAME], problem=""
        )

    def _fire(self, event: Event) -> None:
        step = step_for(self.state, event)
        if isinstance(step, State):
            self._enter(step, event)
        elif step:
            self._busy_since_s = self._clock()
            work = partial(run_job, step, self._service, self.session, self.read_ahead)
            self._worker.submit(
                work, self._finish, partial(self._finish, (Event.FAILED, self.session))
            )

    def _finish(self, finding: Finding) -> None:
        self._busy_since_s = None
        event, self.session = finding
        self._fire(event)
        self.tick()

    def _enter(self, state: State, cause: Event) -> None:
        if state in AT_REST or state is State.FAILSAFE:
            self._leave(_WAYS_TO_LEAVE.get(cause, Outcome.DECLINED))
            self._worker.submit(give_back_memory)
        session = replace(self.session, typed="", capture=None)
        if state not in STAFF_ONLY:
            staff = session.staff if state in SUPERVISED else None
            session = replace(session, desk=Desk(), staff=staff)
        if state in PAPER and self.pad:
            session = replace(session, capture=Capture(self.pad))
        if state in (State.SIGN, State.RESULT) and session.visit and session.visit.signer:
            self._prepare = self._clock() + _PREPARE_AFTER_S, session.visit.signer
        if self._pad_is_marked:
            self._pad_is_marked = False
            self._clear_pad()
        self.state, self.session = state, session
        self.entries += 1
        self.stir()

    def _leave(self, outcome: Outcome) -> None:
        if visit := self.session.open_visit:
            outcome = Outcome.ENROLMENT_FAILED if self.session.gave_up else outcome
            self._worker.submit(
                partial(lookout.leave, self._service, visit, outcome), None, self.fail
            )
        self.session = Session()


def _is_release(released: Visit | None, held: Visit) -> bool:
    """News from before the last try is about an earlier hold."""
    return released is not None and (released.id, released.tries) == (held.id, held.tries)
