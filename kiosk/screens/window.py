"""The real display, turned as the owner mounted it."""

import os
import signal

import pygame
from pygame import Rect, Vector2

from kiosk.errors import CannotRunError

# With no display, SDL picks one of these and then succeeds at everything, invisibly.
_INVISIBLE_DRIVERS = ("offscreen", "dummy", "evdev")
_HINTS = {
    "SDL_GRAB_KEYBOARD": "1",
    "SDL_ALLOW_ALT_TAB_WHILE_GRABBED": "0",
    "SDL_VIDEO_MINIMIZE_ON_FOCUS_LOSS": "0",
    "SDL_MOUSE_FOCUS_CLICKTHROUGH": "1",
}


class NoDisplayError(CannotRunError):
    """There is no display to draw on."""

    code = "no-display"


class Window:
    """A display, turned as the owner mounted it.

    `surface` is upright for whoever looks at it. `unrotated` has the display's own rows.
    """

    def __init__(self, unrotated: pygame.Surface, rotation: int = 0) -> None:
        self.unrotated = unrotated
        self._rotation = rotation
        self._is_real = unrotated.get_abs_parent() is pygame.display.get_surface()
        self._pointer_is_hidden = False
        self.surface = pygame.transform.rotate(unrotated, rotation) if rotation else unrotated

    def show(self, rect: Rect) -> None:
        if self._rotation:
            turned = pygame.transform.rotate(self.surface.subsurface(rect), -self._rotation)
            from_middle = Vector2(rect.topleft) + (Vector2(rect.size) - self.surface.size) / 2
            corner = (
                from_middle.rotate(self._rotation)
                + (Vector2(self.unrotated.size) - turned.size) / 2
            )
            rect = self.unrotated.blit(turned, (round(corner.x), round(corner.y)))
        if self._is_real:
            # KMSDRM waits here for the display's next frame. Given a bare rectangle, pygame would
            # hold the interpreter meanwhile, and so stop the pad's reader and the verifier.
            pygame.display.update([rect])

    def events(self) -> list[pygame.Event]:
        return pygame.event.get() if self._is_real else []

    def hide_pointer(self) -> None:
        # A blank one: a pointer that is grabbed and truly hidden makes pygame's mouse relative.
        self._pointer_is_hidden = True
        pygame.mouse.set_cursor((8, 8), (0, 0), (0,) * 8, (0,) * 8)

    def reveal_pointer(self, event: pygame.Event) -> None:
        """Most kiosks have no mouse, so it shows only once one has moved."""
        if self._pointer_is_hidden and any(getattr(event, "rel", ())):
            pygame.mouse.set_cursor(pygame.cursors.arrow)
            self._pointer_is_hidden = False

    def upright(self, unrotated_px: tuple[float, float]) -> Vector2:
        from_middle = unrotated_px - Vector2(self.unrotated.size) / 2
        return from_middle.rotate(-self._rotation) + Vector2(self.surface.size) / 2


def open_window(size_px: tuple[int, int] | None, rotation: int = 0) -> Window:
    """Opens a window of that size, or the whole display if there is no size."""
    os.environ.update(_HINTS)
    try:
        pygame.display.init()
        # SDL would turn SIGTERM into an event. Its hint against that also drops the handlers that
        # give the console its keyboard back after a crash.
        signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        if pygame.display.get_driver() in _INVISIBLE_DRIVERS:
            raise NoDisplayError("there is no display to draw on")
        if pygame.display.get_driver() == "x11":
            # X can take just the changed pixels. KMSDRM and Wayland have only the way through GL.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        pygame.display.set_caption("sigkiosk")
        if size_px:
            return Window(pygame.display.set_mode(size_px), rotation)
        unrotated = pygame.display.set_mode((0, 0), pygame.FULLSCREEN)
    except pygame.error as error:
        raise NoDisplayError(f"there is no display to draw on ({error})") from error
    pygame.event.set_grab(True)
    window = Window(unrotated, rotation)
    window.hide_pointer()
    return window
