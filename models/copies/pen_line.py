"""A pen signature's line as the replay check sees it, and the fingerprints that find it again.

Lengths are in radii of the signature.
"""

import math
from functools import cached_property
from statistics import median

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from models.arrays import Floats, Ints, as_complex, lengths_of, mean_of, steps_between
from models.copies.line_fitting import covariances
from models.ink.ink import Ink
from models.motion.series import evenly, rate_of, smoothed

_LEAST_STEP, _MOST_POINTS = 0.02, 600
_UNTIMED_STEP_MS = 20.0
_COURSE_POINTS = 48
# A long rest leaves fewer moving steps than this, too few to tell two courses apart by.
_COURSE_STEPS_IN_MOTION = 16
# Dashes are all much alike, so a mark thinner than this must come closer to count as a copy.
_THIN = 0.12
_CORNER_STEP = 0.04
# Corners are sought at two scales, in steps: the fine one finds more, and noise spares the coarse.
_CORNER_SCALES = (2.0, 4.0)
_LEAST_BEND = 0.012
_CORNERS_SPANNED, _PART_POINTS = 3, 13
_PARTS_AT_EACH_SCALE = 8
_PARTS_COUNTED = 4
# Each term is a product of Chebyshev polynomials. These are its degrees in x, in y and in time.
_DEGREES = np.array(
    [
        [0, 1, 0, 2, 0, 3, 0, 0, 0, 4, 0, 1, 5, 0, 0, 6, 0, 0],
        [0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 0, 3, 0, 0, 0],
        [0, 0, 0, 0, 1, 0, 0, 2, 3, 0, 4, 0, 0, 5, 0, 0, 6, 7],
    ]
)


class PenLine:
    """A signature's line, with no place, size or clock. A lift is a straight piece of it."""

    def __init__(self, ink: Ink) -> None:
        xy = ink.written_mm
        along = np.concatenate([[0], lengths_of(steps_between(smoothed(xy, 0.8))).cumsum()])
        even = evenly(64, along, xy)
        xx, _, yy = covariances(even)
        radius, centred = max(math.sqrt(xx + yy), 1e-6), xy - mean_of(even)
        # Any two signatures agree where the pen rests, so points that crowd are left out.
        step = max(along[-1] / _MOST_POINTS, _LEAST_STEP * radius)
        self.samples: Ints = np.concatenate([[1], steps_between(along // step)]).nonzero()[0]
        self.points: Floats = centred[self.samples] / radius
        self.along: Floats = along[self.samples] / radius
        self.strokes: Ints = ink.stroke[ink.down][self.samples]
        self.step_ms = _UNTIMED_STEP_MS
        if ink.time_ms is not None and len(xy) > 1:
            self.step_ms = median(steps_between(ink.time_ms[ink.down]).tolist()) or _UNTIMED_STEP_MS
        # The course: the mean place in each of some equal spans of the samples.
        sums = np.concatenate([[[0, 0]], centred.cumsum(axis=0) / radius])
        at_ends = evenly(_COURSE_POINTS + 1, np.arange(len(sums), dtype=float), sums)
        self._course = (at_ends[1:] - at_ends[:-1]) / (len(xy) / _COURSE_POINTS)

    @cached_property
    def fingerprint(self) -> Floats:
        """The course, and some parts from all along the line. It is as private as the ink."""
        chosen = np.arange(1, _PARTS_AT_EACH_SCALE + 1) * (1 / (_PARTS_AT_EACH_SCALE + 1))
        parts = (each[(chosen * len(each)).astype(int)].ravel() for each in self._parts)
        return np.concatenate([self._course.T.ravel(), *parts], dtype=np.float32)

    def course_gaps(self, fingerprints: Floats) -> Floats:
        """How far each earlier course lies from this one, once that is stretched to fit."""
        moves = lengths_of(steps_between(self._course))
        if np.count_nonzero(moves > _LEAST_STEP) < _COURSE_STEPS_IN_MOTION:
            return np.full(len(fingerprints), np.inf)
        courses = fingerprints[:, : 2 * _COURSE_POINTS].reshape(-1, 2, _COURSE_POINTS)
        axes = np.linalg.qr(self._course - self._course.mean(axis=0))[0]
        rows = (courses - courses.mean(axis=2, keepdims=True)).reshape(-1, _COURSE_POINTS)
        misses, sizes = (
            np.square(each).reshape(len(courses), -1).sum(axis=1) + 1e-12
            for each in (rows - rows @ axes @ axes.T, rows)
        )
        # A dash fits any course that may be squashed flat, so both must have some thickness.
        x, y = rows[::2], rows[1::2]
        areas = (x * x).sum(axis=1) * (y * y).sum(axis=1) - (x * y).sum(axis=1) ** 2
        thickness = np.minimum(
            _thickness_factor(np.sqrt(abs(areas)) / sizes), thickness_of(self.points)
        )
        return np.asarray(np.sqrt(misses / sizes) / thickness)

    def ranking(self, fingerprints: Floats) -> Ints:
        """Positions in a stack of fingerprints, by how closely their parts recur in this line."""
        parts = fingerprints[:, 2 * _COURSE_POINTS :]
        cosines = np.concatenate(self._parts) @ parts.reshape(-1, 2 * _PART_POINTS).T
        misses = np.sort(1 - cosines.max(axis=0).reshape(len(parts), -1), axis=1)
        return np.argsort(np.log(np.abs(misses[:, :_PARTS_COUNTED]) + 1e-5).sum(axis=1))

    def _route(self, step: float, fewest: int, most: int) -> Floats:
        count = min(max(int(self.along[-1] / step), fewest), most)
        return evenly(count, self.along, self.points)

    @cached_property
    def directions(self) -> Floats:
        """Which way the line runs at even steps, seen from near and from far."""
        near = rate_of(self._route(0.1, 48, 256), 1.0)
        near /= mean_of(lengths_of(near)) + 1e-9
        return np.ascontiguousarray(np.vstack([0.8 * near.T, smoothed(near, 4.0).T]), np.float32)

    @cached_property
    def terms(self) -> Floats:
        """The shifts that a fit may add up: with the place, as a bend, or with time, as a drift."""
        axes = np.array([*self.points.T, self.samples])
        axes -= axes.min(axis=1, keepdims=True)
        axes = 2 * axes / (axes.max(axis=1, keepdims=True) + 1e-9) - 1
        x, y, time = chebvander(axes, _DEGREES.max()).swapaxes(1, 2)
        return np.asarray(x[_DEGREES[0]] * y[_DEGREES[1]] * time[_DEGREES[2]])

    @cached_property
    def _parts(self) -> list[Floats]:
        route = self._route(_CORNER_STEP, 16, 4_000)
        return [_parts_between_corners(smoothed(route, scale), scale) for scale in _CORNER_SCALES]


def thickness_of(points: Floats) -> float:
    """1 for a signature, and down to 0.01 for a dash."""
    xx, xy, yy = covariances(points)
    along_lesser_axis = abs((xx + yy) / 2 - math.hypot((xx - yy) / 2, xy))
    return float(_thickness_factor(math.sqrt(along_lesser_axis)))


def _thickness_factor(across: Floats | float) -> Floats:
    return np.asarray(np.minimum(np.maximum(across / _THIN, 0.1), 1) ** 2)


def _parts_between_corners(route: Floats, scale: float) -> Floats:
    """A unit vector for each part, which no moving, turning or stretching of it changes."""
    bends = lengths_of(route - smoothed(route, 2 * scale))
    before, here, after = bends[:-2], bends[1:-1], bends[2:]
    peaks = ((here > before) & (here >= after) & (here > _LEAST_BEND)).nonzero()[0]
    between_steps = (before - after)[peaks] / (before - 2 * here + after)[peaks] / 2
    corners = np.concatenate([[0], peaks + 1 + between_steps, [len(route) - 1]])
    span = min(_CORNERS_SPANNED, len(corners) - 1)
    within = np.arange(_PART_POINTS) * (span / (_PART_POINTS - 1))
    stops = np.arange(len(corners) - span)[:, None] + within
    steps = np.interp(stops, np.arange(len(corners)), corners)
    parts = np.interp(steps, np.arange(len(route)), as_complex(route))
    parts -= parts.mean(axis=1, keepdims=True)
    x = _unit(parts.real)
    parts = x + 1j * _unit(parts.imag - x * (x * parts.imag).sum(axis=1, keepdims=True))
    parts *= np.exp(-1j * np.angle(parts @ np.arange(_PART_POINTS)))[:, None]
    return np.asarray(_unit(parts.view(float)), np.float32)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.sqrt((rows * rows).sum(axis=1, keepdims=True)) + 1e-9))
