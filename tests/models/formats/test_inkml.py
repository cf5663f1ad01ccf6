import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.formats.files import read_ink
from models.formats.inkml import read_inkml
from models.ink.ink import Channels, UnusableInkError

XY = '<channel name="X" units="mm"/><channel name="Y" units="mm"/>'


def document(body, channels=""):
    return (
        '<ink xmlns="http://www.w3.org/2003/InkML">'
        f"<traceFormat>{XY}{channels}</traceFormat>{body}</ink>"
    )


def read(body, channels=""):
    return read_inkml(document(body, channels).encode())


def test_differences_keep_their_mode_and_need_no_spaces():
    trace = """<trace>32 635 2757,'34'0'1090,"0"0"2950,-2 0-1347</trace>"""
    ink = read(trace, '<channel name="F" max="32767"/>')
    assert ink.xy_mm.tolist() == [[32, 635], [66, 635], [100, 635], [132, 635]]
    assert ink.pressure * 32767 == pytest.approx([2757, 3847, 7887, 10580])


MODES = ("!", "'", '"')


@given(st.lists(st.tuples(st.integers(-999, 999), st.integers(0, 2)), max_size=20))
def test_any_mix_of_modes_gives_the_values_back(points):
    values, text = [5, 6], "5 0,6 0"
    for value, order in points:
        values.append(value)
        text += f",{MODES[order]}{np.diff(values, order)[-1]} 0"
    assert read(f"<trace>{text}</trace>").x_mm.tolist() == values


def test_wildcards_hexadecimal_and_intermittent_channels():
    buttons = '<intermittentChannels><channel name="B1"/><channel name="F"/></intermittentChannels>'
    ink = read("<trace>#A 1e1,'2 * T,* ? *?,!.5-1.</trace>", buttons)
    assert ink.xy_mm.tolist() == [[10, 10], [12, 10], [14, 10], [0.5, -1]]
    assert ink.pressure is None


def test_the_pen_is_lifted_by_a_traces_type_or_by_its_switch():
    ink = read(
        '<trace>0 0 T,1 0 F,2 0 T</trace><trace continuation="end">3 0 T</trace>'
        '<trace type="penUp">4 0 F</trace><traceGroup><trace>5 0 1</trace></traceGroup><trace/>',
        '<channel name="S" type="boolean"/>',
    )
    assert ink.stroke.tolist() == [1, 0, 2, 2, 0, 3]


@pytest.mark.parametrize(
    ("second", "times"),
    [
        ("<trace>2 0 1,3 0 1.5</trace>", [1000, 1500]),
        ('<trace timeOffset="1000">2 0 0,3 0 .5</trace>', [1000, 1500]),
        ('<trace timeOffset="1000">2 0 1,3 0 1.5</trace>', [1000, 1500]),
        ("<trace>2 0 0,3 0 .5</trace>", [650, 1150]),
    ],
)
def test_time_may_count_from_the_file_or_from_each_trace(second, times):
    ink = read("<trace>0 0 0,1 0 .5</trace>" + second, '<channel name="T" units="s"/>')
    assert ink.time_ms.tolist() == [0, 500, *times]


def test_a_context_gives_the_order_resolution_and_direction_of_channels():
    ink = read(
        """<definitions><inkSource xml:id="pad"><traceFormat>
          <channel name="Y" type="integer" units="himetric" orientation="-ve"/>
          <channel name="X" type="integer" units="in"/></traceFormat><channelProperties>
          <channelProperty channel="X" name="resolution" value="254" units="1/in"/>
        </channelProperties></inkSource>
        <context xml:id="a" inkSourceRef="#pad"/><context xml:id="b" contextRef="#a"/></definitions>
        <traceGroup contextRef="#b"><trace>300 50</trace></traceGroup><trace>1 2</trace>"""
    )
    assert ink.xy_mm == pytest.approx(np.array([[5, -3], [1, 2]]))
    assert ink.true_size


@pytest.mark.parametrize("width", [0.2, 200, 2_000_000])
def test_coordinates_with_no_unit_get_a_nominal_size(width):
    ink = read_inkml(f"<ink><trace>0 0,{width} 0</trace></ink>".encode())
    assert not ink.true_size
    assert np.ptp(ink.x_mm) == pytest.approx(52.9, abs=0.1)


BOMB = '<!DOCTYPE ink [<!ENTITY a "1 1,"><!ENTITY b "&a;&a;&a;">]><ink><trace>&b;2 2</trace></ink>'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_never_expanded(encoding):
    with pytest.raises(UnusableInkError, match="entities are never expanded"):
        read_inkml(BOMB.encode(encoding))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (document(""), "blank"),
        (document("<trace>1 1</trace>")[:-3], "cut off"),
        ("<svg/>", "0 <ink> elements"),
        ('<?xml version="1.0" encoding="martian"?><ink/>', "not valid XML"),
        (document("<trace>1 1</trace><trace>1 1,2</trace>"), "trace 2, point 2 has 1 values"),
        (document("<trace>1 NaN</trace>"), "Y is NaN"),
        (document("<trace>1 1e999</trace>"), "Y is infinite"),
        (document("<trace>'1 1</trace>"), "starts with a difference"),
        (document('<trace contextRef="b.xml#c">1 1</trace>'), "not in the file"),
        (document('<context xml:id="a" contextRef="#a"/>'), "nesting"),
        (document('<canvasTransform><mapping type="affine"/></canvasTransform>'), "mapping"),
        (document("<trace>1 1 1</trace>", '<channel name="T" units="days"/>'), "'days'"),
        (document("<trace>1 1 1</trace>", '<channel name="X"/>'), "same name"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(UnusableInkError, match=cause):
        read_inkml(text.encode())


@pytest.mark.parametrize(
    ("file", "strokes", "channels", "true_size"),
    [
        ("formats/inkml/10065.inkml", 12, Channels.SHAPE, False),
        ("formats/inkml/correct.xml", 1, Channels.PRESSURE, True),
        ("formats/inkml/highlighter_onenote.xml", 1, Channels.SHAPE, True),
        ("formats/inkml/msinkmljs_ink1.xml", 13, Channels.PRESSURE, True),
        ("formats/inkml/msinkmljs_ink2.xml", 7, Channels.PRESSURE, True),
        ("formats/inkml/onenote_multiple_contexts.xml", 555, Channels.SHAPE, True),
        ("formats/inkml/word_output.xml", 1, Channels.PRESSURE, True),
        ("recordings/epad/sample_capture.inkml", 2, Channels.TIMING | Channels.PRESSURE, False),
    ],
)
def test_real_files_are_read(shared, file, strokes, channels, true_size):
    ink = read_ink(shared / file)
    assert (len(ink.strokes), ink.channels, ink.true_size) == (strokes, channels, true_size)


def test_office_ink_spans_the_box_that_office_recorded_for_it(shared):
    ink = read_ink(shared / "formats/inkml/msinkmljs_ink1.xml")
    steps = np.ptp(ink.xy_mm, axis=0) / 25.4 * [3971.76, 5295.25]
    assert steps == pytest.approx([13415, 7323], rel=0.01)
