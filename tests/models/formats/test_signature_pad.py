import json

import numpy as np
import pytest

from models.formats.files import read_ink
from models.formats.signature_pad import read_signature_pad, to_signature_pad
from models.ink.ink import Channels, UnusableInkError

POINTS = [
    {"time": 1700000000000, "x": 96, "y": 48.5, "pressure": 0.25},
    {"time": 1700000000016, "x": 192, "y": 0, "pressure": 0.75},
]


def read(document):
    return read_signature_pad(json.dumps(document).encode())


@pytest.mark.parametrize(
    "document",
    [
        [{"penColor": "black", "points": POINTS}, {"points": []}],
        [POINTS],
        [{"points": [{key: str(value) for key, value in point.items()} for point in POINTS]}],
    ],
)
def test_pixels_are_nominal_and_come_back_as_they_were(document):
    ink = read(document)
    assert ink.x_mm == pytest.approx([25.4, 50.8])
    assert not ink.true_size
    assert [stroke["points"] for stroke in json.loads(to_signature_pad(ink))] == [POINTS]


@pytest.mark.parametrize("pressure", [0, 0.5, None])
def test_a_mouse_has_no_pressure(pressure):
    assert read([[point | {"pressure": pressure} for point in POINTS]]).channels == Channels.TIMING


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "blank"),
        ({"format": "epad-pen-samples-v1"}, "sigkiosk convert"),
        ([1], "no array of points"),
        ([{"points": POINTS, "compositeOperation": "destination-out"}], "eraser"),
        ([[*POINTS, {"x": 1, "y": 1}]], "point 3 has no time"),
        ([[{"x": np.nan, "y": 1}]], "x of point 1 is NaN"),
        ([[{"x": True, "y": 1}]], "not a number"),
        ([[{"x": 10**400, "y": 1}]], "infinite"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(document, cause):
    with pytest.raises(UnusableInkError, match=cause):
        read(document)


@pytest.mark.parametrize(("text", "cause"), [('[[{"x":1', "cut off"), ("[[],]", "not valid JSON")])
def test_only_a_file_that_ends_early_is_called_cut_off(text, cause):
    with pytest.raises(UnusableInkError, match=f"it is {cause}:"):
        read_signature_pad(text.encode())


@pytest.mark.parametrize("name", ["face.v5.json", "square.v5.json"])
def test_the_librarys_own_fixtures_come_back_point_for_point(shared, name):
    path = shared / "formats/signature_pad" / name
    written, original = json.loads(to_signature_pad(read_ink(path))), json.loads(path.read_text())
    assert [stroke["points"] for stroke in written] == [stroke["points"] for stroke in original]
    assert written[0].keys() == original[0].keys()
