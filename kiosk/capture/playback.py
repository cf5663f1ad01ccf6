"""Ink as a pen's movement, for an emulated pad to play."""

import numpy as np

from drivers.pen import PadInfo, PenSample
from models.ink.ink import Ink
from models.ink.timing import STEP_MS

_MOST_OF_PAD = 0.95
_USUAL_PRESSURE = 0.5


def pen_movement(ink: Ink, centred_on: PadInfo | None = None) -> list[PenSample]:
    """The ink where it is, or in the middle of a pad and shrunk if it would not fit there."""
    xy_mm = ink.xy_mm
    if centred_on:
        pad_mm = np.array([centred_on.width_mm, centred_on.height_mm])
        low_mm, high_mm = xy_mm[ink.down].min(axis=0), xy_mm[ink.down].max(axis=0)
        scale = 1 / max(1.0, ((high_mm - low_mm) / (_MOST_OF_PAD * pad_mm)).max())
        xy_mm = (xy_mm - (low_mm + high_mm) / 2) * scale + pad_mm / 2
    time_ms = np.arange(len(ink)) * STEP_MS if ink.time_ms is None else ink.time_ms
    pressure = np.full(len(ink), _USUAL_PRESSURE) if ink.pressure is None else ink.pressure
    rows = np.column_stack([np.maximum.accumulate(time_ms) / 1000, xy_mm, pressure, ink.stroke])

    movement: list[PenSample] = []
    last_stroke = 0
    for time_s, x_mm, y_mm, force, stroke in rows.tolist():
        if last_stroke and stroke and stroke != last_stroke:
            last = movement[-1]
            movement.append(PenSample(last.time_s, last.x_mm, last.y_mm, False, 0.0))
        movement.append(PenSample(time_s, x_mm, y_mm, stroke > 0, force if stroke else 0.0))
        last_stroke = stroke
    return movement
