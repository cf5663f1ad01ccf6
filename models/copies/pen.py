"""Finds a copy of an earlier signature from the pen, by its parts.

No hand repeats a stretch of line as closely as a recording does. Only the line is compared, so a
new clock hides nothing, and only the stretch that two signatures share, so neither does cutting a
piece off or adding one.

1. A fingerprint holds a few short parts of a signature, each from one corner to a later one. One
   product of matrices ranks any number of earlier signatures by how closely their parts recur.
   It also holds the pen's place at even steps of time, which gives away a whole copy at once,
   even under more noise than the line could bear.
2. The first few are laid on the probe, and then gently bent to fit. One that ends up closer than
   a hand can come is the original.

Lengths are in radii of the signature. tests/benchmarks/wrong_accepts measures both errors.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from models.arrays import Floats, Ints
from models.copies.line_fitting import fitted_gap, shared_stretch
from models.ink.ink import Ink
from models.motion.series import rate_of, smoothed

# How close a copy lies: once stretched, once bent, and over a piece at either end. Each is the
# limit at these numbers of points. Few points are easy to fit, and slow characters vary little.
_POINT_COUNTS = (8, 40, 100, 160, 400)
_STRETCHED_LIMITS = (0.0002, 0.0013, 0.0050, 0.0050, 0.0034)
_BENT_LIMITS = (0.0, 0.0008, 0.0012, 0.0012, 0.0024)
_PIECE_LIMITS = (0.0, 0.0004, 0.0015, 0.0015, 0.0015)
# No hand keeps its rhythm to within this many samples. A probe that does may lie farther off.
_HUMAN_RHYTHM, _MOST_WIDENING = 0.2, 4
_LEAST_POINTS = 8
# A copy's course lies this close.
_COURSE_POINTS, _COURSE_LIMIT = 48, 0.025
_IN_MOTION = 16
# A line shorter than this, such as a dash or a tick, can be bent onto any other.
_PLAIN_LENGTH = 4.5
# Dashes are all much alike, so a mark thinner than this must come closer too.
_THIN = 0.12
_PIECE_SHARE = 0.4
_LEAST_SHARED = 0.3
# More terms than this would bend any of a writer's signatures onto any other.
_POINTS_PER_TERM = 7
_STRETCH_TERMS = 3
# Each term is a product of Chebyshev polynomials. These are its degrees in x, in y and in time.
_DEGREES = np.array(
    [
        [0, 1, 0, 2, 0, 3, 0, 0, 0, 4, 0, 1, 5, 0, 0, 6, 0, 0],
        [0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, 0, 3, 0, 0, 0],
        [0, 0, 0, 0, 1, 0, 0, 2, 3, 0, 4, 0, 0, 5, 0, 0, 6, 7],
    ]
)

_LEAST_STEP, _MOST_POINTS = 0.02, 600
_CORNER_STEP = 0.04
# Corners are sought at two scales, in steps: the fine one finds more, and noise spares the coarse.
_CORNER_SCALES = (2.0, 4.0)
_LEAST_BEND = 0.012
_CORNERS_SPANNED, _PART_POINTS = 3, 13
_PARTS_AT_EACH_SCALE = 8
_PARTS_COUNTED = 4
_SHORTLIST = 4
# A bent line within this many limits is a copy too, if its gap is this share of the next ones'.
_SUSPECT, _STANDS_OUT = 3.0, 0.3


class PenLine:
    """A signature's line, with no place, size or clock. A lift is a straight piece of it."""

    def __init__(self, ink: Ink) -> None:
        xy = ink.written_mm
        along = np.append(0, np.hypot(*np.diff(smoothed(xy, 0.8), axis=0).T).cumsum())
        even = _at(np.linspace(0, along[-1], 64), along, xy)
        radius = max(float(np.hypot(*even.std(axis=0))), 1e-6)
        # Any two signatures agree where the pen rests, so points that crowd are left out.
        step = max(along[-1] / _MOST_POINTS, _LEAST_STEP * radius)
        self._samples: Ints = np.unique(along // step, return_index=True)[1]
        self.points: Floats = (xy[self._samples] - even.mean(axis=0)) / radius
        self.along: Floats = along[self._samples] / radius
        # The mean place in each of some equal spans of the samples.
        sums = np.vstack([[0, 0], (xy - even.mean(axis=0)).cumsum(axis=0) / radius])
        ends = np.linspace(0, len(xy), _COURSE_POINTS + 1)
        self._course = np.diff(_at(ends, np.arange(len(sums)) * 1.0, sums), axis=0) / ends[1]

    @cached_property
    def fingerprint(self) -> Floats:
        """Some parts from all along the line. It is as private as the ink."""
        chosen = np.linspace(0, 1, _PARTS_AT_EACH_SCALE + 2)[1:-1]
        parts = (each[(chosen * len(each)).astype(int)].ravel() for each in self._parts)
        return np.concatenate([self._course.T.ravel(), *parts], dtype=np.float32)

    def prepare(self) -> None:
        """Works out now what is needed of an earlier line."""
        self._directions  # noqa: B018

    def gap(self, fingerprints: Floats, line_at: Callable[[int], "PenLine | None"]) -> float:
        """How far this line lies from the nearest of a stack of earlier ones. A copy: below 1."""
        courses, parts = np.split(fingerprints, [2 * _COURSE_POINTS], axis=1)
        least = self._course_gap(courses.reshape(-1, 2, _COURSE_POINTS))
        likest = [*filter(None, map(line_at, self._ranking(parts)[:_SHORTLIST].tolist()))]
        if least < 1 or not likest:
            return least
        gaps = list(self.gaps_to(likest[0]))
        # Noise or stretching can put the original lower than first, but hardly a bend.
        others = [self.gaps_to(line) for line in likest[1:]]
        least = min(least, *gaps, *(next(each, np.inf) for each in others), np.inf)
        if len(gaps) > 1 and gaps[1] < _SUSPECT and len(others) == _SHORTLIST - 1:
            # Most hands are less steady than the limits allow for. The others show this one's.
            usual = min(next(each, _SUSPECT) for each in others)
            least = min(least, gaps[1] / (_STANDS_OUT * usual + 1e-9))
        return least

    def _course_gap(self, courses: Floats) -> float:
        """The least distance from an earlier course, once this one is stretched to fit it."""
        if np.count_nonzero(np.hypot(*np.diff(self._course, axis=0).T) > _LEAST_STEP) < _IN_MOTION:
            return np.inf  # A long rest leaves too few places to tell two courses apart by.
        axes = np.linalg.qr(self._course - self._course.mean(axis=0))[0]
        rows = (courses - courses.mean(axis=2, keepdims=True)).reshape(-1, _COURSE_POINTS)
        misses, sizes = (
            np.square(each).reshape(len(courses), -1).sum(axis=1) + 1e-12
            for each in (rows - rows @ axes @ axes.T, rows)
        )
        # A dash fits any course that may be squashed flat, so both must have some thickness.
        x, y = rows[::2], rows[1::2]
        areas = (x * x).sum(axis=1) * (y * y).sum(axis=1) - (x * y).sum(axis=1) ** 2
        thickness = np.minimum(_thickness_factor(np.sqrt(abs(areas)) / sizes), self._thickness)
        return float((np.sqrt(misses / sizes) / thickness).min() / _COURSE_LIMIT)

    def _ranking(self, parts: Floats) -> Ints:
        """Positions in the stack, with the likeliest original of this line first."""
        cosines = np.concatenate(self._parts) @ parts.reshape(-1, 2 * _PART_POINTS).T
        misses = np.sort(1 - cosines.max(axis=0).reshape(len(parts), -1), axis=1)
        return np.argsort(np.log(np.abs(misses[:, :_PARTS_COUNTED]) + 1e-5).sum(axis=1))

    def gaps_to(self, earlier: "PenLine") -> Iterator[float]:
        """How far this line lies from an earlier one, where a copy lies below 1.

        First once stretched, then once bent, and then for a piece at either end, as of a splice.
        """
        ours, theirs = shared_stretch(self._directions, earlier._directions)
        if not len(ours) or ours[-1] - ours[0] < _LEAST_SHARED:
            return
        ours, theirs = ours * self.along[-1], theirs * earlier.along[-1]
        shared = self.along.searchsorted(ours[0]), self.along.searchsorted(ours[-1], "right")
        whole = range(*shared)
        piece = max(int(_PIECE_SHARE * len(whole)), 1)
        places = np.interp(self.along, ours, theirs)
        twins = np.interp(places, earlier.along, np.arange(len(earlier.along)))
        bends = max(len(whole) // _POINTS_PER_TERM, _STRETCH_TERMS)
        fits = (
            (whole, _STRETCH_TERMS, _STRETCHED_LIMITS),
            (whole, bends, _BENT_LIMITS),
            (whole[:piece], _STRETCH_TERMS, _PIECE_LIMITS),
            (whole[-piece:], _STRETCH_TERMS, _PIECE_LIMITS),
        )
        for part, term_count, limits in fits[: 1 if ours[-1] - ours[0] < _PLAIN_LENGTH else None]:
            if len(part) >= _LEAST_POINTS:
                limit = float(np.interp(len(part), _POINT_COUNTS, limits)) * self._thickness + 1e-9
                at = slice(part.start, part.stop)
                yield self._gap(at, term_count, earlier, twins[at].copy(), limit) / limit

    def _gap(
        self, part: slice, term_count: int, earlier: "PenLine", twins: Floats, limit: float
    ) -> float:
        terms = np.ascontiguousarray(self._terms[:term_count, part])
        line = earlier.points, earlier.along
        gap, noise = fitted_gap(self.points[part], terms, *line, twins, limit)
        if term_count == _STRETCH_TERMS:
            return float(max(gap**2 - noise**2, gap**2 / 9) ** 0.5)  # added noise hides no copy
        lags = np.interp(twins, np.arange(len(earlier.along)), earlier._samples)
        lags -= self._samples[part]
        rhythm = float(np.median(np.abs(lags[:-8] - 2 * lags[4:-4] + lags[8:])))
        return float(gap * min(max(rhythm / _HUMAN_RHYTHM, 1 / _MOST_WIDENING), 1))

    def _route(self, step: float, fewest: int, most: int) -> Floats:
        count = min(max(int(self.along[-1] / step), fewest), most)
        return _at(np.linspace(0, self.along[-1], count), self.along, self.points)

    @cached_property
    def _directions(self) -> Floats:
        """Which way the line runs at even steps, seen from near and from far."""
        near = rate_of(self._route(0.1, 48, 256), 1.0)
        near /= np.hypot(*near.T).mean() + 1e-9
        return np.ascontiguousarray(np.vstack([0.8 * near.T, smoothed(near, 4.0).T]), np.float32)

    @cached_property
    def _terms(self) -> Floats:
        """The shifts that a fit may add up: with the place, as a bend, or with time, as a drift."""
        axes = np.vstack([self.points.T, self._samples])
        axes -= axes.min(axis=1, keepdims=True)
        angles = np.arccos(2 * axes / (axes.max(axis=1, keepdims=True) + 1e-9) - 1)
        return np.asarray(np.cos(_DEGREES[..., None] * angles[:, None]).prod(axis=0))

    @cached_property
    def _thickness(self) -> float:
        centred = self.points - self.points.mean(axis=0)
        across = np.sqrt(abs(np.linalg.eigvalsh(centred.T @ centred / len(centred))[0]))
        return float(_thickness_factor(across))

    @cached_property
    def _parts(self) -> list[Floats]:
        route = self._route(_CORNER_STEP, 16, 4_000)
        return [_parts_between_corners(smoothed(route, scale), scale) for scale in _CORNER_SCALES]


def _thickness_factor(across: Floats) -> Floats:
    """1 for a signature, and down to 0.01 for a dash, from the spread across the long axis."""
    return np.asarray(np.clip(across / _THIN, 0.1, 1) ** 2)


def _at(stops: Floats, along: Floats, xy: Floats) -> Floats:
    return np.column_stack([np.interp(stops, along, axis) for axis in xy.T])


def _parts_between_corners(route: Floats, scale: float) -> Floats:
    """A unit vector for each part, which no moving, turning or stretching of it changes."""
    bends = np.hypot(*(route - smoothed(route, 2 * scale)).T)
    before, here, after = bends[:-2], bends[1:-1], bends[2:]
    peaks = ((here > before) & (here >= after) & (here > _LEAST_BEND)).nonzero()[0]
    between_steps = (before - after)[peaks] / (before - 2 * here + after)[peaks] / 2
    corners = np.concatenate([[0], peaks + 1 + between_steps, [len(route) - 1]])
    span = min(_CORNERS_SPANNED, len(corners) - 1)
    stops = np.arange(len(corners) - span)[:, None] + np.linspace(0, span, _PART_POINTS)
    steps = np.interp(stops, np.arange(len(corners)), corners)
    parts = np.interp(steps, np.arange(len(route)), route @ [1, 1j])
    parts -= parts.mean(axis=1, keepdims=True)
    x = _unit(parts.real)
    parts = x + 1j * _unit(parts.imag - x * (x * parts.imag).sum(axis=1, keepdims=True))
    parts *= np.exp(-1j * np.angle(parts @ np.arange(_PART_POINTS)))[:, None]
    return np.asarray(_unit(parts.view(float)), np.float32)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.sqrt((rows * rows).sum(axis=1, keepdims=True)) + 1e-9))
