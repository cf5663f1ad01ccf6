"""What is on the screen, as plain data. Only a document's page says where, or how large."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Literal

from kiosk.flow.preferences import Preferences
from kiosk.flow.states import FlowEvent, Press, State
from kiosk.locale.phrases import Words, _
from kiosk.pdf.pages import Box

if TYPE_CHECKING:  # The first screen is drawn before numpy loads.
    from kiosk.service.visits.explanation import Gauge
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
    GLOBE = "globe"
    LETTERS = "letters"


class Move(StrEnum):
    """The ways to move about in a document: the values of a MOVE press.

    UP and DOWN go on to the next page from the end of one. PLACE goes to where the person signs.
    Each of the others has a picture, as an `Icon` has.
    """

    UP = "up"
    DOWN = "down"
    LEFT = "left"
    RIGHT = "right"
    FIRST_PAGE = "first-page"
    PREVIOUS_PAGE = "previous-page"
    NEXT_PAGE = "next-page"
    LAST_PAGE = "last-page"
    ZOOM_IN = "zoom-in"
    ZOOM_OUT = "zoom-out"
    PLACE = "place"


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
    """The place to sign. `progress` is (samples done, samples asked for).

    `call` has the lines that say who is to sign, and for whom. They take the prompt's place.
    `may_cut` is false if the heading is a text to sign for, and is shown nowhere else.
    """

    heading: Words
    prompt: Words
    amount: str = ""
    problem: Words = ""
    progress: tuple[int, int] | None = None
    call: tuple[Words, ...] = ()
    may_cut: bool = True


@dataclass(frozen=True)
class ReadingBody:
    """A text of any length, which must be scrolled to its end unless it `was_read` before."""

    title: Words
    text: str
    amount: str = ""
    was_read: bool = False


@dataclass(frozen=True)
class MenuBody:
    """A title over a grid of buttons."""

    title: Words
    choices: tuple[Button, ...]
    text: Words = ""


@dataclass(frozen=True)
class OptionsBody:
    """The customer's choices of language and of how the screen behaves. `chosen` are values."""

    languages: tuple[Button, ...]
    switches: tuple[Button, ...]
    chosen: frozenset[str]

    @property
    def choices(self) -> tuple[Button, ...]:
        return (*self.languages, *self.switches)


@dataclass(frozen=True)
class ComparisonBody:
    """For staff: an attempt beside its references. `origin` says whose they are, and since when."""

    title: Words
    reason: Words
    attempt: "Ink"
    references: tuple["Ink", ...]
    references_label: Words
    origin: Words = ""
    sentences: tuple[str, ...] = ()
    gauge: "Gauge | None" = None


@dataclass(frozen=True)
class BlobMark:
    """The number of one blob of a signature's image, and where to point at it."""

    number: str
    x_px: float
    y_px: float
    area_px: float


@dataclass(frozen=True, repr=False, eq=False)
class RgbImage:
    """An image as rows of red, green and blue bytes. It equals only itself, for speed."""

    size_px: tuple[int, int]
    pixels: bytes | memoryview


@dataclass(frozen=True)
class AnalysisBody:
    """For staff: the image that the papers' pipelines saw, and what each expert made of it."""

    title: Words
    picture: RgbImage
    blobs: tuple[BlobMark, ...]
    score: float
    experts: Mapping[str, float]


@dataclass(frozen=True)
class DocumentBody:
    """The part of a document's page that is in view, and the moves that are possible from there.

    Pixels count from that part's top left corner. `picture` is None until the page is drawn, and
    lies off the corner while a drag is ahead of the drawing. `marks_px` are the places to sign.
    """

    page: int
    page_count: int
    size_px: tuple[int, int]
    picture: RgbImage | None
    picture_at_px: tuple[int, int]
    marks_px: tuple[Box, ...]
    moves: tuple[Move, ...]
    may_sign: bool = False
    title: Words = ""


@dataclass(frozen=True)
class PadCheckBody:
    """A step of the pad's check: a `mark` to touch, in shares of the screen, or else a line."""

    title: Words
    text: Words
    problem: Words = ""
    mark: tuple[float, float] | None = None


Body = (
    DocumentBody
    | PadCheckBody
    | NoticeBody
    | EntryBody
    | SigningBody
    | ReadingBody
    | MenuBody
    | OptionsBody
    | ComparisonBody
    | AnalysisBody
)


@dataclass(frozen=True)
class View:
    """One whole screen: a header, a body and a row of buttons.

    `corner` is a button in the header. `operator` is set on the screens that are for staff only.
    `warnings` stand out above the body. With no `preferences`, it has the terminal's own look.
    With `has_options`, it has the button that opens the customer's options.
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
    preferences: Preferences | None = None
    has_options: bool = False

    @property
    def countdown(self) -> Words:
        if self.state is State.FAILSAFE:
            return _("Starting again in {seconds} s.", seconds=self.closing_in_s)
        return _("Closing in {seconds} s. Tap for more time.", seconds=self.closing_in_s)

    @property
    def offered(self) -> list[Press]:
        """The presses that have an effect on this screen."""
        choices = self.body.choices if isinstance(self.body, MenuBody | OptionsBody) else ()
        buttons = (*choices, *self.buttons, self.corner)
        moves = self.body.moves if isinstance(self.body, DocumentBody) else ()
        return [
            *(Press(one.event, one.value) for one in buttons if one and one.enabled),
            *(Press(FlowEvent.MOVE, move) for move in moves),
            *([Press(FlowEvent.OPTIONS)] if self.has_options else []),
        ]


STARTING = View(State.STARTING, NoticeBody(Icon.PEN, Tone.BRAND, _("Starting"), _("One moment…")))
