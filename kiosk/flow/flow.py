"""Runs the table. One thread calls it, and none of its methods waits for anything."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from drivers.pen import Cause, Connected, Disconnected, PadEvent, PadInfo, PenSample
from kiosk.capture.capture import Capture
from kiosk.flow.jobs.job import JobResult, ReadAhead, required, run_job
from kiosk.flow.session import ScreenSession, StaffSession
from kiosk.flow.states import AT_REST, PAPER, STAFF_ONLY, SUPERVISED, FlowEvent, Press, State
from kiosk.flow.transitions import step_for
from kiosk.flow.views.customer import CUSTOMER_VIEWS, ViewContext
from kiosk.flow.views.staff import STAFF_VIEWS
from kiosk.flow.views.view import EntryBody, SigningBody, View
from kiosk.flow.worker import StoreChanges, StorePoller, Worker, leave
from kiosk.process import give_back_memory
from kiosk.service.service import Service
from kiosk.service.text import MAX_NAME
from kiosk.service.visits.visit import Outcome, Visit

WARNING_S = 10
RESULT_S = 10
# With someone else's request waiting, a result stays only long enough to be read.
HURRIED_RESULT_S = 3
# Any other screen with no visit then outlasts only a pause in typing, or a teller's look up.
HURRIED_S = 5
HURRIED_STAFF_S = 20
FAILSAFE_S = 5
_BRIEF_WARNING_S = 3
# A pen left lying on the pad trembles by less than this.
_MOVED_MM = 2.0


def allowed_with_till_waiting_s(state: State, has_typed: bool) -> float:
    """How long a screen that serves no visit waits for someone, while a request waits for it."""
    if state is State.ASK_ID and not has_typed:
        return 0  # Nothing is lost, and the tap on Start may have been a stray one.
    if state is State.RESULT:
        return HURRIED_RESULT_S
    return HURRIED_STAFF_S if state in STAFF_ONLY else HURRIED_S


class IdleTimer:
    def __init__(self, timeout_s: int) -> None:
        self._timeout_s = timeout_s
        self._active_s = 0.0
        self._pen: PenSample | None = None

    def renew(self, now_s: float) -> None:
        self._active_s = now_s

    def notice(self, pen: PenSample, now_s: float) -> None:
        last = self._pen or pen
        moved = math.hypot(pen.x_mm - last.x_mm, pen.y_mm - last.y_mm) > _MOVED_MM
        if pen.touching or moved or self._pen is None:
            self._pen = pen
            self.renew(now_s)

    def left_s(self, state: State, at_most_s: float, now_s: float) -> float:
        if state in AT_REST:
            return math.inf
        allowed_s = {State.RESULT: RESULT_S, State.FAILSAFE: FAILSAFE_S}.get(state, self._timeout_s)
        return self._active_s + min(allowed_s, at_most_s) - now_s

    def warning_s(self, state: State, at_most_s: float, now_s: float) -> int | None:
        """The whole seconds to count down, once it is time to."""
        # A hurried result would be all countdown.
        left_s = self.left_s(state, math.inf if state is State.RESULT else at_most_s, now_s)
        warn_at_s = _BRIEF_WARNING_S if state is State.RESULT else WARNING_S
        if left_s > warn_at_s:
            return None
        return max(1, math.ceil(left_s))


def compose(state: State, session: ScreenSession, context: ViewContext) -> View:
    for_staff = state in STAFF_ONLY
    content = (STAFF_VIEWS if for_staff else CUSTOMER_VIEWS)[state](session, context)
    return View(
        state,
        content.body,
        content.buttons,
        content.corner,
        merchant=session.visit.merchant if session.visit else "",
        operator=required(session.staff).name if for_staff else "",
        warnings=content.warnings,
    )


# Most jobs end sooner, and saying "one moment" for them would only flicker.
_SLOW_JOB_S = 0.3
# Fitting a template competes for the interpreter, so a waiting till is answered first.
_PREPARE_AFTER_S = 0.1
_WAYS_TO_LEAVE = {FlowEvent.TIMED_OUT: Outcome.EXPIRED, FlowEvent.FAILED: Outcome.FAILED}


class Flow:
    def __init__(
        self,
        service: Service,
        worker: Worker,
        clock: Callable[[], float],
        clear_pad: Callable[[], None],
    ) -> None:
        self.state = State.STARTING
        self.session = ScreenSession()
        self.pad: PadInfo | None = None
        self.no_pad: Disconnected | None = None
        # Counts every entry into a state, the same one included. Each starts with no ink.
        self.entries = 0
        # A screen puts here what it must read from the disk to draw a text. The worker calls it.
        self.read_ahead: ReadAhead = lambda _texts: set()
        self.poller = StorePoller(service, worker, self._take_changes)
        self._service = service
        self._worker = worker
        self._clock = clock
        self._clear_pad = clear_pad
        self._settings = service.settings.screen
        self._idle_timer = IdleTimer(self._settings.timeout_s)
        self._changes = StoreChanges()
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
        if self._changes.queued and self.pad and not self.session.open_visit:
            return allowed_with_till_waiting_s(self.state, bool(self.session.typed))
        return math.inf

    def view(self) -> View:
        """Asked for at every frame, so the same object comes back until something changes."""
        now_s, capture = self._clock(), self.session.capture
        cause = self.no_pad.cause if self.no_pad else Cause.NOT_FOUND
        context = (
            self._settings.walk_up,
            self._changes.refers,
            cause,
            bool(capture and capture.has_ink),
        )
        closing_in_s = None
        if not self.busy:
            closing_in_s = self._idle_timer.warning_s(self.state, self._hurried_s, now_s)
        waiting = self.busy and not self.answers_soon and self.state is not State.STARTING
        basis = self.state, self.session, context, closing_in_s, waiting
        if self._shown is None or self._shown[0] != basis:
            view = compose(self.state, self.session, ViewContext(*context))
            self._shown = basis, replace(view, closing_in_s=closing_in_s, waiting=waiting)
        return self._shown[1]

    def start(self) -> None:
        self._fire(FlowEvent.STARTED)

    def stop(self) -> None:
        self._leave(Outcome.FAILED)

    def press(self, press: Press) -> None:
        """Only what the view offers has any effect, and CANCEL, which is the Escape key."""
        self.note_activity()
        if self.busy:
            return
        view = self.view()
        if press.event is FlowEvent.TYPED:
            self._type(press.value, view)
        elif press.event is FlowEvent.RUBBED_OUT and isinstance(view.body, SigningBody):
            self._fire(FlowEvent.CLEAR)
        elif press.event is FlowEvent.RUBBED_OUT:
            self.session = replace(self.session, typed=self.session.typed[:-1])
        elif press in view.offered or (
            press.event is FlowEvent.CANCEL and self.state not in AT_REST
        ):
            self.session = replace(self.session, choice=press.value, problem="")
            self._fire(press.event)

    def note_activity(self) -> None:
        """Someone is there."""
        self._idle_timer.renew(self._clock())

    def handle_pad_event(self, event: PadEvent) -> None:
        if isinstance(event, PenSample):
            self._idle_timer.notice(event, self._clock())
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
                self._fire(FlowEvent.FAILED)
        elif visit and self._changes.ended and self._changes.ended.id == visit.id:
            self.session = ScreenSession(visit=self._changes.ended)
            self._fire(FlowEvent.ENDED)
        elif self.state is State.HELD and visit and _is_release(self._changes.released, visit):
            self.session = ScreenSession(self._changes.released, has_read=self.session.has_read)
            self._changes = replace(self._changes, released=None)
            self._fire(FlowEvent.RELEASED)
        elif self._idle_timer.left_s(self.state, self._hurried_s, now_s) <= 0:
            self._fire(FlowEvent.TIMED_OUT)
        elif self.pad or self.no_pad:
            self._fire(FlowEvent.PAD_FOUND if self.pad else FlowEvent.PAD_LOST)
        if self.state is State.IDLE and self.pad and self._changes.queued and not self.busy:
            self._changes = replace(self._changes, queued=False)
            self._fire(FlowEvent.REQUESTED)

    def schedule_background_work(self) -> None:
        """Gives the worker what nobody waits for."""
        if self.busy:
            return
        now_s = self._clock()
        if self._prepare and now_s >= self._prepare[0]:
            self._worker.submit(partial(self._service.signers.prepare, self._prepare[1]))
            self._prepare = None
        if self.state is not State.FAILSAFE:
            self.poller.poll_if_due(self.session.open_visit, now_s)

    def _take_changes(self, changes: StoreChanges | None) -> None:
        self._changes = changes or StoreChanges()
        # A result is on disk, and a later failure must not make the customer doubt it.
        self._failed |= changes is None and self.state is not State.RESULT
        self.tick()

    def _type(self, text: str, view: View) -> None:
        text = "".join(filter(str.isprintable, text))
        if not isinstance(view.body, EntryBody):
            if not (
                self._settings.walk_up and text.strip() and step_for(self.state, FlowEvent.TYPED)
            ):
                return
            self.session = ScreenSession()
            self._fire(FlowEvent.TYPED)
        self.session = replace(
            self.session, typed=(self.session.typed + text)[:MAX_NAME], problem=""
        )

    def _fire(self, event: FlowEvent) -> None:
        step = step_for(self.state, event)
        if isinstance(step, State):
            self._enter(step, event)
        elif step:
            self._busy_since_s = self._clock()
            work = partial(run_job, step, self._service, self.session, self.read_ahead)
            self._worker.submit(
                work, self._finish, partial(self._finish, (FlowEvent.FAILED, self.session))
            )

    def _finish(self, finding: JobResult) -> None:
        self._busy_since_s = None
        event, self.session = finding
        self._fire(event)
        self.tick()

    def _enter(self, state: State, cause: FlowEvent) -> None:
        if state in AT_REST or state is State.FAILSAFE:
            self._leave(_WAYS_TO_LEAVE.get(cause, Outcome.DECLINED))
            self._worker.submit(give_back_memory)
        session = replace(self.session, typed="", capture=None)
        if state not in STAFF_ONLY:
            staff = session.staff if state in SUPERVISED else None
            session = replace(session, desk=StaffSession(), staff=staff)
        if state in PAPER and self.pad:
            session = replace(session, capture=Capture(self.pad))
        if state in (State.SIGN, State.RESULT) and session.visit and session.visit.signer:
            self._prepare = self._clock() + _PREPARE_AFTER_S, session.visit.signer
        if self._pad_is_marked:
            self._pad_is_marked = False
            self._clear_pad()
        self.state, self.session = state, session
        self.entries += 1
        self.note_activity()

    def _leave(self, outcome: Outcome) -> None:
        if visit := self.session.open_visit:
            outcome = Outcome.ENROLMENT_FAILED if self.session.gave_up else outcome
            self._worker.submit(partial(leave, self._service, visit, outcome), None, self.fail)
        self.session = ScreenSession()


def _is_release(released: Visit | None, held: Visit) -> bool:
    """News from before the last try is about an earlier hold."""
    return released is not None and (released.id, released.tries) == (held.id, held.tries)
