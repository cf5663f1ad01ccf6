"""Moving about in a document of any shape, on a screen of any size."""

from hypothesis import given
from hypothesis import strategies as st

from kiosk.flow.reading.layout import DocumentLayout, Viewpoint
from kiosk.flow.view import Move
from kiosk.pdf.pages import Box, Place, Size

SIDES = st.floats(10, 3000)
SIZES = st.lists(st.builds(Size, SIDES, SIDES), min_size=1, max_size=3).map(tuple)
AREAS = st.sampled_from([(389, 296), (320, 370), (1614, 999)])
SHARES = st.floats(0, 0.9)


@given(SIZES, AREAS, st.lists(st.sampled_from(Move), max_size=12), SHARES, SHARES)
def test_the_view_stays_on_the_page_and_the_place_can_be_reached(sizes, area_px, moves, x, y):
    width, height = sizes[-1]
    place = Place(len(sizes), Box(x * width, y * height, width / 10, height / 10))
    layout, at = DocumentLayout(sizes, (place,), area_px), Viewpoint()
    for move in moves:
        at = layout.after(at, move)
        part, size, slack = layout.part_mm(at), sizes[at.page - 1], 1 / layout.px_per_mm(at)
        assert min(part.left, part.top) >= 0
        assert part.right <= size.width + slack
        assert part.bottom <= size.height + slack
    assert layout.places_in(layout.after(at, Move.PLACE)) == [place]


@given(SIZES, AREAS)
def test_down_alone_leads_through_every_line_of_every_page(sizes, area_px):
    layout, at = DocumentLayout(sizes, (), area_px), Viewpoint()
    seen_to_mm = dict.fromkeys(range(1, len(sizes) + 1), 0.0)
    while True:
        assert layout.part_mm(at).top <= seen_to_mm[at.page]
        seen_to_mm[at.page] = layout.part_mm(at).bottom + 1 / layout.px_per_mm(at)
        if (lower := layout.after(at, Move.DOWN)) == at:
            break
        at = lower
    assert all(seen_to_mm[page] >= size.height for page, size in enumerate(sizes, 1))
