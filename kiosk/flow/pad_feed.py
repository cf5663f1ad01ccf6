"""What stands between the pad's reader and the screen: the calibration, and the pad's check.

Until a pad is checked, no button may be in the pen's reach. So a long press anywhere begins the
check, and its first two screens have no buttons. From the fourth corner on, the pen goes by the
calibration on trial, with which staff give their PIN. The trial lives in the session, so every
way out of the check but keeping it puts the earlier calibration back.
"""

from collections.abc import Callable
from dataclasses import replace

from drivers.calibration import PadCalibration
from drivers.pen import Connected, DataLost, Disconnected, PadEvent, PadInfo, PenSample
from kiosk.capture.pad_check import MOST_SAMPLES, PadCheck
from kiosk.capture.pads import SavedPads
from kiosk.flow.flow import Flow
from kiosk.flow.session import CheckProgress
from kiosk.flow.states import FlowEvent, State

PadHandler = Callable[[PadEvent], None]

# Longer than the slowest press of a button. The idle screen's text names it.
HOLD_S = 5.0
_MEASURING = (State.PAD_CORNERS, State.PAD_LINE)


class PadFeed:
    """Takes the driver's own events, and hands them on calibrated. It is for the flow's thread.

    With `invites`, the idle screen asks staff to check a pad that nobody has set up, or whose pen
    went far outside its area.
    """

    def __init__(
        self, flow: Flow, saved: SavedPads, clock: Callable[[], float], invites: bool
    ) -> None:
        self._flow = flow
        self._saved = saved
        self._clock = clock
        self._invites = invites
        self._pad: PadInfo | None = None
        self._calibration: PadCalibration | None = None
        # The last touch ended far outside the known area, as on a larger pad of the same name.
        self._strayed = False
        # When the pen landed, and the flow's count of entries then.
        self._landed: tuple[float, int] | None = None
        self._stroke: list[PenSample] = []
        # This touch was made for the check, and is neither ink nor a press on any other screen.
        self._is_withheld = False

    def feed(self, event: PadEvent, on_pad: PadHandler) -> None:
        if isinstance(event, Connected | Disconnected):
            self._pad = event.pad if isinstance(event, Connected) else None
            self._stroke, self._landed, self._is_withheld = [], None, False
            if self._pad:
                self._announce(self._pad, on_pad)
            else:
                on_pad(event)
        elif isinstance(event, DataLost):
            on_pad(event)
        else:
            self.follow(on_pad)
            self._take(event, on_pad)

    def follow(self, on_pad: PadHandler) -> None:
        """Keeps up with the time, and with the screen that the flow has come to."""
        flow, pad, now_s = self._flow, self._pad, self._clock()
        if pad is None:
            return
        if self._landed and self._landed[1] == flow.entries and now_s - self._landed[0] >= HOLD_S:
            flow.go_on_checking(FlowEvent.CHECK_PAD, None)
        progress = flow.session.checking
        if progress and progress.check.pad != pad:
            flow.go_on_checking(FlowEvent.PAD_LOST, None)
        if self._wanted(pad) != self._calibration:
            self._announce(pad, on_pad)
        flow.invites_check = self._invites and (self._strayed or not self._saved.has(pad))

    def _wanted(self, pad: PadInfo) -> PadCalibration | None:
        progress = self._flow.session.checking
        trial = progress.check.trial if progress and progress.check.pad == pad else None
        return trial or self._saved.calibration(pad)

    def _announce(self, pad: PadInfo, on_pad: PadHandler) -> None:
        self._calibration, self._strayed = self._wanted(pad), False
        on_pad(Connected(self._calibration.pad(pad) if self._calibration else pad))

    def _take(self, sample: PenSample, on_pad: PadHandler) -> None:
        flow = self._flow
        if sample.touching and self._landed is None:
            self._landed = self._clock(), flow.entries
        landed_here = self._landed is not None and self._landed[1] == flow.entries
        is_measured = landed_here and flow.state in _MEASURING
        self._is_withheld |= flow.state in _MEASURING
        shown = self._calibration.sample(sample) if self._calibration else sample
        if self._is_withheld and not (is_measured and flow.state is State.PAD_LINE):
            shown = replace(shown, touching=False, in_range=False, assumed=True)
        on_pad(shown)
        if sample.touching:
            if is_measured and len(self._stroke) < MOST_SAMPLES:
                self._stroke.append(sample)
            return
        if self._landed and flow.pad and not self._is_withheld:
            self._strayed = flow.pad.is_far_outside(shown)
        stroke, self._stroke, self._landed, self._is_withheld = self._stroke, [], None, False
        if stroke and is_measured and self._pad and not sample.was_hand:
            self._measure(self._pad, stroke)

    def _measure(self, pad: PadInfo, stroke: list[PenSample]) -> None:
        progress = self._flow.session.checking
        before = progress.check if progress else PadCheck(pad, self._saved.calibration(pad))
        check = before.after(stroke)
        if check.line:
            event = FlowEvent.OK
        else:
            event = FlowEvent.NEEDS_LINE if check.has_corners else FlowEvent.NEEDS_CORNER
        self._flow.go_on_checking(event, CheckProgress(check, self._saved))
