"""A running terminal: service, pad reader, flow and worker. It needs no display."""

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
from kiosk.flow.flow import Flow
from kiosk.flow.states import Press, State
from kiosk.flow.worker import Call, Worker, log_failure
from kiosk.service.service import Service

ReaderFactory = Callable[[Callable[[PadEvent], None]], PadReader]

# How often timeouts are looked at when nothing else happens.
_TICK_S = 0.1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TerminalSnapshot:
    """`visit_id` is the visit on the screen. `no_pad` says why there is no `pad`."""

    state: State = State.STARTING
    pad: PadInfo | None = None
    no_pad: Disconnected | None = None
    visit_id: str | None = None
    busy: bool = True

    @property
    def ready(self) -> bool:
        return self.state not in (State.STARTING, State.FAILSAFE)


class Terminal:
    """One thread calls `step` or `run`, and it alone touches `flow`. The rest is for any thread."""

    def __init__(
        self,
        service: Service,
        make_reader: ReaderFactory,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.service = service
        self.clock = clock
        self.status = TerminalSnapshot()
        self.stopping = False
        self._inbox: SimpleQueue[Call] = SimpleQueue()
        self._stepped = threading.Condition()
        self._running = ExitStack()
        self.worker = Worker(self.post)
        self.reader = make_reader(self._deliver)
        self.flow = Flow(service, self.worker, clock, self.reader.clear_screen)
        # A screen puts itself here, to see the pen before the flow does.
        self.on_pad: Callable[[PadEvent], None] = self.flow.handle_pad_event

    def __enter__(self) -> Self:
        self.worker.start()
        self._running.callback(self.worker.stop)
        self._running.enter_context(self.reader)
        poll_soon = partial(self.post, self.flow.poller.poll_soon)
        self._running.callback(self.service.subscribe(poll_soon))
        self.flow.start()
        return self

    def __exit__(self, *exception: object) -> None:
        """The visit on the screen ends as `failed`, so that no till waits for it."""
        self.stop()
        while self.flow.busy and self.worker.alive:
            self.take(_TICK_S)
        self.flow.stop()
        self._running.close()

    @property
    def alive(self) -> bool:
        return self.reader.alive and self.worker.alive

    @property
    def is_idle(self) -> bool:
        return self.status.state in (State.IDLE, State.NO_PAD)

    def post(self, call: Call) -> None:
        """Runs `call` on the flow's thread."""
        self._inbox.put(call)

    def press(self, press: Press) -> None:
        self.post(partial(self.flow.press, press))

    def stop(self) -> None:
        """Safe in a signal handler."""
        self.stopping = True
        self.post(lambda: None)

    def run(self) -> None:
        while not self.stopping:
            self.step()

    def step(self, wait_s: float = _TICK_S, show: Call = lambda: None) -> None:
        """Sleeps until something happens, for at most `wait_s`, and deals with all that has."""
        self.take(wait_s)
        # The worker competes for the interpreter, so it gets its chores once the frame is drawn.
        for call in (self.flow.tick, show, self.flow.schedule_background_work):
            self.guarded(call)
        flow, visit = self.flow, self.flow.session.visit
        with self._stepped:
            self.status = TerminalSnapshot(
                flow.state, flow.pad, flow.no_pad, visit.id if visit else None, flow.busy
            )
            self._stepped.notify_all()

    def wait_for(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """For other threads: true as soon as `condition` holds after a step."""
        with self._stepped:
            return bool(self._stepped.wait_for(condition, timeout_s))

    def guarded(self, call: Call) -> None:
        try:
            call()
        except Exception as error:
            log_failure(error)
            self.flow.fail()

    def take(self, wait_s: float) -> bool:
        """Runs what was posted, and no more. False if nothing came within `wait_s`."""
        try:
            first = self._inbox.get(timeout=wait_s)
        except Empty:
            return False
        self.guarded(first)
        for _ in range(self._inbox.qsize()):
            self.guarded(self._inbox.get_nowait())
        return True

    def _deliver(self, event: PadEvent) -> None:
        if isinstance(event, Connected):
            _log.info("pad: %s", event.pad.identity)
        elif isinstance(event, Disconnected):
            _log.warning("no pad: %s", event)
        self.post(lambda: self.on_pad(event))
