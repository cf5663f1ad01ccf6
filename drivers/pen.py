"""What every driver reports: a pad, the samples of its pen, and its coming and going."""

from dataclasses import dataclass
from enum import StrEnum

MM_PER_INCH = 25.4

_BUTTONS_SHARE, _LEAST_BUTTON_MM = 0.15, 7.0
_MARGIN_SHARE, _LEAST_MARGIN_MM = 0.25, 10.0


@dataclass(frozen=True, slots=True)
class PenSample:
    """Where the pen was at one moment, and how hard it pressed.

    Millimetres from the pad's top left corner; y grows downward. They may lie outside its area.

    A pen that has left is reported once, with `in_range` false, at its last position.
    """

    time_s: float  # on the monotonic clock
    x_mm: float
    y_mm: float
    touching: bool
    pressure: float | None = None  # 0 to 1; None when the pad measures none
    in_range: bool = True
    # True when the pad or the kernel gave the time. Otherwise it is when the bytes arrived.
    clocked: bool = False
    # Bytes that made no sense, between the sample before and this one.
    junk_bytes: int = 0
    # The pad fell silent and did not send this: the pen is taken to have left.
    assumed: bool = False
    # The touch that ends here was a resting hand: it is neither ink nor a tap.
    was_hand: bool = False


@dataclass(frozen=True)
class PadInfo:
    """What is known of a pad: its name, size, rate and channels."""

    kind: str
    model: str
    width_mm: float
    height_mm: float
    has_pressure: bool
    # What the pad should send. Pads disobey, so sample times come from what they do send.
    rate_hz: float
    has_screen: bool = False  # its own, which shows the ink
    overlays_display: bool = False  # a touch screen or a pen display
    size_is_guessed: bool = False
    area_is_guessed: bool = False  # models of other sizes cannot be told from this one
    may_keep_ink: bool = False  # it may have a screen, which we cannot wipe

    @property
    def identity(self) -> str:
        """Names the pad across ports and restarts."""
        return f"{self.kind} {self.model}"

    @property
    def writing_share(self) -> float:
        """While someone signs, the strip below this share of the height stands for the buttons."""
        return max(1 - max(_BUTTONS_SHARE, _LEAST_BUTTON_MM / self.height_mm), 0.5)

    def is_far_outside(self, sample: PenSample) -> bool:
        """Too far for a stray flourish: the area is wrong, or the bytes are."""
        return any(
            max(-at_mm, at_mm - side_mm) > max(_LEAST_MARGIN_MM, _MARGIN_SHARE * side_mm)
            for at_mm, side_mm in ((sample.x_mm, self.width_mm), (sample.y_mm, self.height_mm))
        )


class Cause(StrEnum):
    """Why there is no pad: a short code that a screen can translate."""

    NOT_FOUND = "not-found"
    UNPLUGGED = "unplugged"
    NO_PERMISSION = "no-permission"
    BUSY = "busy"
    NO_ANSWER = "no-answer"
    WRONG_KIND = "wrong-kind"
    NOISE = "noise"
    CLAIMED = "claimed"
    FAULT = "fault"


@dataclass(frozen=True)
class Connected:
    """The event of a pad becoming ready."""

    pad: PadInfo


@dataclass(frozen=True)
class Disconnected:
    """The event of a pad going away."""

    cause: Cause
    message: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.message}. {self.remedy}."


@dataclass(frozen=True)
class DataLost:
    """The pad or the kernel says that samples are missing here."""

    time_s: float
    message: str


PenEvent = PenSample | DataLost
PadEvent = PenEvent | Connected | Disconnected


class PadError(Exception):
    """A pad cannot be opened or read. The message names the cause."""

    def __init__(self, cause: Cause, message: str, remedy: str) -> None:
        self.event = Disconnected(cause, message, remedy)
        super().__init__(str(self.event))
