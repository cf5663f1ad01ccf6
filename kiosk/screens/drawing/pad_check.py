"""Draws the screens that measure a pad. They fill the display, and have no button."""

from pygame import FRect

from kiosk.flow.view import Move, PadCheckBody, Tone
from kiosk.locale.phrases import _
from kiosk.screens.drawing.canvas import rows
from kiosk.screens.drawing.page import Page
from kiosk.screens.drawing.theme import OUTLINE, QUIET_TEXT, WHITE


def draw_pad_check(page: Page, body: PadCheckBody) -> None:
    canvas = page.canvas
    whole, brand = canvas.box, canvas.theme.brand
    canvas.fill(whole, WHITE)
    if body.mark:
        centre = (whole.width * body.mark[0], whole.height * body.mark[1])
        for diameter, colour in ((60, brand), (48, WHITE), (14, brand)):
            canvas.disc(centre, diameter, colour)
        title, text, problem, leave = rows(whole.scale_by(0.86, 0.64), [3, 3, 2, 1], 4)
    else:
        page.paper = canvas.px(whole)
        title, text, guide, problem, leave = rows(whole.scale_by(0.86, 0.9), [2, 2, 2, 3, 1], 4)
        canvas.fill(FRect(guide.left, whole.centery - 1, guide.width - 14, 2), OUTLINE)
        canvas.disc((guide.left, whole.centery), 18, brand)
        canvas.icon(Move.RIGHT, (guide.right - 14, whole.centery), 44, brand)
    canvas.write(body.title, title, 32, bold=True)
    canvas.write(body.text, text, 22, QUIET_TEXT)
    canvas.write(body.problem, problem, 22, canvas.theme.strong(Tone.CAUTION), bold=True)
    canvas.write(_("To leave the check, just wait."), leave, 18, QUIET_TEXT)
