"""Draws a whole view: header, body and buttons."""

from dataclasses import replace

import pygame
from pygame import FRect

from kiosk.errors import RefusedError
from kiosk.flow.preferences import Preferences
from kiosk.flow.states import FlowEvent, Press
from kiosk.flow.view import (
    AnalysisBody,
    Button,
    ComparisonBody,
    DocumentBody,
    EntryBody,
    MenuBody,
    NoticeBody,
    OptionsBody,
    PadCheckBody,
    ReadingBody,
    SigningBody,
    Tone,
    View,
)
from kiosk.flow.views.wording import is_long_name
from kiosk.locale.phrases import _
from kiosk.screens.drawing import bodies
from kiosk.screens.drawing.canvas import (
    SMALLEST_TEXT,
    Align,
    Canvas,
    columns,
    off_bottom,
    off_left,
    off_right,
    off_top,
    scaled_on_white,
)
from kiosk.screens.drawing.document import draw_document, page_area_px
from kiosk.screens.drawing.pad_check import draw_pad_check
from kiosk.screens.drawing.page import BUTTON_PADDING, Page, PageState, Target
from kiosk.screens.drawing.reading import draw_reading
from kiosk.screens.drawing.theme import (
    GROUND,
    QUIET_TEXT,
    RULE,
    STAFF_HEADER,
    TEXT,
    WHITE,
    theme_for,
)
from kiosk.settings import ScreenSettings

_HEADER = 60
_BUTTONS = 68
_MARGIN = 16
_OPTIONS_IN_HEADER, _OPTIONS_IN_ROW = 84, 62
_READ_FIRST = Button(FlowEvent.NEXT, _("Read to the end first"), enabled=False)


class Painter:
    """Draws views on one surface, with the terminal's name, logo and colour."""

    def __init__(self, surface: pygame.Surface, name: str, settings: ScreenSettings) -> None:
        self._settings = settings
        self._canvas = self._canvas_for(surface, None)
        self._name = name or ("" if settings.logo else "sigkiosk")
        self._logo = self._load_logo(settings)
        self.unit_px = self._canvas.unit_px
        self.page_area_px = page_area_px(self._canvas)

    def draw(self, view: View, position: PageState, buttons_on_top: bool = False) -> Page:
        canvas = self._canvas = self._canvas_for(self._canvas.surface, view.preferences)
        page = Page(canvas, position)
        if isinstance(view.body, DocumentBody):
            draw_document(page, view, view.body)
            return page
        if isinstance(view.body, PadCheckBody):
            draw_pad_check(page, view.body)
            return page
        header, box = off_top(canvas.box, _HEADER)
        canvas.fill(box, GROUND)
        box = box.inflate(-2 * _MARGIN, -2 * _MARGIN + 4).move(0, -2)
        row = None
        if view.buttons:
            row, box = (off_top if buttons_on_top else off_bottom)(box, _BUTTONS, 12)
        for warning in view.warnings:
            box = bodies.draw_warning(canvas, warning, box)
        _body(page, view, box)
        # Only the layout knows whether a text fits, so this rule cannot be the flow's.
        if page.has_unread_text:
            held = (_READ_FIRST if one.event is FlowEvent.NEXT else one for one in view.buttons)
            view = replace(view, buttons=tuple(held))
        if row:
            _buttons(page, view, row)
        self._header(page, view, header)
        return page

    def _canvas_for(self, surface: pygame.Surface, preferences: Preferences | None) -> Canvas:
        wanted = preferences or Preferences(self._settings.language)
        theme = theme_for(self._settings.colour, wanted.high_contrast)
        return Canvas(surface, theme, wanted.language, wanted.large_text)

    def _header(self, page: Page, view: View, box: FRect) -> None:
        canvas = self._canvas
        inside = box.inflate(-2 * _MARGIN - 8, -4)
        if view.closing_in_s is not None:
            canvas.fill(box, canvas.theme.strong(Tone.CAUTION))
            canvas.write(view.countdown, inside, 22, WHITE, bold=True)
            return
        canvas.fill(box, STAFF_HEADER if view.operator else WHITE)
        canvas.fill(off_bottom(box, 1)[0], STAFF_HEADER if view.operator else RULE)
        if view.has_options and not page.paper:
            reach, box = off_right(box, _OPTIONS_IN_HEADER + _MARGIN)
            inside = _corner(page, view, inside.clip(box.inflate(-24, 0)), box.right)
            page.options_button(off_left(reach, _OPTIONS_IN_HEADER)[0].inflate(0, -16), reach)
        else:
            inside = _corner(page, view, inside, box.right)
        if view.operator:
            title = _("Staff: {operator}", operator=view.operator)
            canvas.write(title, inside, 22, WHITE, bold=True, align=Align.START)
            return
        self._name_and_logo(view.merchant, inside)

    def _name_and_logo(self, merchant: str, box: FRect) -> None:
        """A merchant's short name is shown nowhere else, so the logo gives way to it."""
        canvas, name = self._canvas, merchant or self._name
        may_cut = not merchant or is_long_name(merchant)
        if self._logo:
            place, rest = off_left(box, self._logo.width / canvas.unit_px, 12)
            if may_cut or canvas.fits(name, rest, SMALLEST_TEXT, bold=True):
                canvas.surface.blit(self._logo, self._logo.get_rect(center=canvas.px(place).center))
                box = rest
        canvas.write(name, box, 22, TEXT, bold=True, align=Align.START, may_cut=may_cut)

    def _load_logo(self, settings: ScreenSettings) -> pygame.Surface | None:
        if settings.logo is None:
            return None
        room = self._canvas.px(FRect(0, 0, 130, 40))
        try:
            if settings.logo.suffix.lower() == ".svg":
                return pygame.image.load_sized_svg(settings.logo, room.size)
            source = pygame.image.load(settings.logo)
        except (pygame.error, OSError) as error:
            raise RefusedError(f"the logo {settings.logo} cannot be read: {error}") from error
        return scaled_on_white(source, source.get_rect().fit(room).size)


def _corner(page: Page, view: View, box: FRect, right: float) -> FRect:
    """Draws the header's button, which reaches to `right`, and gives what is left of the box."""
    canvas = page.canvas
    label = _("One moment…") if view.waiting else view.corner and view.corner.label
    if not label:
        return box
    size = 19 if canvas.portrait else 19 * canvas.text_scale
    place, rest = off_right(box, canvas.width(label, size, bold=True) + 32, 8)
    pill = place.inflate(0, 44 - place.height).move(4, 0)
    if view.corner and not view.waiting:
        canvas.panel(pill, GROUND, 22, edge=RULE)
        reach = FRect(pill.left, 0, right - pill.left, _HEADER)
        page.targets.append(Target(canvas.px(reach), Press(view.corner.event)))
    else:
        canvas.panel(pill, canvas.theme.tint(Tone.PLAIN), 22)
    canvas.write(label, pill.inflate(-28, -10), 19, QUIET_TEXT, bold=True)
    return rest


def _buttons(page: Page, view: View, row: FRect) -> None:
    canvas = page.canvas
    page.button_row = canvas.px(row)
    gap = 5 if canvas.portrait and len(view.buttons) > 2 else 12
    options = None
    # While a pen writes on a pad with no display, this row is all that it can press.
    if view.has_options and page.paper:
        options, row = off_left(row, _OPTIONS_IN_ROW, gap)
    if len(view.buttons) == 1 and not canvas.portrait:
        row = row.inflate(400 - row.width, 0)
    places = columns(row, _button_widths(canvas, view, row.width, gap), gap)
    for button, place in zip(view.buttons, places, strict=True):
        page.button(button, place, 22)
    if options:
        page.options_button(options)


def _button_widths(canvas: Canvas, view: View, row_width: float, gap: float) -> list[float]:
    """The buttons' shares of their row: equal, unless a narrow screen would break a word."""
    size = 18 * canvas.text_scale
    needed = [canvas.width(one.label, size, bold=True) + BUTTON_PADDING for one in view.buttons]
    crowded = len(needed) > 2 and (max(needed) + gap) * len(needed) > row_width
    return needed if crowded else [1] * len(needed)


def _body(page: Page, view: View, box: FRect) -> None:
    match view.body:
        case NoticeBody():
            bodies.draw_notice(page, view.body, box)
        case SigningBody():
            bodies.draw_paper(page, view.body, box)
        case ReadingBody():
            draw_reading(page, view.body, box)
        case OptionsBody():
            bodies.draw_options(page, view.body, box)
        case MenuBody():
            bodies.draw_menu(page, view.body, box)
        case EntryBody():
            bodies.draw_entry(page, view.body, box)
        case ComparisonBody():
            bodies.draw_comparison(page, view.body, box)
        case AnalysisBody():
            bodies.draw_analysis(page, view.body, box)
