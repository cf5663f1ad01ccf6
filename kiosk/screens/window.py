"""The real display, turned as the owner mounted it."""

import math
import os
import signal
from time import monotonic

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
    # SDL shows a window's surface through a renderer of its own, which only this hint reaches.
    # Without it KMSDRM flips in mid-frame, which is reported to garble a Pi's picture (SDL issue
    # 8579). pygame's `vsync=1` would send every pixel at each update, even under X.
    "SDL_RENDER_VSYNC": "1",
}
_USUAL_REFRESH_HZ = 60


class NoDisplayError(CannotRunError):
    """There is no display to draw on."""

    code = "no-display"


class Window:
    """A display, turned as the owner mounted it.

    `surface` is upright for whoever looks at it. `unrotated` has the display's own rows.
    `frame_s` is the time between its frames, if it takes no more than one picture in each.
    """

    def __init__(self, unrotated: pygame.Surface, rotation: int = 0, frame_s: float = 0) -> None:
        self._frame_s = frame_s
        self._shown_s = -math.inf
        self.unrotated = unrotated
        self._rotation = rotation
        self._is_real = unrotated.get_abs_parent() is pygame.display.get_surface()
        self._pointer_is_hidden = False
        self.surface = pygame.transform.rotate(unrotated, rotation) if rotation else unrotated

    @property
    def ready_in_s(self) -> float:
        """How long until `show` is sure not to wait for the display to take the last picture."""
        return max(0, self._shown_s + self._frame_s - monotonic())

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
            # KMSDRM waits here if the last picture is still to be shown. Given a bare rectangle,
            # pygame would hold the interpreter meanwhile, and so stop the pad's reader.
            pygame.display.update([rect])
        self._shown_s = monotonic()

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


def connect_to_display() -> str:
    """Gives the name of SDL's driver. It opens no window, which would take the keyboard."""
    os.environ.update(_HINTS)
    try:
        pygame.display.init()
    except pygame.error as error:
        raise NoDisplayError(f"there is no display to draw on ({error})") from error
    # SDL would turn SIGTERM into an event. Its hint against that also drops the handlers that
    # give the console its keyboard back after a crash.
    signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM))
    if pygame.display.get_driver() in _INVISIBLE_DRIVERS:
        raise NoDisplayError("there is no display to draw on")
    return pygame.display.get_driver()


def open_window(size_px: tuple[int, int] | None, rotation: int = 0) -> Window:
    """Opens a window of that size, or the whole display if there is no size."""
    driver = connect_to_display()
    try:
        if driver == "x11":
            # X can take just the changed pixels. KMSDRM and Wayland have only the way through GL.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        pygame.display.set_caption("sigkiosk")
        if size_px:
            return Window(pygame.display.set_mode(size_px), rotation, _frame_s())
        unrotated = pygame.display.set_mode((0, 0), pygame.FULLSCREEN)
    except pygame.error as error:
        raise NoDisplayError(f"there is no display to draw on ({error})") from error
    pygame.event.set_grab(True)
    window = Window(unrotated, rotation, _frame_s())
    window.hide_pointer()
    return window


def _frame_s() -> float:
    """With no renderer, as under X, a picture never waits for the display."""
    if os.environ.get("SDL_FRAMEBUFFER_ACCELERATION") == "0":
        return 0
    return 1 / (pygame.display.get_current_refresh_rate() or _USUAL_REFRESH_HZ)
