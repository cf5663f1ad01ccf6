import cv2
import numpy as np
import pytest

from models.scans.thinning import thinned


@pytest.mark.parametrize("side", range(1, 8))
def test_a_dot_never_vanishes(side):
    assert 1 <= thinned(np.pad(np.ones((side, side), bool), 3)).sum() <= 3


@pytest.mark.parametrize("degrees", range(0, 180, 15))
def test_a_stroke_thins_to_its_middle_in_one_piece(degrees):
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    ends = np.rint([50 - 40 * along, 50 + 40 * along]).astype(int)
    line = thinned(cv2.line(np.zeros((101, 101), np.uint8), *ends, 1, 6) > 0)
    points = np.argwhere(line)[:, ::-1] - 50
    assert cv2.connectedComponents(line.astype(np.uint8))[0] == 2
    assert np.abs(points @ [-along[1], along[0]]).max() < 2
    assert np.ptp(points @ along) > 72
