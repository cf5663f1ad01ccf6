"""A field to type in, with a keypad or a keyboard under the finger or the pen."""

from pygame import FRect

from kiosk.flow.states import Event, Press
from kiosk.flow.view import Entry, Icon, Tone
from kiosk.locale.phrases import Words, _
from kiosk.screens.canvas import Align, Canvas, columns, off_bottom, off_top, rows
from kiosk.screens.controls import Action, Page, Position
from kiosk.screens.theme import TEXT, WHITE

_LETTERS = ["q w e r t y u i o p", "a s d f g h j k l -", "⇧ z x c v b n m . ⌫", "123 áñ ␣ ' @"]
_ACCENTS = ["á à ä é è í ì ó ò ö", "ú ù ü ñ ç ã õ â ê ô", "⇧ _ / + # & ( ) , ⌫", "123 abc ␣ : ?"]
_LAYOUTS = {
    "123": ["1 2 3", "4 5 6", "7 8 9", "abc 0 ⌫"],
    "PIN": ["1 2 3", "4 5 6", "7 8 9", "∅ 0 ⌫"],
    "abc": _LETTERS,
    "ABC": [row.upper() for row in _LETTERS],
    "áñ": _ACCENTS,
    "ÁÑ": [row.upper() for row in _ACCENTS],
}


def draw_entry(page: Page, entry: Entry, box: FRect) -> None:
    canvas = page.canvas
    layout = page.position.keys or entry.keys
    digits = layout in ("123", "PIN")
    if canvas.portrait:
        keys, form = off_bottom(box, min(box.height - 200, 340 if digits else 290), 12)
    elif digits:
        form, keys = columns(box, [1, 1], 12)
    else:
        form, keys = off_top(box, 60, 10)
    if form.height < 100:
        label, field = columns(form, [1, 1.15], 16)
        colour = canvas.theme.strong(Tone.BAD) if entry.problem else TEXT
        canvas.write(entry.problem or entry.prompt, label, 23, colour, bold=True, align=Align.START)
    else:
        form = form.inflate(0, min(0, 240 - form.height))
        label, field, problem = rows(form, [76, 68, 76], 8)
        canvas.write(entry.prompt, label.inflate(-24, 0), 28, bold=True)
        canvas.write(entry.problem, problem, 20, canvas.theme.strong(Tone.BAD), bold=True)
    _field(canvas, entry.typed, field)
    gap = 8 if digits else 5
    for names, row in zip(_LAYOUTS[layout], rows(keys, [1] * 4, gap), strict=True):
        weights = [4.5 if name == "␣" else 1.5 if len(name) > 1 else 1 for name in names.split()]
        places = columns(row, [1] * 3 if digits else weights, gap)
        for name, place in zip(names.split(), places, strict=True):
            if name == "∅":
                continue
            face, action = _key(name, layout)
            plain = isinstance(action, Press) and action.event is Event.TYPED
            size = 20 if name == "␣" or not plain else 32 if digits else 25
            page.key(face, action, place, size, plain)


def _key(name: str, layout: str) -> tuple[Words | Icon, Action]:
    if name in _LAYOUTS:
        return name, Position(keys=name)
    if name == "⇧":
        return Icon.SHIFT, Position(keys=layout.swapcase())
    if name == "⌫":
        return Icon.BACKSPACE, Press(Event.RUBBED_OUT)
    if name == "␣":
        return _("space"), Press(Event.TYPED, " ")
    return name, Press(Event.TYPED, name)


def _field(canvas: Canvas, typed: str, box: FRect) -> None:
    canvas.panel(box, WHITE, 12, edge=canvas.theme.brand, edge_width=2)
    inside, size = box.inflate(-36, 0), 28
    shown = typed
    while canvas.width(shown, size, bold=True) > inside.width:
        typed = typed[1:]
        shown = "…" + typed
    canvas.write_whole(shown, inside, size)
    caret_x = inside.centerx + canvas.width(shown, size, bold=True) / 2 + 3
    canvas.fill(FRect(caret_x, box.centery - 16, 2, 32), canvas.theme.brand)
