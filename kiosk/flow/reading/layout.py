"""Which part of a document is in view, and where each move leads. It draws nothing."""

from dataclasses import dataclass
from typing import NamedTuple

from kiosk.flow.view import DocumentBody, Move, RgbImage
from kiosk.pdf.pages import Box, Place, Size

# Zoom 0 shows the whole page. The others are multiples of the scale that fits its width.
# The first step cuts off only ordinary margins, so that lines can still be read whole.
_ZOOMS = (1.0, 1.25, 1.8, 2.6, 4.0)
# On a large display a page as wide as the screen would only show fewer lines.
_MOST_USUAL_PX_PER_MM = 5.5
# A step leaves some of the last view in sight.
_STEP = 0.85


class Viewpoint(NamedTuple):
    """A page at a zoom, and how many of its pixels lie above and to the left of the view."""

    page: int = 1
    zoom: int = 1
    left_px: int = 0
    top_px: int = 0


@dataclass(frozen=True)
class DocumentLayout:
    """A document's pages and one signer's places, seen through an area of the screen."""

    sizes: tuple[Size, ...]
    places: tuple[Place, ...]
    area_px: tuple[int, int]

    def px_per_mm(self, at: Viewpoint) -> float:
        (width_px, height_px), size = self.area_px, self.sizes[at.page - 1]
        whole = min(width_px / size.width, height_px / size.height)
        usual = max(whole, min(width_px / size.width, _MOST_USUAL_PX_PER_MM))
        return usual * _ZOOMS[at.zoom - 1] if at.zoom else whole

    def part_mm(self, at: Viewpoint) -> Box:
        """What is in view of the page."""
        scale = self.px_per_mm(at)
        return Box(*(px / scale for px in (at.left_px, at.top_px, *self.part_px(at))))

    def part_px(self, at: Viewpoint) -> tuple[int, int]:
        width_px, height_px = self._page_px(at)
        return min(width_px, self.area_px[0]), min(height_px, self.area_px[1])

    def places_in(self, at: Viewpoint) -> list[Place]:
        """The places that have their middle in view."""
        part = self.part_mm(at)
        return [
            place
            for place in self.places
            if place.page == at.page
            and part.left <= (place.box_mm.left + place.box_mm.right) / 2 <= part.right
            and part.top <= (place.box_mm.top + place.box_mm.bottom) / 2 <= part.bottom
        ]

    def shifted(self, at: Viewpoint, right_px: float, down_px: float) -> Viewpoint:
        """The view moved over its page, as far as the page's edges allow."""
        (width_px, height_px), (seen_across, seen_down) = self._page_px(at), self.part_px(at)
        return at._replace(
            left_px=max(0, min(round(at.left_px + right_px), width_px - seen_across)),
            top_px=max(0, min(round(at.top_px + down_px), height_px - seen_down)),
        )

    def at_place(self, place: Place, zoom: int) -> Viewpoint:
        box = place.box_mm
        middle_mm = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        return self._centred(Viewpoint(place.page, zoom), *middle_mm)

    def after(self, at: Viewpoint, move: Move) -> Viewpoint:
        """Where a move leads. It is `at` again if there is no further to go that way."""
        across_px, down_px = (_STEP * side for side in self.area_px)
        match move:
            case Move.NEXT_PAGE | Move.PREVIOUS_PAGE:
                return self._turned(at, at.page + (1 if move is Move.NEXT_PAGE else -1))
            case Move.FIRST_PAGE | Move.LAST_PAGE:
                return self._turned(at, 1 if move is Move.FIRST_PAGE else len(self.sizes))
            case Move.ZOOM_IN | Move.ZOOM_OUT:
                return self._zoomed(at, 1 if move is Move.ZOOM_IN else -1)
            case Move.LEFT | Move.RIGHT:
                return self.shifted(at, across_px if move is Move.RIGHT else -across_px, 0)
            case Move.DOWN:
                lower = self.shifted(at, 0, down_px)
                return lower if lower != at else self.after(at, Move.NEXT_PAGE)
            case Move.UP:
                if at.top_px or at.page == 1:
                    return self.shifted(at, 0, -down_px)
                before = self.after(at, Move.PREVIOUS_PAGE)
                return self.shifted(before, 0, self._page_px(before)[1])
        return self._next_place(at)

    def body(self, at: Viewpoint, picture: RgbImage | None, drawn_at: Viewpoint) -> DocumentBody:
        """What the screen shows, given a picture of that page and zoom from `drawn_at`."""
        scale = self.px_per_mm(at)
        boxes = (place.box_mm for place in self.places if place.page == at.page)
        marks = (Box(*(mm * scale for mm in box)) for box in boxes)
        return DocumentBody(
            page=at.page,
            page_count=len(self.sizes),
            size_px=self.part_px(at),
            picture=picture,
            picture_at_px=(drawn_at.left_px - at.left_px, drawn_at.top_px - at.top_px),
            marks_px=tuple(
                mark._replace(left=mark.left - at.left_px, top=mark.top - at.top_px)
                for mark in marks
            ),
            moves=tuple(move for move in Move if self.after(at, move) != at),
        )

    def _page_px(self, at: Viewpoint) -> tuple[int, int]:
        size, scale = self.sizes[at.page - 1], self.px_per_mm(at)
        return max(1, round(size.width * scale)), max(1, round(size.height * scale))

    def _centred(self, at: Viewpoint, x_mm: float, y_mm: float) -> Viewpoint:
        scale, (width_px, height_px) = self.px_per_mm(at), self.area_px
        corner = Viewpoint(at.page, at.zoom)
        return self.shifted(corner, x_mm * scale - width_px / 2, y_mm * scale - height_px / 2)

    def _turned(self, at: Viewpoint, page: int) -> Viewpoint:
        if page == at.page or not 1 <= page <= len(self.sizes):
            return at
        return self.shifted(Viewpoint(page, at.zoom), at.left_px, 0)

    def _zoomed(self, at: Viewpoint, step: int) -> Viewpoint:
        part, to = self.part_mm(at), at
        # A page that fits whole at its usual zoom has one zoom fewer.
        while self.px_per_mm(to) == self.px_per_mm(at):
            if not 0 <= to.zoom + step <= len(_ZOOMS):
                return at
            to = to._replace(zoom=to.zoom + step)
        to = self._centred(to, (part.left + part.right) / 2, (part.top + part.bottom) / 2)
        # Whoever is at the top of a page wants to read it from there.
        return to if at.top_px else to._replace(top_px=0)

    def _next_place(self, at: Viewpoint) -> Viewpoint:
        """The place after the one that is in the middle of the view, or else the first."""
        stops = list(dict.fromkeys(self.at_place(place, at.zoom) for place in self.places))
        if at in stops:
            return stops[(stops.index(at) + 1) % len(stops)]
        return stops[0] if stops else at
