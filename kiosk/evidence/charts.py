"""The dispute page's charts of speed and pressure, as lines for its template to draw."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.ink.ink import Ink
from models.ink.timing import STEP_MS, at_100_hz

_WIDTH, _HEIGHT = 720, 96
_SAMPLES_AVERAGED = 6
_MOST_STEPS_ACROSS, _MOST_STEPS_UP = 12, 4

_Measure = Callable[[Ink], Floats | None]


@dataclass(frozen=True)
class Chart:
    """One measure over time, in a box of `width` by `height`. A tick is its place and its label.

    `signed` and `references` are SVG paths.
    """

    signed: str
    references: str
    ticks_across: list[tuple[float, str]]
    ticks_up: list[tuple[float, str]]
    width: int = _WIDTH
    height: int = _HEIGHT


def charts_of(signed: Sequence[Ink], references: Sequence[Ink]) -> dict[str, Chart | None]:
    """By name. One is None when no ink has that channel."""
    groups = [at_100_hz(ink) for ink in signed], [at_100_hz(ink) for ink in references]
    return {
        "Speed": _chart(_speed_mm_s, *groups),
        "Pressure": _chart(lambda ink: ink.pressure, *groups),
    }


def _speed_mm_s(ink: Ink) -> Floats:
    steps_mm = np.hypot(*np.diff(ink.xy_mm, axis=0, prepend=ink.xy_mm[:1]).T)
    continues = np.diff(ink.stroke, prepend=0) == 0
    return np.where(continues, steps_mm * 1000 / STEP_MS, np.nan)


def _chart(measure: _Measure, signed: Sequence[Ink], references: Sequence[Ink]) -> Chart | None:
    ours, theirs = (
        [line for ink in inks for line in _coarse_lines(ink, measure)]
        for inks in (signed, references)
    )
    if not (ours or theirs):
        return None
    last_s, highest = np.concatenate(ours + theirs).max(axis=0)
    across, up = _ticks(last_s, _MOST_STEPS_ACROSS), _ticks(highest, _MOST_STEPS_UP)
    scale = np.array([_WIDTH / across[-1], -_HEIGHT / up[-1]])

    def path(lines: Sequence[Floats]) -> str:
        placed = ([f"{x:.1f},{y + _HEIGHT:.1f}" for x, y in line * scale] for line in lines)
        return " ".join(f"M{one[0]} L{' '.join(one[1:] or one)}" for one in placed)

    return Chart(
        path(ours),
        path(theirs),
        [(round(tick * scale[0], 1), f"{tick:g}") for tick in across],
        [(round(tick * scale[1] + _HEIGHT, 1), f"{tick:g}") for tick in up],
    )


def _coarse_lines(ink: Ink, measure: _Measure) -> Iterator[Floats]:
    """Each stroke's seconds and means over a few samples, so that the page is no recording."""
    if ink.time_ms is None or (values := measure(ink)) is None:
        return
    rows = np.column_stack([ink.time_ms / 1000, values])
    for stroke in ink.strokes:
        known = rows[stroke][np.isfinite(values[stroke])]
        if len(known):
            parts = np.array_split(known, max(len(known) // _SAMPLES_AVERAGED, 1))
            yield np.array([part.mean(axis=0) for part in parts])


def _ticks(highest: float, most_steps: int) -> list[float]:
    """Round numbers from 0 to just past the highest."""
    highest = highest or 1
    power = 10.0 ** math.floor(math.log10(highest / most_steps))
    step = next(one * power for one in (1, 2, 5, 10, 20) if one * power * most_steps >= highest)
    return [at * step for at in range(math.ceil(highest / step) + 1)]
