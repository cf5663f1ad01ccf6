"""One signer's reading of a document: where they are, what they have seen, and what is drawn.

A picture is only ever of the part of a page that is in view, so no zoom makes it larger than the
screen. Pictures are drawn one at a time, on a thread of their own: first the one that is needed
now, then those that the next press would need, for as long as they fit in `MOST_PICTURE_BYTES`.
All else here happens on the flow's thread, so there is no lock.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from kiosk.flow.reading.layout import DocumentLayout, Viewpoint
from kiosk.flow.view import DocumentBody, Move, RgbImage
from kiosk.flow.worker import Worker
from kiosk.pdf.pages import Box, Picture, Place

# Takes a page, pixels for each millimetre, and the part to draw.
PageDrawer = Callable[[int, float, Box], Picture]

MOST_PICTURE_BYTES = 5 * 2**20
_BYTES_PER_PIXEL = 3
_LIKELIEST_MOVES = (
    Move.NEXT_PAGE,
    Move.DOWN,
    Move.PLACE,
    Move.PREVIOUS_PAGE,
    Move.ZOOM_IN,
    Move.UP,
)


class DocumentReader:
    """The view of one visit's document. Once `has_failed`, it must not be signed."""

    def __init__(
        self, visit_id: str, layout: DocumentLayout, draw: PageDrawer, worker: Worker
    ) -> None:
        self.visit_id = visit_id
        self.at = Viewpoint()
        self.has_failed = False
        self.pages_shown: set[int] = set()
        self._layout = layout
        self._draw = draw
        self._worker = worker
        self._unseen: list[Place] = list(layout.places)
        self._last_move = Move.NEXT_PAGE
        self._pictures: dict[Viewpoint, RgbImage] = {}
        # Its picture stands in for one of the same page that is not drawn yet.
        self._last_shown = self.at
        self._noted: Viewpoint | None = None
        self._is_drawing = False
        self._body: DocumentBody | None = None

    @property
    def is_drawn(self) -> bool:
        return self.at in self._pictures

    @property
    def is_on_screen(self) -> bool:
        """Whether the picture of this very view has been through a frame."""
        return self._noted == self.at

    @property
    def body(self) -> DocumentBody:
        """What to show now. It is asked for at every frame."""
        if self._body is None:
            at, drawn_at = self.at, self.at if self.is_drawn else self._stand_in()
            if drawn_at.zoom != at.zoom:
                at = drawn_at
            self._body = replace(
                self._layout.body(at, self._pictures.get(drawn_at), drawn_at),
                may_sign=bool(self.pages_shown and not (self._unseen or self.has_failed)),
            )
        return self._body

    def move(self, move: Move) -> None:
        self.at, self._last_move, self._body = self._after(move), move, None

    def drag(self, right_px: float, down_px: float) -> None:
        """Moves the page with a finger or the pen, and so the view the other way."""
        self.at, self._body = self._layout.shifted(self.at, -right_px, -down_px), None

    def note_on_screen(self) -> bool:
        """Counts what `body` holds as seen. True if its page had not been shown before."""
        if not self.is_drawn:
            return False
        is_new = self.at.page not in self.pages_shown
        self.pages_shown.add(self.at.page)
        self._last_shown = self._noted = self.at
        in_view = self._layout.places_in(self.at) if self._unseen else []
        unseen = [place for place in self._unseen if place not in in_view]
        if is_new or unseen != self._unseen:
            self._unseen, self._body = unseen, None
        return is_new

    def draw_ahead(self) -> None:
        """Starts on the most urgent picture that is missing, and drops those no longer wanted."""
        if self._is_drawing or self.has_failed:
            return
        wanted = self._wanted()
        kept = wanted if self.is_drawn else [*wanted, self._stand_in()]
        self._pictures = {at: one for at, one in self._pictures.items() if at in kept}
        if at := next((at for at in wanted if at not in self._pictures), None):
            self._is_drawing = True
            layout = self._layout
            work = partial(self._draw, at.page, layout.px_per_mm(at), layout.part_mm(at))
            self._worker.submit(work, partial(self._keep, at), self._fail)

    def drop_pictures(self) -> None:
        """Frees their memory while the signer is at another screen."""
        self._pictures, self._body, self._noted = {}, None, None

    def _after(self, move: Move) -> Viewpoint:
        if move is Move.PLACE and self._unseen:
            return self._layout.at_place(self._unseen[0], self.at.zoom)
        return self._layout.after(self.at, move)

    def _stand_in(self) -> Viewpoint:
        was = self._last_shown
        return was if was.page == self.at.page and was in self._pictures else self.at

    def _wanted(self) -> list[Viewpoint]:
        """The most urgent first. The view and one more are wanted, however large the screen."""
        ahead = map(self._after, (self._last_move, *_LIKELIEST_MOVES))
        wanted: list[Viewpoint] = []
        room = MOST_PICTURE_BYTES
        for at in dict.fromkeys([self.at, *ahead]):
            width_px, height_px = self._layout.part_px(at)
            room -= width_px * height_px * _BYTES_PER_PIXEL
            if room >= 0 or len(wanted) < 2:
                wanted.append(at)
        return wanted

    def _keep(self, at: Viewpoint, picture: Picture) -> None:
        self._is_drawing = False
        self._pictures[at] = RgbImage((picture.width, picture.height), picture.rgb)
        if at == self.at:
            self._body = None
        elif at[:2] == self.at[:2] and not self.is_drawn:  # A drag has moved on meanwhile.
            self._last_shown, self._body = at, None

    def _fail(self) -> None:
        self._is_drawing, self.has_failed, self._body = False, True, None
