"""What a pad's reader tells the application."""

from dataclasses import dataclass
from enum import StrEnum

from drivers.pen import PadInfo, PenSample


class Cause(StrEnum):
    """Why there is no pad: a short code that a screen can translate."""

    NOT_FOUND = "not-found"
    UNPLUGGED = "unplugged"
    NO_PERMISSION = "no-permission"
    BUSY = "busy"
    NO_ANSWER = "no-answer"
    WRONG_KIND = "wrong-kind"
    CLAIMED = "claimed"
    FAULT = "fault"


@dataclass(frozen=True)
class Connected:
    pad: PadInfo


@dataclass(frozen=True)
class Disconnected:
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
    def __init__(self, cause: Cause, message: str, remedy: str) -> None:
        self.event = Disconnected(cause, message, remedy)
        super().__init__(str(self.event))
