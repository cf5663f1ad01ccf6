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
    """The pictures that a view can name. `screens/drawing/theme.py` draws them."""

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
    """What a colour means. The theme says which colour it is."""

    BRAND = "brand"
    PLAIN = "plain"
    GOOD = "good"
    CAUTION = "caution"
    BAD = "bad"


@dataclass(frozen=True)
class Button:
    """A button, and the event that it sends.

    Enter presses the `default` button. One that consents, approves or erases is never that.
    """

    event: FlowEvent
    label: Words
    tone: Tone = Tone.PLAIN
    value: str = ""
    enabled: bool = True
    default: bool = False


@dataclass(frozen=True)
class NoticeBody:
    """A message under an icon, such as a result."""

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
    """A text of any length, which must be scrolled to its end."""

    title: Words
    text: Words
    amount: str = ""


@dataclass(frozen=True)
class MenuBody:
    """A title over a grid of buttons."""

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
    """The number of one blob of a signature's image, and where to point at it."""

    number: str
    x_px: float
    y_px: float
    area_px: float


@dataclass(frozen=True)
class RgbImage:
    """An image as rows of red, green and blue bytes."""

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
    """One whole screen: a header, a body and a row of buttons.

    `corner` is a button in the header. `operator` is set on the screens that are for staff only.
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
        """The presses that have an effect on this screen."""
        choices = self.body.choices if isinstance(self.body, MenuBody) else ()
        buttons = (*choices, *self.buttons, self.corner)
        return [Press(one.event, one.value) for one in buttons if one and one.enabled]


STARTING = View(State.STARTING, NoticeBody(Icon.PEN, Tone.BRAND, _("Starting"), _("One moment…")))
