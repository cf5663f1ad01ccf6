"""What is on the screen, as plain data. Nothing here says where, or how large."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Literal

from kiosk.flow.states import FlowEvent, Press, State
from kiosk.locale.phrases import Words, _

if TYPE_CHECKING:  # The first screen is drawn before numpy loads.
    from models.ink.ink import Ink

Keys = Literal["123", "abc", "PIN"]


class Icon(StrEnum):
    PEN = "pen"
    TICK = "tick"
    CROSS = "cross"
    PERSON = "person"
    VOUCHED = "vouched"
    SAVED = "saved"
    LOCK = "lock"
    CLOCK = "clock"
    QUESTION = "question"
    PLUG = "plug"
    WARNING = "warning"
    HIDE = "hide"
    STOP = "stop"
    BIN = "bin"
    BACKSPACE = "backspace"
    SHIFT = "shift"
    UP = "up"
    DOWN = "down"


class Tone(StrEnum):
    BRAND = "brand"
    PLAIN = "plain"
    GOOD = "good"
    CAUTION = "caution"
    BAD = "bad"


@dataclass(frozen=True)
class Button:
    """Enter presses the `default` button; one that consents, approves or erases is never that."""

    event: FlowEvent
    label: Words
    tone: Tone = Tone.PLAIN
    value: str = ""
    enabled: bool = True
    default: bool = False


@dataclass(frozen=True)
class NoticeBody:
    icon: Icon
    tone: Tone
    title: Words
    text: Words = ""
    amount: str = ""


@dataclass(frozen=True)
class EntryBody:
    """One line to type, and the keys that come up first. A PIN's holds bullets only."""

    prompt: Words
    typed: str = ""
    problem: Words = ""
    keys: Keys = "123"


@dataclass(frozen=True)
class SigningBody:
    """The place to sign. `progress` is (samples done, samples asked for)."""

    heading: Words
    prompt: Words
    amount: str = ""
    problem: Words = ""
    progress: tuple[int, int] | None = None


@dataclass(frozen=True)
class ReadingBody:
    """Text of any length."""

    title: Words
    text: Words
    amount: str = ""


@dataclass(frozen=True)
class MenuBody:
    title: Words
    choices: tuple[Button, ...]
    text: Words = ""


@dataclass(frozen=True)
class ComparisonBody:
    """For staff: an attempt beside its references. `origin` says whose they are, and since when."""

    title: Words
    reason: Words
    attempt: "Ink"
    references: tuple["Ink", ...]
    references_label: Words
    origin: Words = ""


@dataclass(frozen=True)
class BlobMark:
    number: str
    x_px: float
    y_px: float
    area_px: float


@dataclass(frozen=True)
class RgbImage:
    """Rows of red, green and blue bytes."""

    size_px: tuple[int, int]
    pixels: bytes


@dataclass(frozen=True)
class AnalysisBody:
    """For staff: the image that the papers' pipelines saw, and what each expert made of it."""

    title: Words
    picture: RgbImage
    blobs: tuple[BlobMark, ...]
    score: float
    experts: Mapping[str, float]


Body = NoticeBody | EntryBody | SigningBody | ReadingBody | MenuBody | ComparisonBody | AnalysisBody


@dataclass(frozen=True)
class View:
    """`corner` sits in the header. `operator` is set on the screens that are for staff only.

    `warnings` stand out above the body.
    """

    state: State
    body: Body
    buttons: tuple[Button, ...] = ()
    corner: Button | None = None
    merchant: str = ""
    operator: str = ""
    closing_in_s: int | None = None
    waiting: bool = False
    warnings: tuple[Words, ...] = ()

    @property
    def offered(self) -> list[Press]:
        choices = self.body.choices if isinstance(self.body, MenuBody) else ()
        buttons = (*choices, *self.buttons, self.corner)
        return [Press(one.event, one.value) for one in buttons if one and one.enabled]


STARTING = View(State.STARTING, NoticeBody(Icon.PEN, Tone.BRAND, _("Starting"), _("One moment…")))
