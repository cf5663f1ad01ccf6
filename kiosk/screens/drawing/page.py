"""A page: a view as it was drawn, with the places of its buttons and keys."""

from dataclasses import dataclass, field

from pygame import FRect, Rect, Vector2

from kiosk.flow.states import FlowEvent, Press
from kiosk.flow.view import Button, Icon, Move, Tone
from kiosk.locale.phrases import Words
from kiosk.screens.drawing.canvas import Align, Canvas, columns, rows
from kiosk.screens.drawing.theme import GROUND, KEY, OUTLINE, QUIET_TEXT, RULE, TEXT, WHITE, Colour

RADIUS = 14
# The least room beside a button's label, both sides together.
BUTTON_PADDING = 12


@dataclass(frozen=True)
class PageState:
    """Which keys are up, and how far a text has scrolled. The flow need not know either.

    `scrolled_by` counts characters, so that the place in a text outlasts a change of its size.
    """

    keys: str | None = None
    scrolled_by: int = 0
    has_seen_end: bool = False


Action = Press | PageState


@dataclass(frozen=True)
class Target:
    """A place that can be pressed, and what that does.

    Tab passes over an on-screen `key`, since whoever has a Tab key has the others too.
    """

    rect: Rect
    action: Action
    key: bool = False


@dataclass
class Page:
    """A view being drawn, and afterwards where its parts are, in pixels."""

    canvas: Canvas
    position: PageState = field(default_factory=PageState)
    targets: list[Target] = field(default_factory=list)
    paper: Rect | None = None
    document: Rect | None = None
    button_row: Rect | None = None
    scroll: dict[Move, PageState] = field(default_factory=dict)
    has_unread_text: bool = False

    def target_at(self, point_px: Vector2) -> Target | None:
        return next((each for each in self.targets if each.rect.collidepoint(point_px)), None)

    def button(self, button: Button, box: FRect, size: float = 24) -> None:
        """One that cannot be pressed differs in weight too, and not only in colour."""
        canvas = self.canvas
        if not button.enabled:
            colour = QUIET_TEXT
            canvas.panel(box, GROUND, RADIUS, edge=RULE)
        elif button.tone is Tone.PLAIN:
            colour = TEXT
            self._outlined(box, WHITE, RADIUS, OUTLINE)
        else:
            colour = WHITE
            canvas.panel(box, canvas.theme.strong(button.tone), RADIUS)
        label = box.inflate(-20 if box.width > 130 else -BUTTON_PADDING, -6)
        canvas.write(button.label, label, size, colour, bold=button.enabled)
        if button.enabled:
            self.targets.append(Target(canvas.px(box), Press(button.event, button.value)))

    def choice(self, button: Button, box: FRect, is_chosen: bool, is_switch: bool) -> None:
        """A button that stays pressed: a switch has a square for its tick, and the rest a ring."""
        canvas, brand = self.canvas, self.canvas.theme.brand
        self._outlined(box, canvas.theme.tint(Tone.BRAND) if is_chosen else WHITE, RADIUS, OUTLINE)
        mark, radius = FRect(box.left + 12, box.centery - 15, 30, 30), 6 if is_switch else 15
        if is_chosen:
            canvas.panel(mark, brand, radius)
            canvas.icon(Icon.TICK, mark.center, 24, WHITE)
        else:
            canvas.panel(mark, WHITE, radius, edge=OUTLINE, edge_width=2)
        label = FRect(mark.right + 8, box.top + 3, box.right - mark.right - 14, box.height - 6)
        canvas.write(button.label, label, 24, bold=True, align=Align.START)
        self.targets.append(Target(canvas.px(box), Press(button.event, button.value)))

    def options_button(self, box: FRect, reach: FRect | None = None, key: bool = False) -> None:
        """A globe and two letters, which need no language. A press anywhere in `reach` counts."""
        canvas = self.canvas
        self._outlined(box, WHITE, RADIUS, OUTLINE)
        split = columns if box.width > 1.5 * box.height else rows
        globe, letters = split(box.inflate(-12, -10), [1, 1], 0)
        canvas.icon(Icon.GLOBE, globe.center, 27, TEXT)
        canvas.icon(Icon.LETTERS, letters.center, 32, TEXT)
        self.targets.append(Target(canvas.px(reach or box), Press(FlowEvent.OPTIONS), key))

    def key(
        self, face: Words | Icon | Move, action: Action, box: FRect, size: float, plain: bool
    ) -> None:
        self._outlined(box, WHITE if plain else KEY, 10, RULE if plain else None)
        if isinstance(face, Icon | Move):
            self.canvas.icon(face, box.center, 30, TEXT)
        else:
            self.canvas.write(face, box, size, bold=not plain)
        self.targets.append(Target(self.canvas.px(box), action, key=True))

    def _outlined(self, box: FRect, colour: Colour, radius: float, edge: Colour | None) -> None:
        """The ground of something that can be pressed. High contrast gives each a heavy edge."""
        if self.canvas.theme.high_contrast:
            self.canvas.panel(box, colour, radius, edge=TEXT, edge_width=3)
        else:
            self.canvas.panel(box, colour, radius, edge=edge)
