"""Finds a copy of an earlier signature from the pen, by its parts.

No hand repeats a stretch of line as closely as a recording does. Only the line is compared, so a
new clock hides nothing, and only the stretch that two signatures share, so neither does cutting a
piece off or adding one.

1. Fingerprints rank any number of earlier signatures with one product of matrices (pen_line.py).
   They hold a few short parts, each from one corner to a later one. They also hold the course,
   which is the pen's place at even steps of time, and gives away a whole copy even under noise.
2. The probe is laid on the first few: stretched, then gently bent, and then piece by piece, which
   finds a splice of several. One that ends up closer than a hand can come is the original.

Lengths are in radii of the signature. A gap is a distance over its limit, so a copy's is below 1.
tests/benchmarks/wrong_accepts measures both errors.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from models.arrays import Floats
from models.copies.line_fitting import fitted_gap, shared_stretch
from models.copies.pen_line import PenLine, thickness_of

_SHORTLIST_BY_PARTS, _SHORTLIST_BY_COURSE = 4, 1
# A copy's course lies this close. Past this many samples its steps are whole words, which a tidy
# hand puts in the same places, while noise has averaged out: so the limit tightens.
_COURSE_LIMIT, _COURSE_SAMPLES = 0.025, 400

# How close a copy lies once stretched, and once bent, at these numbers of points. Few points are
# easy to fit, and slow characters vary little.
_POINT_COUNTS = (8, 40, 100, 160, 400)
_STRETCHED_LIMITS = (0.0002, 0.0013, 0.0050, 0.0050, 0.0034)
_BENT_LIMITS = (0.0, 0.0008, 0.0012, 0.0012, 0.0024)
# A quick flourish can be much of a line, yet too few points to prove anything.
_LEAST_SHARED, _LEAST_POINTS, _AMPLE_POINTS = 0.3, 8, 50
# With less than this in common, the probe may have been turned, so these turns are tried too.
_MOSTLY_SHARED, _TURNS = 0.7, np.radians([-60, -30, 30, 60])
_TURNINGS = [
    np.kron(np.eye(2), [[cos, -sin], [sin, cos]]).astype(np.float32)
    for cos, sin in zip(np.cos(_TURNS), np.sin(_TURNS), strict=True)
]
# Added noise cancels over this much time either side of a point, while a hand's variation stays.
# From a slow pad, which has fewer samples than this in that time, the two cannot be told apart.
_NOISE_CANCELS_MS, _NEIGHBOURS = 44, 4

_STRETCH_TERMS = 3
# More terms than this would bend any of a writer's signatures onto any other.
_POINTS_PER_TERM = 7
# A line shorter than this, such as a dash or a tick, can be bent onto any other.
_PLAIN_LENGTH = 4.5
# No hand keeps its rhythm to within this many samples. A probe that does may lie farther off.
_HUMAN_RHYTHM, _MOST_WIDENING = 0.2, 4
# A bent line with a gap below this is a copy too, if that is this share of the next ones' gaps.
_SUSPECT, _STANDS_OUT = 3.0, 0.3

_PIECES, _LEAST_PIECE_POINTS = 10, 14
# A copied piece lies this close, and keeps its pace to within this many samples.
_PIECE_LIMIT, _PIECE_RHYTHM = 0.0006, 0.04
# A probe is a splice if this share of it is copied pieces, and they are at least this many.
_SPLICED_SHARE, _LEAST_COPIED_PIECES = 0.35, 3


def gap_to_nearest(
    probe: PenLine, fingerprints: Floats, line_at: Callable[[int], PenLine | None]
) -> float:
    """The probe's gap to the nearest of a stack of earlier signatures."""
    course_limit = _COURSE_LIMIT * min(_COURSE_SAMPLES / (probe.samples[-1] + 1), 1) ** 0.7
    by_course = probe.course_gaps(fingerprints) / course_limit
    if by_course.min() < 1:
        return float(by_course.min())
    shortlist = [
        *probe.ranking(fingerprints)[:_SHORTLIST_BY_PARTS].tolist(),
        *by_course.argsort()[:_SHORTLIST_BY_COURSE].tolist(),
    ]
    overlays = [_Overlay(probe, line) for at in dict.fromkeys(shortlist) if (line := line_at(at))]
    if not overlays:
        return np.inf
    # Noise or stretching can put the original lower than first, but hardly a bend or a splice.
    gap = min(overlay.stretched_gap() for overlay in overlays)
    return gap if gap < 1 else min(gap, _bent_gap(overlays), _spliced_gap(probe, overlays))


def _bent_gap(overlays: Sequence["_Overlay"]) -> float:
    gap = overlays[0].bent_gap()
    if 1 <= gap < _SUSPECT and len(overlays) > 2:
        # Most hands are less steady than the limits allow for. The others show this one's.
        usual = min(overlay.bent_gap() for overlay in overlays[1:])
        return min(gap, gap / (_STANDS_OUT * usual)) if np.isfinite(usual) else gap
    return gap


def _spliced_gap(probe: PenLine, overlays: Sequence["_Overlay"]) -> float:
    """The gap within which enough of the probe's pieces lie, each on whichever line fits best."""
    pieces = _pieces(probe)
    needed = max(round(_SPLICED_SHARE * len(pieces)), _LEAST_COPIED_PIECES)
    if len(pieces) < needed:
        return np.inf
    gaps = np.full(len(pieces), np.inf)
    for overlay in overlays:
        gaps = np.minimum(gaps, [overlay.piece_gap(piece) for piece in pieces])
        if gaps.min() >= 1:
            break
    return float(np.sort(gaps)[needed - 1])


def _pieces(line: PenLine) -> list[slice]:
    """Runs of points that stay within one stroke, since a stroke may have been moved by itself."""
    length = max(len(line.points) // _PIECES, _LEAST_PIECE_POINTS)
    lifts = np.flatnonzero(np.diff(line.strokes)) + 1
    pieces = []
    for start, stop in pairwise([0, *lifts.tolist(), len(line.points)]):
        if stop - start >= _LEAST_PIECE_POINTS:
            count = max((stop - start) // length, 1)
            cuts = [int(start + at * ((stop - start) / count)) for at in range(count)]
            pieces += [slice(*each) for each in pairwise([*cuts, stop])]
    return pieces


class _Overlay:
    """A probe laid on one earlier line, along the stretch that they share."""

    def __init__(self, probe: PenLine, earlier: PenLine) -> None:
        self._probe, self._earlier = probe, earlier
        ours, theirs = _longest_shared_stretch(probe.directions, earlier.directions)
        self._shared, self._length = slice(0, 0), 0.0
        if _share(ours) >= _LEAST_SHARED:
            ours, theirs = ours * probe.along[-1], theirs * earlier.along[-1]
            first = probe.along.searchsorted(ours[0])
            self._shared = slice(first, probe.along.searchsorted(ours[-1], "right"))
            self._length = ours[-1] - ours[0]
            places = np.interp(probe.along, ours, theirs)
            self._twins = np.interp(places, earlier.along, np.arange(len(earlier.along)))
        self._count = self._shared.stop - self._shared.start

    def stretched_gap(self) -> float:
        if self._count < max(min(len(self._probe.points) // 2, _AMPLE_POINTS), _LEAST_POINTS):
            return np.inf
        limit = self._limit(_STRETCHED_LIMITS)
        neighbours = int(min(max(_NOISE_CANCELS_MS / self._probe.step_ms, 0), _NEIGHBOURS))
        distance, noise, _ = self._fit(self._shared, _STRETCH_TERMS, neighbours, limit)
        if neighbours == _NEIGHBOURS:
            distance = max(distance**2 - noise**2, distance**2 / 9) ** 0.5
        return float(distance / limit)

    def bent_gap(self) -> float:
        """Bending takes up a hand's broad variation, so here the fine variation must count."""
        if self._length < _PLAIN_LENGTH or self._count <= _STRETCH_TERMS * _POINTS_PER_TERM:
            return np.inf
        limit = self._limit(_BENT_LIMITS)
        distance, _, twins = self._fit(self._shared, self._count // _POINTS_PER_TERM, 0, limit)
        lags = self._samples_at(twins) - self._probe.samples[self._shared]
        rhythm: float = median(np.abs(lags[:-8] - 2 * lags[4:-4] + lags[8:]).tolist())
        return distance * min(max(rhythm / _HUMAN_RHYTHM, 1 / _MOST_WIDENING), 1) / limit

    def piece_gap(self, piece: slice) -> float:
        middle = (piece.start + piece.stop) // 2
        if self._length < _PLAIN_LENGTH or not self._shared.start < middle < self._shared.stop:
            return np.inf
        limit = _PIECE_LIMIT * thickness_of(self._probe.points[piece]) ** 0.5
        distance, _, twins = self._fit(piece, _STRETCH_TERMS, 0, limit)
        if distance > limit:
            return float(distance / limit)
        # A smooth hand can repeat so short a line, but not the pace along it too.
        ours, theirs = self._probe.samples[piece], self._samples_at(twins)
        unevenness = np.median(np.abs(theirs - np.polyval(np.polyfit(ours, theirs, 1), ours)))
        return float(max(distance / limit, unevenness / _PIECE_RHYTHM))

    def _samples_at(self, twins: Floats) -> Floats:
        """The earlier signature's sample numbers at those places on its line."""
        return np.interp(twins, np.arange(len(self._earlier.along)), self._earlier.samples)

    def _limit(self, limits: Sequence[float]) -> float:
        thickness = thickness_of(self._probe.points[self._shared])
        return float(np.interp(self._count, _POINT_COUNTS, limits)) * thickness

    def _fit(
        self, part: slice, term_count: int, neighbours: int, limit: float
    ) -> tuple[float, float, Floats]:
        """The distance that is left, the share of it that is noise, and where each point lies."""
        terms = np.ascontiguousarray(self._probe.terms[:term_count, part])
        line, twins = (self._earlier.points, self._earlier.along), self._twins[part].copy()
        return *fitted_gap(self._probe.points[part], terms, *line, twins, neighbours, limit), twins


def _longest_shared_stretch(ours: Floats, theirs: Floats) -> Floats:
    found = [shared_stretch(ours, theirs)]
    if _share(found[0][0]) < _MOSTLY_SHARED:
        found += [shared_stretch(turning @ ours, theirs) for turning in _TURNINGS]
    return max(found, key=lambda each: _share(each[0]))


def _share(places: Floats) -> float:
    return float(places[-1] - places[0]) if len(places) else 0.0
