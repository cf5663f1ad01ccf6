import numpy as np

from models.image.blobs import CHILD_COLOUR, MAIN_COLOUR, Order, blob_tree, draw_blobs, numbered
from models.image.render import Image, render
from tests.models.image.shapes import boxes, circle, ink_of

# The paper's example, "Jon García" underlined, as boxes.
WORDS = {
    "Jon": (20, 60, 150, 100),
    "Gar": (190, 50, 130, 100),
    "accent": (325, 36, 12, 10),
    "cia": (340, 100, 90, 50),
    "underline": (10, 180, 200, 5),
}
HOLES = {"J": (29, 89, 22, 22), "o": (79, 79, 52, 52)}


def named(order):
    holes = [
        (left + 1, top + 1, width - 2, height - 2) for left, top, width, height in HOLES.values()
    ]
    name_of = {box: name for name, box in (WORDS | HOLES).items()}
    tree = blob_tree(boxes(*WORDS.values(), *holes))
    return ", ".join(
        f"{number} {name_of[tuple(blob.box)]}" for number, blob in numbered(tree, order)
    )


def test_nat_reads_as_the_paper_does():
    assert named(Order.NAT) == "1 Jon, 1.1 J, 1.2 o, 2 Gar, 3 accent, 4 cia, 5 underline"


def test_len_takes_the_longest_perimeter_first():
    assert named(Order.LEN) == "1 Jon, 1.1 o, 1.2 J, 2 Gar, 3 underline, 4 cia, 5 accent"


def test_nat_reads_the_upper_line_whole_before_the_lower():
    upper, lower = [(60, 30, 50, 50), (200, 10, 50, 80)], [(10, 150, 50, 60), (90, 140, 50, 90)]
    order = numbered(blob_tree(boxes(*lower, *upper)), Order.NAT)
    assert [tuple(blob.box) for _, blob in order] == upper + lower


def test_nested_rings_go_on_down_the_tree():
    tree = blob_tree(render(ink_of(circle(10), circle(30), circle(20))).pixels)
    blobs = list(numbered(tree, Order.NAT))
    assert [number for number, _ in blobs] == ["1" + ".1" * depth for depth in range(6)]
    assert [blob.is_hole for _, blob in blobs] == [False, True] * 3


def test_every_perimeter_runs_clockwise_from_its_top_right_point():
    (square,) = blob_tree(boxes((10, 20, 50, 30), (20, 25, 20, 10)))
    assert square.perimeter[:2].tolist() == [[59, 20], [59, 21]]
    assert len(square.perimeter) == 2 * (49 + 29)
    assert square.children[0].perimeter[0].tolist() in ([39, 24], [40, 25])
    for blob in (square, *square.children):
        x, y = blob.perimeter.T
        assert x @ np.roll(y, -1) - y @ np.roll(x, -1) > 0


def test_blank_paper_has_no_blobs():
    assert blob_tree(boxes()) == ()


def test_the_picture_marks_blobs_and_holes_in_their_colours():
    picture = draw_blobs(Image(boxes((100, 50, 100, 100), (120, 70, 60, 60)), 1), zoom=2)
    assert picture.shape == (512, 1024, 3)
    assert tuple(picture[200, 201]) == MAIN_COLOUR
    assert tuple(picture[200, 239]) == CHILD_COLOUR
    assert (picture[80:99, 400:420] == MAIN_COLOUR).all(axis=2).any()
