"""A running terminal: the service, the flow, and the threads that feed it. It needs no display.

The pad's reader, the worker and the API all put what they have into one inbox. One thread, which
is also the one that draws, empties it. That thread alone touches the flow, so the flow has no lock.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Self

from drivers.pen import Connected, Disconnected, PadEvent, PadInfo
from drivers.reader import PadReader
from kiosk.capture.pads import SavedPads
from kiosk.flow.flow import Flow
from kiosk.flow.jobs.job import FontLoader
from kiosk.flow.pad_feed import PadFeed, PadHandler
from kiosk.flow.states import Press, State
from kiosk.flow.worker import Call, Worker, log_failure
from kiosk.service.service import Service

# The reader's samples are to be the driver's own: the terminal calibrates them.
ReaderFactory = Callable[[PadHandler], PadReader]

# How often timeouts are looked at when nothing else happens.
_TICK_S = 0.1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TerminalSnapshot:
    """The terminal after its last step, for other threads to read.

    `visit_id` is the visit on the screen. `no_pad` says why there is no `pad`.
    `has_ink` holds from a signature's first stroke until its verdict.
    """

    state: State = State.STARTING
    pad: PadInfo | None = None
    no_pad: Disconnected | None = None
    visit_id: str | None = None
    busy: bool = True
    has_ink: bool = False
    has_screen: bool = True

    @property
    def ready(self) -> bool:
        return self.state not in (State.STARTING, State.FAILSAFE)

    @property
    def pad_model(self) -> str | None:
        return self.pad.model if self.pad else None


class Terminal:
    """The flow with its workers and its pad reader. As a context manager, it runs those.

    One thread calls `step` or `run`, and it alone touches `flow`. The rest is for any thread.
    """

    def __init__(
        self,
        service: Service,
        make_reader: ReaderFactory,
        load_fonts: FontLoader,
        clock: Callable[[], float] = time.monotonic,
        invites_check: bool = False,
    ) -> None:
        self.service = service
        self.clock = clock
        self.status = TerminalSnapshot()
        self.stopping = False
        self._inbox: SimpleQueue[Call | PadEvent] = SimpleQueue()
        self._stepped = threading.Condition()
        self._running = ExitStack()
        self.worker = Worker(self.post)
        # A page can take seconds to draw, which no verdict should wait behind.
        self._page_worker = Worker(self.post, "pages")
        self.reader = make_reader(self._deliver)
        self.flow = Flow(
            service, self.worker, self._page_worker, clock, self.reader.clear_screen, load_fonts
        )
        saved = SavedPads(service.store.folder, service.settings.screen.rotation)
        self._pad_feed = PadFeed(self.flow, saved, clock, invites_check)

    def __enter__(self) -> Self:
        for worker in (self._page_worker, self.worker):
            worker.start()
            self._running.callback(worker.stop)
        self._running.enter_context(self.reader)
        poll_soon = partial(self.post, self.flow.poller.poll_soon)
        self._running.callback(self.service.subscribe(poll_soon))
        self.flow.start()
        return self

    def __exit__(self, *exception: object) -> None:
        """Stops the threads. The visit on the screen ends as `failed`, so no till waits for it."""
        self.stop()
        while self.flow.busy and self.worker.alive:
            self.take(_TICK_S)
        self.flow.stop()
        self._running.close()

    @property
    def alive(self) -> bool:
        return self.reader.alive and self.worker.alive and self._page_worker.alive

    @property
    def is_idle(self) -> bool:
        return self.status.state in (State.IDLE, State.NO_PAD)

    def post(self, call: Call) -> None:
        """Runs `call` on the flow's thread."""
        self._inbox.put(call)

    def press(self, press: Press) -> None:
        self.post(partial(self.flow.press, press))

    def stop(self) -> None:
        """Asks the loop to end. It is safe in a signal handler."""
        self.stopping = True
        self.post(lambda: None)

    def run(self) -> None:
        while not self.stopping:
            self.step()

    def step(
        self, wait_s: float = _TICK_S, show: Call = lambda: None, on_pad: PadHandler | None = None
    ) -> None:
        """Sleeps until something happens, for at most `wait_s`, and deals with all that has."""
        self.take(wait_s, on_pad)
        # The worker competes for the interpreter, so background work waits for the frame.
        follow = partial(self._pad_feed.follow, on_pad or self.flow.handle_pad_event)
        for call in (self.flow.tick, follow, show, self.flow.schedule_background_work):
            self.guarded(call)
        flow, visit = self.flow, self.flow.session.visit
        has_ink = bool((capture := flow.session.input.capture) and capture.has_ink)
        with self._stepped:
            self.status = TerminalSnapshot(
                flow.state, flow.pad, flow.no_pad, visit.id if visit else None, flow.busy, has_ink
            )
            self._stepped.notify_all()

    def wait_for(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """For other threads: true as soon as `condition` holds after a step."""
        with self._stepped:
            return bool(self._stepped.wait_for(condition, timeout_s))

    def guarded(self, call: Call) -> None:
        """Runs `call`. If it raises, the kiosk goes to the failsafe screen."""
        try:
            call()
        except Exception as error:
            log_failure(error)
            self.flow.fail()

    def take(self, wait_s: float, on_pad: PadHandler | None = None) -> bool:
        """Runs what is in the inbox, and no more. False if nothing came within `wait_s`.

        The pad's events go to the flow, or to `on_pad`: a screen first tells taps from ink.
        """
        try:
            first = self._inbox.get(timeout=wait_s)
        except Empty:
            return False
        on_pad = on_pad or self.flow.handle_pad_event
        for item in [first, *(self._inbox.get_nowait() for _ in range(self._inbox.qsize()))]:
            if callable(item):
                # A job's result may open the signing screen, which must have no pad on trial.
                self.guarded(partial(self._pad_feed.follow, on_pad))
            self.guarded(item if callable(item) else partial(self._pad_feed.feed, item, on_pad))
        return True

    def _deliver(self, event: PadEvent) -> None:
        if isinstance(event, Connected):
            _log.info("pad: %s", event.pad.identity)
        elif isinstance(event, Disconnected):
            _log.warning("no pad: %s", event)
        self._inbox.put(event)
