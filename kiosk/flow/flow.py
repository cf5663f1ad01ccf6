"""Runs the state machine of `transitions.py`, and keeps its timeouts."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from drivers.pen import Cause, Connected, Disconnected, PadEvent, PadInfo, PenSample
from kiosk.capture.capture import Capture
from kiosk.flow.early_work import EarlyWork
from kiosk.flow.idle_timer import IdleTimer
from kiosk.flow.jobs import visit_jobs
from kiosk.flow.jobs.job import FontLoader, JobResult, run_job
from kiosk.flow.preferences import Preferences
from kiosk.flow.reading.layout import DocumentLayout
from kiosk.flow.reading.reader import DocumentReader
from kiosk.flow.session import CheckProgress, ScreenSession, StaffRecords, required
from kiosk.flow.states import FlowEvent, Press, State
from kiosk.flow.transitions import (
    HAS_OPTIONS,
    PAD_CHECK,
    STAFF_ONLY,
    SUPERVISED,
    TABLE,
    Row,
    step_for,
)
from kiosk.flow.view import EntryBody, Move, View
from kiosk.flow.views.customer import CUSTOMER_VIEWS, ViewContext
from kiosk.flow.views.id_name import with_id_name
from kiosk.flow.views.options import options_view
from kiosk.flow.views.pad_check import PAD_CHECK_VIEWS
from kiosk.flow.views.staff import STAFF_VIEWS
from kiosk.flow.worker import StoreChanges, StorePoller, Worker
from kiosk.kernels import compiling
from kiosk.process import give_back_memory
from kiosk.service.service import Service
from kiosk.service.text import MAX_NAME
from kiosk.service.visits.visit import Outcome, Visit

# Most jobs end sooner, and saying "one moment" for them would only flicker.
_SLOW_JOB_S = 0.3
# Fitting a template competes for the interpreter, so a waiting till is answered first.
_PREPARE_AFTER_S = 0.1
# Time enough to press Start. Any longer, and the choice would be the next person's.
_IDLE_CHOICE_S = 15
# For a terminal that has no display.
_USUAL_PAGE_AREA_PX = (660, 440)
_PUBLIC_VIEWS = CUSTOMER_VIEWS | PAD_CHECK_VIEWS
_WAYS_TO_LEAVE = {FlowEvent.TIMED_OUT: Outcome.EXPIRED, FlowEvent.FAILED: Outcome.FAILED}


def compose(state: State, session: ScreenSession, context: ViewContext) -> View:
    """Makes the view that a state shows of a session."""
    for_staff = state in STAFF_ONLY
    content = (STAFF_VIEWS if for_staff else _PUBLIC_VIEWS)[state](session, context)
    return View(
        state,
        content.body if for_staff else with_id_name(content.body, context.id_name),
        content.buttons,
        content.corner,
        merchant=session.visit.merchant if session.visit else "",
        operator=required(session.login.staff).name if for_staff else "",
        warnings=content.warnings,
        preferences=context.preferences,
        has_options=state in HAS_OPTIONS and not context.awaits_quiet,
    )


class Flow:
    """The running state machine: the state, the session, and the job under way.

    One thread calls it, and none of its methods waits for anything.
    """

    def __init__(
        self,
        service: Service,
        worker: Worker,
        page_worker: Worker,
        clock: Callable[[], float],
        clear_pad: Callable[[], None],
        load_fonts: FontLoader,
    ) -> None:
        self.state = State.STARTING
        self.session = ScreenSession()
        self.pad: PadInfo | None = None
        self.no_pad: Disconnected | None = None
        self.invites_check = False
        # Counts every entry into a state, the same one included. Each starts with no ink.
        self.entries = 0
        # The customer's options cover the screen. That is no entry, so ink and place are kept.
        self.shows_options = False
        self.poller = StorePoller(service, worker, self._take_changes)
        # Set while the visit on the screen has a document. The screen says how much room it has.
        self.document: DocumentReader | None = None
        self.page_area_px = _USUAL_PAGE_AREA_PX
        self._service = service
        self._worker = worker
        self._page_worker = page_worker
        self._early_work = EarlyWork(service, worker)
        self._quiet_at_s = -math.inf
        self._clock = clock
        self._clear_pad = clear_pad
        self._load_fonts = load_fonts
        self._settings = service.settings.screen
        # They outlive a session, which a job may replace while its customer is still there.
        self._chosen = self._usual = Preferences(self._settings.language)
        self._last_visit_id: str | None = None
        self._idle_timer = IdleTimer(clock)
        self._changes = StoreChanges()
        self._busy_since_s: float | None = None
        # When to load whose templates.
        self._prepare: tuple[float, str] | None = None
        # This screen shows a request, and the service has not yet been told.
        self._must_note_shown = False
        self._failed = False
        self._pad_is_marked = True
        self._last_view: tuple[object, View] | None = None

    @property
    def row(self) -> Row:
        return TABLE[self.state]

    @property
    def busy(self) -> bool:
        return self._busy_since_s is not None

    @property
    def answers_soon(self) -> bool:
        """A job is under way, and is not yet slow enough to say so."""
        return self._busy_since_s is not None and self._clock() - self._busy_since_s <= _SLOW_JOB_S

    @property
    def takes_ink(self) -> bool:
        return self.session.input.capture is not None and not (self.busy or self.shows_options)

    @property
    def preferences(self) -> Preferences:
        """Those in force on this screen. Staff have the terminal's own."""
        return self._chosen if self.state in HAS_OPTIONS else self._usual

    def view(self) -> View:
        """What to show now. It is asked for at every frame, and is made again only on a change."""
        capture = self.session.input.capture
        context = ViewContext(
            walk_up=self._settings.walk_up,
            refers=self._changes.refers,
            no_pad=self.no_pad.cause if self.no_pad else Cause.NOT_FOUND,
            invites_check=self.invites_check,
            pad_may_keep_ink=bool(self.pad and self.pad.may_keep_ink),
            has_ink=bool(capture and capture.has_ink),
            preferences=self.preferences,
            id_name=self._settings.id_name_in(self.preferences.language),
            awaits_quiet=self._awaits_quiet,
            document=self._reading.body if self._reading else None,
            compiled_percent=compiling.percent if self.state is State.STARTING else None,
        )
        closing_in_s = None if self.busy else self._countdown_s()
        waiting = self.busy and not self.answers_soon and self.state is not State.STARTING
        basis = self.state, self.session, context, closing_in_s, waiting, self.shows_options
        if self._last_view is None or self._last_view[0] != basis:
            if self.shows_options:
                view = options_view(self.state, self._chosen, self._settings.offered_languages)
            else:
                view = compose(self.state, self.session, context)
            self._last_view = basis, replace(view, closing_in_s=closing_in_s, waiting=waiting)
        return self._last_view[1]

    def start(self) -> None:
        self._fire(FlowEvent.STARTED)

    def stop(self) -> None:
        self._leave(Outcome.FAILED)

    def press(self, press: Press) -> None:
        """Acts on a button or key. Only what the view offers has any effect, and Escape."""
        self.note_activity()
        if self.busy or self._awaits_quiet:
            return
        self._note_shown()
        view, given = self.view(), self.session.input
        is_escape = press.event is FlowEvent.CANCEL and not self.row.at_rest
        if self.shows_options:
            self._press_in_options(press, view)
        elif press.event is FlowEvent.OPTIONS:
            self.shows_options = view.has_options
        elif press.event is FlowEvent.TYPED:
            self._type(press.value, view)
        elif press.event is FlowEvent.RUBBED_OUT and self.row.takes_ink:
            self._fire(FlowEvent.CLEAR)
        elif press.event is FlowEvent.RUBBED_OUT:
            self.session = self.session.with_typed(given.typed[:-1])
        elif press.event is FlowEvent.MOVE:
            if self._reading and press in view.offered:
                self._reading.move(Move(press.value))
        elif press in view.offered or is_escape:
            given = replace(given, choice=press.value, problem="", language=self._chosen.language)
            self.session = replace(self.session, input=given)
            self._fire(press.event)

    def drag_page(self, right_px: float, down_px: float) -> None:
        self.note_activity()
        if self._reading and not self.busy:
            self._reading.drag(right_px, down_px)

    def note_activity(self) -> None:
        """Someone is there, so the timeout starts again, and so does any wait for quiet."""
        self._idle_timer.restart()
        if self._awaits_quiet:
            self._quiet_at_s = self._clock() + self.row.quiet_first_s

    def handle_pad_event(self, event: PadEvent) -> None:
        if isinstance(event, PenSample):
            self._idle_timer.restart_if_used(event)
            self._pad_is_marked |= event.in_range
            if self.shows_options:  # The pen points, but its samples still keep the ink's time.
                event = replace(event, touching=False)
        if self.session.input.capture and not self.busy:
            self.session.input.capture.add(event)
        if isinstance(event, Connected):
            self.pad, self.no_pad, self._pad_is_marked = event.pad, None, True
        elif isinstance(event, Disconnected):
            self.pad, self.no_pad = None, event
        if not isinstance(event, PenSample):
            self.tick()

    def go_on_checking(self, event: FlowEvent, checking: CheckProgress | None) -> None:
        """Takes the pad's check a step further, if this screen has that step."""
        if self._accepts(event) and not self.shows_options:
            self.session = replace(self.session, checking=checking)
            self._fire(event)

    def fail(self) -> None:
        """Leads to the failsafe screen, once any job under way has ended."""
        self._failed = True
        self.tick()

    def tick(self) -> None:
        """Fires the events that happen by themselves: from the time, the pad and the store."""
        if self.busy:
            return
        if self.row.at_rest and self._idle_timer.idle_s > self._idle_choice_s:
            self._chosen, self.shows_options = self._usual, False
        visit, changes = self.session.open_visit, self._changes
        if self._failed:
            self._failed = False
            if self.state is not State.FAILSAFE:
                self._fire(FlowEvent.FAILED)
        elif visit and changes.ended and changes.ended.id == visit.id:
            self.session = ScreenSession(changes.ended, group_outcome=changes.group_outcome)
            self._fire(FlowEvent.ENDED)
        elif visit and self._accepts(FlowEvent.RELEASED) and _is_release(changes.released, visit):
            self.session = ScreenSession(changes.released)
            self._changes = replace(changes, released=None)
            self._fire(FlowEvent.RELEASED)
        elif self.document and self.document.has_failed and self._accepts(FlowEvent.PAGE_FAILED):
            self._fire(FlowEvent.PAGE_FAILED)
        elif self._left_s(self._holds_up_queue) <= 0:
            self._fire(FlowEvent.TIMED_OUT)
        elif self.pad or self.no_pad:
            self._fire(FlowEvent.PAD_FOUND if self.pad else FlowEvent.PAD_LOST)
        if self._changes.queued and self.pad and self._accepts(FlowEvent.REQUESTED):
            self._changes = replace(self._changes, queued=False)
            self._fire(FlowEvent.REQUESTED)

    def schedule_background_work(self) -> None:
        """Gives the worker what nobody waits for. Call it once the view has been drawn."""
        now_s = self._clock()
        self._early_work.follow(self.session, now_s)
        if self.busy:
            return
        self._note_shown()
        if self._reading:
            self._note_page(self._reading)
            self._reading.draw_ahead()
        if self._prepare and now_s >= self._prepare[0]:
            self._worker.submit(partial(self._service.signers.prepare, self._prepare[1]))
            self._prepare = None
        self._early_work.start_if_due(self.session.open_visit, now_s)
        if self.state is not State.FAILSAFE:
            self.poller.poll_if_due(self.session.open_visit, now_s)

    @property
    def _reading(self) -> DocumentReader | None:
        is_in_view = self.state is State.READ_DOCUMENT and not self.shows_options
        return self.document if is_in_view else None

    @property
    def _awaits_quiet(self) -> bool:
        return self._clock() < self._quiet_at_s

    @property
    def _idle_choice_s(self) -> float:
        """How long a choice on the idle screen outlasts the last touch."""
        if self.shows_options:
            return self._settings.timeout_s
        return _IDLE_CHOICE_S * self._chosen.time_factor

    @property
    def _holds_up_queue(self) -> bool:
        """A request waits for this screen, which serves no visit."""
        return bool(self._changes.queued and self.pad and not self.session.open_visit)

    def _left_s(self, for_queue: bool) -> float:
        """The time until this screen closes, unless someone acts."""
        if self.row.at_rest:
            return math.inf
        timeout = self.row.timeout
        allowed_s = timeout.times * (timeout.idle_s or self._settings.timeout_s)
        if for_queue:
            yields = timeout.yields_if_untyped and not self.session.input.typed
            allowed_s = 0 if yields else min(allowed_s, timeout.queued_s)
        return allowed_s * self.preferences.time_factor - self._idle_timer.idle_s

    def _countdown_s(self) -> int | None:
        """The whole seconds to count down, once it is time to."""
        timeout = self.row.timeout
        left_s = self._left_s(self._holds_up_queue and timeout.counts_down_when_queued)
        # The shortest timeout that an owner can set would otherwise be all countdown.
        countdown_s = min(timeout.countdown_s, self._settings.timeout_s / 2)
        return None if left_s > countdown_s else max(1, math.ceil(left_s))

    def _note_shown(self) -> None:
        """The worker keeps its order, so this is on disk before a signature is judged."""
        if self._must_note_shown and (visit := self.session.open_visit):
            language = self._chosen.language
            work = partial(visit_jobs.note_shown_above_paper, self._service, visit, language)
            self._worker.submit(work, failed=self.fail)
        self._must_note_shown = False

    def _note_page(self, reader: DocumentReader) -> None:
        """Only a page that has been through a frame counts, and not one that was turned past."""
        if reader.note_on_screen():
            pages = frozenset(reader.pages_shown)
            self.session = self.session.with_reading(pages_shown=pages)
            work = partial(visit_jobs.note_pages, self._service, reader.visit_id, pages)
            self._worker.submit(work, failed=self.fail)

    def _reader_for(self, session: ScreenSession) -> DocumentReader | None:
        visit, sizes = session.open_visit, session.reading.page_sizes
        if not (visit and visit.document and sizes):
            return None
        if self.document and self.document.visit_id == visit.id:
            if self.state is not State.READ_DOCUMENT:
                self.document.drop_pictures()
            return self.document
        layout = DocumentLayout(sizes, visit.document.places, self.page_area_px)
        draw = partial(self._service.screen.render_page, visit)
        reader = DocumentReader(visit.id, layout, draw, self._page_worker)
        reader.draw_ahead()
        return reader

    def _take_changes(self, changes: StoreChanges | None) -> None:
        self._changes = changes or StoreChanges()
        self._failed |= changes is None and self.row.needs_store
        self.tick()

    def _press_in_options(self, press: Press, view: View) -> None:
        if press.event is FlowEvent.PREFER and press in view.offered:
            self._chosen = self._chosen.after(press.value)
        elif press.event in (FlowEvent.OPTIONS, FlowEvent.CANCEL):
            self.shows_options, self._must_note_shown = False, self.row.shows_request
        elif press.event is FlowEvent.TYPED and press.value.strip() and not self.row.takes_ink:
            # A card or barcode reader does not look at the screen.
            self.shows_options = False
            self._type(press.value, self.view())

    def _type(self, text: str, view: View) -> None:
        text = "".join(filter(str.isprintable, text))
        if not isinstance(view.body, EntryBody):
            # A card or barcode reader can start a visit by typing an id.
            may_start = self._settings.walk_up and not self.session.group_goes_on
            if not (may_start and text.strip() and self._accepts(FlowEvent.TYPED)):
                return
            if not self.row.at_rest:  # The last customer's result is still on the screen.
                self._chosen = self._usual
            self.session = ScreenSession()
            self._fire(FlowEvent.TYPED)
        typed = (self.session.input.typed + text)[:MAX_NAME]
        self.session = self.session.with_typed(typed).with_problem("")

    def _accepts(self, event: FlowEvent) -> bool:
        return not self.busy and step_for(self.state, event) is not None

    def _fire(self, event: FlowEvent) -> None:
        step = step_for(self.state, event)
        if isinstance(step, State):
            self._enter(step, event)
        elif step:
            self._busy_since_s = self._clock()
            work = partial(run_job, step, self._service, self.session, self._load_fonts)
            failed = partial(self._finish_job, (FlowEvent.FAILED, self.session))
            self._worker.submit(work, self._finish_job, failed)

    def _finish_job(self, result: JobResult) -> None:
        self._busy_since_s = None
        event, self.session = result
        self._fire(event)
        self.tick()

    def _enter(self, state: State, cause: FlowEvent) -> None:
        row = TABLE[state]
        if row.at_rest or state is State.FAILSAFE:
            self._leave(_WAYS_TO_LEAVE.get(cause, Outcome.DECLINED))
            self._worker.submit(give_back_memory)
        session = self.session
        capture = Capture(self.pad, has_buttons=True) if row.takes_ink and self.pad else None
        session = replace(session, input=replace(session.input, typed="", capture=capture))
        if state not in PAD_CHECK:
            session = replace(session, checking=None)
        if state not in STAFF_ONLY:
            session = replace(session, records=StaffRecords())
            if state not in SUPERVISED:
                session = replace(session, login=replace(session.login, staff=None))
        if row.prepares_signer and session.visit and session.visit.signer:
            self._prepare = self._clock() + _PREPARE_AFTER_S, session.visit.signer
        self._must_note_shown = row.shows_request
        if self._pad_is_marked:
            self._pad_is_marked = False
            self._clear_pad()
        self.state, self.session = state, session
        self._follow_customer()
        self.document = self._reader_for(session)
        self._quiet_at_s = self._clock() + row.quiet_first_s
        self.entries += 1
        self.note_activity()

    def _follow_customer(self) -> None:
        """One customer's preferences end before the next comes, whose till may ask for others."""
        visit, self.shows_options = self.session.visit, False
        if self.row.at_rest or self.state is State.MENU:
            self._chosen, self._last_visit_id = self._usual, None
        elif visit and visit.id != self._last_visit_id:
            self._chosen = self._chosen.as_asked(visit.request, self._settings.offered_languages)
            self._last_visit_id = visit.id

    def _leave(self, outcome: Outcome) -> None:
        if visit := self.session.open_visit:
            outcome = Outcome.ENROLMENT_FAILED if self.session.enrolling.gave_up else outcome
            leave = partial(self._service.screen.leave, visit.id, outcome)
            self._worker.submit(leave, failed=self.fail)
        self.session = ScreenSession()


def _is_release(released: Visit | None, held: Visit) -> bool:
    """A release that was seen before the last try is about an earlier hold."""
    return released is not None and (released.id, released.tries) == (held.id, held.tries)
