"""Keys, and card or barcode readers, which type."""

import pygame

from kiosk.flow.states import Event, Press
from kiosk.flow.view import Icon, View
from kiosk.screens.controls import Action, Page, Target

_PRESSES = {
    pygame.K_ESCAPE: Event.CANCEL,
    pygame.K_BACKSPACE: Event.RUBBED_OUT,
    pygame.K_DELETE: Event.RUBBED_OUT,
    pygame.K_F2: Event.STAFF,
}
_SCROLLS = {
    pygame.K_UP: Icon.UP,
    pygame.K_PAGEUP: Icon.UP,
    pygame.K_DOWN: Icon.DOWN,
    pygame.K_PAGEDOWN: Icon.DOWN,
}
_MOVES = {pygame.K_LEFT: -1, pygame.K_UP: -1, pygame.K_RIGHT: 1, pygame.K_DOWN: 1, pygame.K_TAB: 1}


def act(
    event: pygame.Event, view: View, page: Page, focus: Target | None
) -> tuple[Action | None, Target | None]:
    """Gives what the key does, and the button that has the focus afterwards."""
    if event.type == pygame.TEXTINPUT:
        return Press(Event.TYPED, event.text), None
    if event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
        default = next((Press(one.event) for one in view.buttons if one.default), None)
        return focus.action if focus else default, focus
    if event.key in _PRESSES:
        return Press(_PRESSES[event.key]), focus
    if event.key in _SCROLLS and page.scroll:
        return page.scroll[_SCROLLS[event.key]], focus
    stops = [target for target in page.targets if not target.key]
    if event.key not in _MOVES or not stops:
        return None, focus
    move = -1 if event.mod & pygame.KMOD_SHIFT else _MOVES[event.key]
    here = stops.index(focus) if focus in stops else -1 if move > 0 else 0
    return None, stops[(here + move) % len(stops)]
