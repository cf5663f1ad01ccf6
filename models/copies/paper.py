"""Finds a copy of an earlier signature, with paper on either side.

A picture has no pace to go by, so the lines themselves are laid over each other. No hand repeats
most of a signature as closely as a second scan or a print does, even one that was cropped, added
to or gently bent. The search has three steps, each for fewer signatures than the last:

1. A fingerprint describes the signature coarsely, whole and cropped in many ways. One product of
   matrices finds the earlier signatures, and the crops, that are most like the probe.
2. Each of those is moved and stretched onto the probe, starting from where the crops agree.
3. The best are also bent to fit. One is a copy if most of its lines, or the probe's, then coincide.

Points are complex numbers, x + iy, in radii of their own signature.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Floats, Ints
from models.ink.ink import Ink

Points = NDArray[np.complexfloating[Any, Any]]

# Lines coincide within this many radii, and a copy has this share of lines that do.
TOLERANCE = 0.006
LEAST_OVERLAP = 0.8

_POINTS = 256
# The shares cut from the left, right, top and bottom.
_CROPS = np.vstack(
    [
        np.zeros(4),
        *(share * np.eye(4) for share in (0.08, 0.16, 0.25, 0.35)),
        *(0.12 * np.array([x, y, 1 - x, 1 - y])[[0, 2, 1, 3]] for x, y in product((0, 1), (0, 1))),
        *(share * np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1]]) for share in (0.1, 0.2)),
    ]
)
# Where a crop's lines are counted, in deviations from its centre.
_COLUMNS, _ROWS = np.linspace(-1.7, 1.7, 10, dtype="f4"), np.linspace(-1.6, 1.6, 4, dtype="f4")
_DIRECTIONS = np.exp(2j * np.pi * np.arange(4) / 4).astype(np.complex64)

# From how many pairs of crops each signature on the shortlist is fitted, the likest first.
_PAIRS_OF_CROPS = (5, 4, 3, 2, 2, 2, *[1] * 18)
_FINALISTS = 2
# How far a point may be from a line and still be drawn to it, in each round of fitting.
_STRETCH_REACHES = (0.2, 0.15, 0.1, 0.07, 0.05)
_BEND_REACHES = (0.12, 0.1, 0.08, 0.06, 0.05, 0.04, 0.03, 0.02, 0.015, 0.01)
_REACH_WIDTHS = (1.5, 0.5)
_RANKING_REACH, _LEAST_REACH = 0.025, 0.012
# The powers of x and y in each term of a fit. The first three only move and stretch.
_POWERS = np.array(
    [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3), (4, 0), (5, 0)]
)
_STRETCH_TERMS = 3
# How much of each other term a gentle bend has, in radii.
_USUAL_BEND = 0.08
_DAMPING = 0.02
_MAP_POINTS = 2_000
_MAP_PIXELS = 40_000
_MAP_DIRECTIONS = 4
_MAP_MARGIN = 0.15
# The cosine of the widest angle between lines that run the same way.
_PARALLEL = 0.77
# The lines that coincide must also be this share of the longer signature.
_LEAST_PART = 0.3
# A copy is stretched at most this many times more one way than the other.
_MOST_STRETCH = 2
# Long plain lines can be bent onto any others, so marks with less detail must agree more closely.
_DETAILS, _SHARES_OF_TOLERANCE = (0, 0.4, 1, 2.2), (0.05, 0.28, 0.38, 1)
_DETAIL_REACH = 0.15


@dataclass(frozen=True, eq=False)
class PaperFingerprint:
    """What is compared of one signature. It shows the signature, so it is as private as the ink.

    `points` are evenly spread on lines of this `length`, which run in `directions` there.
    Each crop has a row in `descriptions`, and in `frames` the matrix that centres and levels it.
    """

    points: Points
    directions: Points
    length: float
    frames: Floats
    descriptions: Floats


def paper_fingerprint(ink: Ink) -> PaperFingerprint:
    """For a scan, or for ink from a pad that may be compared with one."""
    points, directions, length = _sampled(ink, _POINTS)
    return PaperFingerprint(points, directions, length, *_described(points, directions))


def is_paper_copy(ink: Ink, earlier: Sequence[PaperFingerprint]) -> bool:
    """Whether the ink is a copy of any of the earlier signatures, of which there may be many."""
    return overlap(ink, earlier) >= LEAST_OVERLAP


def overlap(ink: Ink, earlier: Sequence[PaperFingerprint]) -> float:
    """The greatest share of lines that the ink has in common with one earlier signature."""
    if not earlier:
        return 0.0
    probe, lines = paper_fingerprint(ink), _LineMap(ink)
    candidates, placings = _starts(probe, earlier)
    own = np.array([each.points for each in candidates])
    directions = np.array([each.directions for each in candidates])

    some = np.s_[:, ::3]
    # A wide reach finds lines from a poor start, and a narrow one is not misled by others.
    widths = np.resize(_REACH_WIDTHS, (len(own), 1))
    reaches = [reach * widths for reach in _STRETCH_REACHES]
    placed = _placed(own[some], placings)
    stretched = _fitted(lines, own[some], placed, directions[some], reaches, _STRETCH_TERMS)
    distances, _ = lines.offsets(stretched, directions[some])
    ranked = np.argsort(-_closeness(distances, _RANKING_REACH).sum(axis=1))
    # A bent copy may fit poorly so far, so the likest signature goes on in any case.
    likest = ranked[ranked < len(_REACH_WIDTHS) * _PAIRS_OF_CROPS[0]][:_FINALISTS]
    others = ranked[~np.isin(ranked, likest)][:_FINALISTS]
    best = np.repeat([*likest, *others], len(_REACH_WIDTHS))

    own, directions = own[best], directions[best]
    terms = _terms(own, _STRETCH_TERMS)
    placed = np.asarray(terms @ (np.linalg.pinv(terms[some]) @ stretched[best, :, None]), complex)
    reaches = [np.maximum(reach * widths[: len(best)], _LEAST_REACH) for reach in _BEND_REACHES]
    bent = _fitted(lines, own, placed[..., 0], directions, reaches, len(_POWERS))

    tolerance = TOLERANCE * np.interp(_detail(probe), _DETAILS, _SHARES_OF_TOLERANCE)
    coinciding = np.abs(lines.offsets(bent, directions)[0]) < tolerance
    of_earlier = coinciding.mean(axis=1)
    sizes = bent.std(axis=1) * [candidates[at].length for at in best]
    of_probe = of_earlier * sizes / (probe.length + 1e-9)
    shares = np.sort([of_earlier, of_probe], axis=0)
    counts = (shares[0] >= _LEAST_PART) & ~_is_squashed(own, bent)
    return float((shares[1] * counts).max())


def _is_squashed(own: Points, fitted: Points) -> Bools:
    """Any signature fits one long stroke of another if it may be pressed flat."""
    terms = np.stack([own, own.conj(), np.ones_like(own)], axis=2)
    turning, mirroring, _ = np.abs(np.linalg.pinv(terms) @ fitted[..., None])[..., 0].T
    return np.asarray(turning + mirroring > _MOST_STRETCH * (turning - mirroring))


def _detail(signature: PaperFingerprint) -> float:
    """The length of line that turns or crosses another nearby, in radii."""
    points, doubled = signature.points[::2], signature.directions[::2] ** 2
    near = np.abs(points[:, None] - points) < _DETAIL_REACH
    return float(signature.length * np.mean(1 - np.abs(near @ doubled) / near.sum(axis=1)))


def _sampled(ink: Ink, count: int) -> tuple[Points, Points, float]:
    """Points spread evenly on the lines, the lines' directions there, and their whole length."""
    xy = ink.written_mm @ [1, 1j]
    steps = np.diff(xy, append=xy[-1]) * (np.diff(ink.stroke[ink.down], append=0) == 0)
    lengths = np.abs(steps) + 1e-12
    centre = np.average(xy + steps / 2, weights=lengths)
    spread = np.average(np.abs(xy + steps / 2 - centre) ** 2 + lengths**2 / 12, weights=lengths)
    radius, ends = np.sqrt(spread), np.cumsum(lengths)
    places = (np.arange(count) + 0.5) / count * ends[-1]
    at = np.searchsorted(ends, places)
    points = (xy[at] + steps[at] * (1 - (ends[at] - places) / lengths[at]) - centre) / radius
    directions = np.exp(1j * np.angle(steps[at]))
    return points.astype(np.complex64), directions.astype(np.complex64), float(ends[-1] / radius)


def _described(points: Points, directions: Points) -> tuple[Floats, Floats]:
    """Each crop's frame, and how much line runs in each direction in each cell of that frame."""
    x, y = points.real, points.imag
    across, down = ((each - each.min()) / (np.ptp(each) + 1e-9) for each in (x, y))
    depths = np.array([across, 1 - across, down, 1 - down])
    weights = (depths >= _CROPS[..., None]).all(axis=1).astype(np.float32) + np.float32(1e-6)
    weights /= weights.sum(axis=1, keepdims=True)
    rows = np.array([x, y, np.ones_like(x)])
    moments = (weights[:, None] * rows) @ rows.T
    centres = moments[:, :2, 2:]
    spreads = moments[:, :2, :2] - centres * centres.transpose(0, 2, 1) + 1e-4 * np.eye(2)
    levelling = np.linalg.inv(np.linalg.cholesky(spreads))
    frames = np.tile(np.eye(3, dtype=np.float32), (len(_CROPS), 1, 1))
    frames[:, :2] = np.concatenate([levelling, -levelling @ centres], axis=2)
    framed = frames @ rows
    in_column, in_row = (
        np.maximum(1 - np.abs(framed[:, axis, None] - cells[:, None]) / (cells[1] - cells[0]), 0)
        for axis, cells in enumerate((_COLUMNS, _ROWS))
    )
    in_direction = np.maximum((directions**2 * _DIRECTIONS[:, None]).real, 0)
    in_rest = (in_row[:, :, None] * in_direction).reshape(len(_CROPS), -1, len(x))
    counts = (in_column * weights[:, None]) @ in_rest.transpose(0, 2, 1)
    descriptions = np.sqrt(counts.reshape(len(_CROPS), -1))
    return frames, descriptions / (np.linalg.norm(descriptions, axis=1, keepdims=True) + 1e-9)


def _starts(
    probe: PaperFingerprint, earlier: Sequence[PaperFingerprint]
) -> tuple[list[PaperFingerprint], Floats]:
    """The likest earlier signatures, each several times, with matrices that lay it on the probe."""
    likeness = np.concatenate([each.descriptions for each in earlier]) @ probe.descriptions.T
    likeness = likeness.reshape(len(earlier), -1)
    unframing = np.linalg.inv(probe.frames)
    candidates, placings = [], []
    for at, pairs in zip(np.argsort(-likeness.max(axis=1)), _PAIRS_OF_CROPS, strict=False):
        theirs, ours = np.divmod(np.argsort(-likeness[at])[:pairs], len(_CROPS))
        candidates += [earlier[at]] * 2 * pairs
        for its_frame, unframe in zip(earlier[at].frames[theirs], unframing[ours], strict=True):
            placing = unframe @ its_frame
            placings += [placing, _unstretched(placing, its_frame)]
    return candidates, np.array(placings)


def _unstretched(placing: Floats, frame: Floats) -> Floats:
    """The nearest placing, for the crop that has this frame, that only moves, turns and sizes."""
    unframe = np.linalg.inv(frame)
    axes, placed_axes = ([1, 1j] @ each[:2] for each in (unframe, placing @ unframe))
    zoom = np.vdot(axes[:2], placed_axes[:2]) / np.vdot(axes[:2], axes[:2])
    columns = np.array([zoom, 1j * zoom, placed_axes[2] - zoom * axes[2]])
    return np.array([columns.real, columns.imag, [0, 0, 1]])


def _placed(points: Points, placings: Floats) -> Points:
    x, y, shift = (placings[:, 0] + 1j * placings[:, 1]).T[..., None]
    return np.asarray(x * points.real + y * points.imag + shift)


class _LineMap:
    """Pictures of the probe, one for each direction, in which a pixel names the nearest point.

    A point is thus drawn only to lines that run its own way, however close others lie.
    """

    def __init__(self, ink: Ink) -> None:
        self._points, self._directions, _ = _sampled(ink, _MAP_POINTS)
        x, y = self._points.real, self._points.imag
        self._corner = complex(x.min() - _MAP_MARGIN, y.min() - _MAP_MARGIN)
        extent = np.array([np.ptp(y), np.ptp(x)]) + 2 * _MAP_MARGIN
        self._px_per_radius = np.sqrt(_MAP_PIXELS / extent.prod())
        self._shape = tuple((extent * self._px_per_radius).astype(int) + 1)
        pixels = self._pixels(self._points)
        self._nearest = np.array([self._map(pixels, way) for way in range(_MAP_DIRECTIONS)])

    def _map(self, pixels: Ints, way: int) -> Ints:
        heading = np.exp(1j * np.pi * way / _MAP_DIRECTIONS)
        points = np.flatnonzero(np.abs((self._directions / heading).real) > _PARALLEL)
        paper = np.ones(self._shape, np.uint8)
        paper.flat[pixels[points]] = 0
        _, labelled = cv2.distanceTransformWithLabels(
            paper, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        labels = np.asarray(labelled, np.int32).ravel()
        point_of_label = np.zeros(_MAP_POINTS + 1, np.int16)
        point_of_label[labels[pixels[points]]] = points
        return point_of_label[labels]

    def _pixels(self, points: Points) -> Ints:
        at = (points - self._corner) * self._px_per_radius
        rows_and_columns = at.imag.astype(int), at.real.astype(int)
        return np.asarray(np.ravel_multi_index(rows_and_columns, self._shape, mode="clip"))

    def offsets(self, points: Points, directions: Points) -> tuple[Floats, Points]:
        """How far each point lies across the nearest line, and which way that is.

        It is a whole radius for a point that is past the line's end.
        """
        ways = np.rint(np.angle(directions) / np.pi * _MAP_DIRECTIONS).astype(int) % _MAP_DIRECTIONS
        nearest = self._nearest[ways, self._pixels(points)]
        along = self._directions[nearest]
        offsets = (points - self._points[nearest]) * along.conj()
        beside = np.abs(offsets.real) < 2 / self._px_per_radius + np.abs(offsets.imag)
        return np.where(beside, offsets.imag, 1), 1j * along


def _fitted(
    lines: _LineMap,
    own: Points,
    placed: Points,
    directions: Points,
    reaches: Sequence[Floats],
    term_count: int,
) -> Points:
    """Each row of `placed`, drawn onto the lines by a polynomial in its `own` coordinates.

    By iterative closest point. Points with no line in reach, such as cropped ones, have no say.
    """
    terms = _terms(own, term_count)
    bends = np.diag(np.tile(np.arange(term_count) >= _STRETCH_TERMS, 2))
    total = np.zeros((len(own), 2 * term_count, 1))
    for reach in reaches:
        distances, normals = lines.offsets(placed, directions)
        slopes = np.concatenate(
            [terms * normals.real[..., None], terms * normals.imag[..., None]], axis=2
        )
        weighted = (slopes * _closeness(distances, reach)[..., None]).transpose(0, 2, 1)
        # Stiff while the matches are unsure, or a part would bend onto its neighbour's lines.
        stiffness = bends * (reach[..., None] / _USUAL_BEND) ** 2
        change = np.linalg.solve(
            weighted @ slopes + stiffness + _DAMPING * np.eye(len(bends)),
            weighted @ distances[..., None] - stiffness @ total,
        )
        total += change
        placed = placed - (terms @ (change[:, :term_count] + 1j * change[:, term_count:]))[..., 0]
    return placed


def _terms(points: Points, count: int) -> Floats:
    """Legendre's polynomials over each row's own extent, which keep the fit well conditioned."""
    powers = _POWERS[:count].T
    x, y = (
        np.polynomial.legendre.legvander(
            2 * (each - each.min(axis=1)[:, None]) / (np.ptp(each, axis=1)[:, None] + 1e-9) - 1,
            int(powers.max()),
        )
        for each in (points.real, points.imag)
    )
    return np.asarray(x[..., powers[0]] * y[..., powers[1]])


def _closeness(distances: Floats, reach: Floats | float) -> Floats:
    """Tukey's weight: one on the line, and nothing out of reach."""
    return np.asarray(np.maximum(1 - (distances / reach) ** 2, 0) ** 2)
