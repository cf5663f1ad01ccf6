import cv2
import numpy as np
import pytest

from models.image.grey import binarise, render_grey
from models.image.render import Image, render
from models.ink.ink import Ink
from tests.models.image.shapes import circle, ink_of


@pytest.mark.parametrize("draw", [render, render_grey])
@pytest.mark.parametrize(("width_mm", "height_mm"), [(100, 10), (20, 40), (80, 0), (0, 30)])
def test_the_ink_fills_the_image_centred_and_keeps_its_shape_and_scale(draw, width_mm, height_mm):
    image = draw(ink_of([(7, 9), (7 + width_mm, 9 + height_mm)]))
    left, top, width, height = cv2.boundingRect(image.pixels)
    assert image.pixels.shape == (256, 512)
    assert width > 500 or height > 245
    assert (left + width / 2, top + height / 2) == pytest.approx((256, 128), abs=1)
    size_px = np.array([width_mm, height_mm]) / image.mm_per_px
    assert (width, height) == pytest.approx(size_px + 4, abs=3)


def test_the_binary_image_holds_no_trace_of_pressure_place_or_size():
    light, heavy = ink_of(circle(10), pressure=0.1), ink_of(circle(20, 64, 32), pressure=1)
    assert np.array_equal(render(light).pixels, render(heavy).pixels)
    assert np.unique(render(light).pixels).tolist() == [0, 255]


@pytest.mark.parametrize("draw", [render, render_grey])
def test_a_lift_leaves_no_line_and_a_dot_is_drawn(draw):
    ink = Ink(np.array([0.0, 20, 30, 50]), np.array([0.0, 0, 90, 0]), np.array([1, 1, 0, 2]))
    assert cv2.connectedComponents(draw(ink).pixels)[0] - 1 == 2
    assert draw(ink_of([(3, 4)])).pixels[128, 256] == 255


@pytest.mark.parametrize(("pressure", "width_mm"), [(0, 0.3), (0.25, 0.45), (1, 0.9), (None, 0.6)])
def test_the_grey_line_widens_with_pressure(pressure, width_mm):
    image = render_grey(ink_of([(0, 0), (80, 0)], pressure=pressure))
    assert image.pixels[:, 256].sum() / 255 * image.mm_per_px == pytest.approx(width_mm, abs=0.01)


def test_otsu_finds_faint_ink_on_shaded_paper():
    pixels = np.random.default_rng(0).integers(10, 30, (256, 512), dtype=np.uint8)
    pixels[100:140] += 60
    binary = binarise(Image(pixels, 1)).pixels
    assert binary[100:140].all()
    assert np.count_nonzero(binary) == 40 * 512
