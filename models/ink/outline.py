"""A signature's shape and nothing more, for every picture that leaves the terminal.

A pad samples at even times, so the spacing of its points, and the corners between them, are the
pen's speed. Whoever had them could play the signature back.
"""

import numpy as np

from models.arrays import Floats
from models.ink.ink import Ink

_STEP_MM = 0.25
_STEPS_ACROSS_AT_LEAST, _MOST_POINTS = 200, 20_000
_HALVINGS = 3
# No pen moves this far between samples, so a longer side was drawn straight.
_LONGEST_CURVED_MM = 15
_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16


def outline_of(ink: Ink) -> Ink:
    """Smooth strokes with evenly spaced points, each from its left end, in order from the left."""
    strokes = [xy if tuple(xy[0]) <= tuple(xy[-1]) else xy[::-1] for xy in smooth_strokes(ink)]
    strokes.sort(key=lambda xy: tuple(xy[0]))
    numbers = np.repeat(np.arange(len(strokes)) + 1, [len(xy) for xy in strokes])
    x_mm, y_mm = np.concatenate(strokes).T
    return Ink(x_mm, y_mm, numbers, true_size=ink.true_size)


def smooth_strokes(ink: Ink) -> list[Floats]:
    """Each stroke with evenly spaced points, in the order and direction in which it was written."""
    fine = min(_STEP_MM, float(ink.extent_mm.max()) / _STEPS_ACROSS_AT_LEAST)
    step = max(fine, ink.drawn_length_mm / _MOST_POINTS, 1e-6)
    return [_evened(_rounded(ink.xy_mm[stroke]), step) for stroke in ink.strokes]


def _rounded(xy: Floats) -> Floats:
    """A curve through the samples, by Dyn, Levin and Gregory's four-point subdivision."""
    for halving in range(_HALVINGS if len(xy) > 2 else 0):
        wide = _continued(xy, 1)
        is_short = np.hypot(*np.diff(wide, axis=0).T) < _LONGEST_CURVED_MM / 2**halving
        bulges = (wide[1:-2] + wide[2:-1] - wide[:-3] - wide[3:]) / 16
        bulges *= (is_short[:-2] & is_short[1:-1] & is_short[2:])[:, None]
        between = (xy[:-1] + xy[1:]) / 2 + bulges
        xy = xy.repeat(2, axis=0)[:-1]
        xy[1::2] = between
    return xy


def _evened(xy: Floats, step: float) -> Floats:
    """Smoothed too, since a pad's jitter crowds where the pen was slow."""
    even = _at_even_steps(xy, step)
    if len(even) < len(_SMOOTHING):
        return even
    wide = _continued(even, 2)
    smooth = np.column_stack([np.convolve(axis, _SMOOTHING, "valid") for axis in wide.T])
    return _at_even_steps(smooth, step)


def _continued(xy: Floats, count: int) -> Floats:
    """With that many more points at each end, mirrored through it. `np.pad` is far slower."""
    return np.concatenate([2 * xy[0] - xy[count:0:-1], xy, 2 * xy[-1] - xy[-2 : -2 - count : -1]])


def _at_even_steps(xy: Floats, step: float) -> Floats:
    along = np.append(0, np.hypot(*np.diff(xy, axis=0).T).cumsum())
    stops = np.linspace(0, along[-1], int(np.ceil(along[-1] / step)) + 1)
    return np.column_stack([np.interp(stops, along, axis) for axis in xy.T])
