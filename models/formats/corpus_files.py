"""The files of the public research corpora: SVC2004, SigComp2009 and SigWiComp2013 Japanese."""

from collections.abc import Collection

import numpy as np

from models.arrays import Floats
from models.formats.reading import (
    are_sane,
    decode,
    ends_mid_line,
    finite_number,
    mirrored,
    no_points,
    number_strokes,
    numbered_lines,
    require_forward,
    require_point_count,
)
from models.ink.ink import Ink, UnusableInkError

Lines = list[tuple[int, str]]

# SigComp2009 documents its unit. The other two do not: these give signatures of a usual size.
WACOM_UNITS_PER_MM = 100
JAPANESE_UNITS_PER_MM = 500
FULL_PRESSURE = 1023
HWR_STEP_MS = 5.0
# The Japanese pen column ramps between 100 (down) and 0 (up).
JAPANESE_PEN_DOWN = 50


def read_svc2004(data: bytes) -> Ink:
    """A count, then `x y time button`, and in Task 2 `azimuth altitude pressure`."""
    lines = _lines(decode(data))
    if len(lines[0][1].split()) != 1:
        raise UnusableInkError("it does not start with a count of points, as SVC2004 files do")
    rows = _counted_rows(lines, widths=(4, 7))
    x, y, time_ms, button = rows.T[:4]
    require_forward(time_ms, "its time")
    # There are no in-air rows: an even button marks the first point of a stroke.
    starts = button % 2 == 0
    starts[0] = True
    return Ink(
        x_mm=x / WACOM_UNITS_PER_MM,
        y_mm=mirrored(y) / WACOM_UNITS_PER_MM,
        stroke=np.cumsum(starts),
        time_ms=time_ms,
        pressure=_pressure(rows[:, 6]) if rows.shape[1] == 7 else None,
    )


def read_hwr(data: bytes) -> Ink:
    """Both competitions named their files .hwr; only the Japanese rows come with no header."""
    text = decode(data)
    lines = _lines(text)
    if len(lines[0][1].split()) == 3:
        return _read_japanese(lines, ends_mid_line(text))
    return _read_sigcomp2009(lines)


def _read_sigcomp2009(lines: Lines) -> Ink:
    rows = _counted_rows(lines, widths=(5,))
    time_ms = np.arange(len(rows)) * HWR_STEP_MS
    # Rows at the origin mark that the pen left the pad's range: they are not positions.
    placed = rows[:, :2].any(axis=1)
    stroke = number_strokes(placed & (rows[:, 2] > 0))
    if not placed.any():
        raise no_points()
    x, y, pressure = rows[placed].T[:3]
    return Ink(
        x_mm=x / WACOM_UNITS_PER_MM,
        y_mm=mirrored(y) / WACOM_UNITS_PER_MM,
        stroke=stroke[placed],
        time_ms=time_ms[placed],
        pressure=_pressure(pressure),
    )


def _read_japanese(lines: Lines, unterminated: bool) -> Ink:
    x, y, pen = _rows(lines, widths=(3,)).T
    # With no count to check, a ramp that drops a whole digit at once shows the cut.
    if unterminated and len(pen) > 1 and pen[-2] >= 20 and pen[-1] <= pen[-2] / 10:
        raise UnusableInkError(f"it is cut off inside the last number of line {lines[-1][0]}")
    return Ink(
        x_mm=x / JAPANESE_UNITS_PER_MM,
        y_mm=y / JAPANESE_UNITS_PER_MM,
        stroke=number_strokes(pen >= JAPANESE_PEN_DOWN),
        time_ms=np.arange(len(pen)) * HWR_STEP_MS,
    )


def _lines(text: str) -> Lines:
    lines = list(numbered_lines(text))
    if not lines:
        raise no_points()
    return lines


def _counted_rows(lines: Lines, widths: Collection[int]) -> Floats:
    (number, header), *body = lines
    count = finite_number(header.split()[-1], f"the count of points on line {number}")
    require_point_count(count)
    if len(body) != count:
        cause = "it is cut off" if len(body) < count else "it has rows to spare"
        raise UnusableInkError(f"{cause}: it announces {count:.0f} points and holds {len(body)}")
    if not body:
        raise no_points()
    return _rows(body, widths)


def _rows(lines: Lines, widths: Collection[int]) -> Floats:
    try:
        rows = np.loadtxt([line for _, line in lines], ndmin=2, comments=None)
    except ValueError:
        pass
    else:
        if rows.shape[1] in widths and are_sane(rows):
            return rows
    # NumPy is quick, but only a walk through the lines can say which is wrong, and why.
    for number, line in lines:
        cells = line.split()
        if len(cells) not in widths:
            cut = number == lines[-1][0] and len(cells) < max(widths)
            raise UnusableInkError(
                f"{'it is cut off: ' if cut else ''}line {number} has {len(cells)} values, "
                f"not {' or '.join(map(str, widths))}"
            )
        widths = (len(cells),)
        for column, cell in enumerate(cells, start=1):
            finite_number(cell, f"value {column} on line {number}")
    raise UnusableInkError("its rows are not plain numbers")


def _pressure(levels: Floats) -> Floats:
    return np.clip(levels / FULL_PRESSURE, 0, 1)
