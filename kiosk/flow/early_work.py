"""Has the worker compare a signature while the hand is still on its way to "Done".

Nothing comes back from it but that it has ended, so the screen cannot show what it found.
"""

import math
from contextlib import suppress
from functools import partial

from kiosk.capture.capture import CapturedSamples
from kiosk.flow.jobs.job import REFUSALS
from kiosk.flow.session import ScreenSession
from kiosk.flow.worker import Worker
from kiosk.service.service import Service
from kiosk.service.visits.visit import Visit, VisitKind
from models.ink.ink import UnusableInkError

# With the capture's lead-out, it is longer than most lifts between strokes.
PAUSE_S = 0.08


class EarlyWork:
    """Starts one comparison for each pause in the writing, and never two at a time."""

    def __init__(self, service: Service, worker: Worker) -> None:
        self._service = service
        self._worker = worker
        self._latest: CapturedSamples | None = None
        self._due_s = math.inf
        self._working = False

    def follow(self, session: ScreenSession, now_s: float) -> None:
        """Looks at what has been written. Work on anything else stops at its next step."""
        capture = session.input.capture
        captured = capture.so_far() if capture and capture.has_ink else None
        if captured is not self._latest:
            self._latest, self._due_s = captured, now_s + PAUSE_S

    def start_if_due(self, visit: Visit | None, now_s: float) -> None:
        if visit and self._latest and now_s >= self._due_s and not self._working:
            self._due_s, self._working = math.inf, True
            work = partial(self._work, visit, self._latest)
            self._worker.submit(work, self._finish, self._finish)

    def _work(self, visit: Visit, captured: CapturedSamples) -> None:
        # Whatever is wrong, "Done" will find it again and say so.
        with suppress(UnusableInkError, *REFUSALS):
            if captured is self._latest:
                ink = captured.ink
                # An enrolment's review is so slow that "Done" could wait behind a stale one.
                if captured is self._latest and visit.request.kind is not VisitKind.ENROL:
                    self._service.visits.compare_early(visit.id, ink)

    def _finish(self, _: None = None) -> None:
        self._working = False
