"""A page: a view as it was drawn, with the places of its buttons and keys."""

from dataclasses import dataclass, field

from pygame import FRect, Rect, Vector2

from kiosk.flow.states import Press
from kiosk.flow.view import Button, Icon, Tone
from kiosk.locale.phrases import Words
from kiosk.screens.drawing.canvas import Canvas
from kiosk.screens.drawing.theme import GROUND, KEY, OUTLINE, QUIET_TEXT, RULE, TEXT, WHITE

RADIUS = 14


@dataclass(frozen=True)
class PageState:
    """Which keys are up, and how far a text has scrolled. The flow need not know either."""

    keys: str | None = None
    first_line: int = 0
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
    scroll: dict[Icon, PageState] = field(default_factory=dict)
    has_unread_text: bool = False

    def target_at(self, point_px: Vector2) -> Target | None:
        return next((each for each in self.targets if each.rect.collidepoint(point_px)), None)

    def button(self, button: Button, box: FRect, size: float = 24) -> None:
        canvas = self.canvas
        if not button.enabled:
            colour = QUIET_TEXT
            canvas.panel(box, GROUND, RADIUS, edge=RULE)
        elif button.tone is Tone.PLAIN:
            colour = TEXT
            canvas.panel(box, WHITE, RADIUS, edge=OUTLINE)
        else:
            colour = WHITE
            canvas.panel(box, canvas.theme.strong(button.tone), RADIUS)
        canvas.write(button.label, box.inflate(-20, -6), size, colour, bold=True)
        if button.enabled:
            self.targets.append(Target(canvas.px(box), Press(button.event, button.value)))

    def key(self, face: Words | Icon, action: Action, box: FRect, size: float, plain: bool) -> None:
        if plain:
            self.canvas.panel(box, WHITE, 10, edge=RULE)
        else:
            self.canvas.panel(box, KEY, 10)
        if isinstance(face, Icon):
            self.canvas.icon(face, box.center, 30, TEXT)
        else:
            self.canvas.write(face, box, size, bold=not plain)
        self.targets.append(Target(self.canvas.px(box), action, key=True))
