"""Finds the print of a form in scans, by comparing them with each other.

Whatever print looks like, it repeats exactly from sheet to sheet, and no hand does. It may lie
anywhere beside the writing, so one sheet is laid on another by their likest keypoints.
"""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from itertools import permutations

import cv2
import numpy as np

from models.arrays import Floats
from models.copies.overlay import (
    STRETCH,
    LineMap,
    Points,
    closeness,
    detail_at,
    fitted,
    nearby,
    sampled,
)
from models.ink.ink import Ink

REPEATED_PRINT = (
    "the scans repeat each other exactly in part or whole, as the print on a form does. "
    "Use separate signatures, each cropped clear of any print"
)

# A sizeable part, in radii of line that turns or crosses. A short printed word has about 3.
_LEAST_DETAIL = 1.8
# With less than this share of lines to itself, a scan is only a second scan of the same sheet.
_LEAST_OWN = 0.12
# Each scan is compared with this many before it, so that the work grows only as their number.
_COMPARED_WITH = 4

_POINTS, _ROUGH = 512, np.s_[::8]
_PX_PER_RADIUS, _BLUR_PX, _MARGIN_PX = 90, 0.8, 12
_MOST_KEYPOINTS, _MATCHES, _PLACINGS = 400, 100, 4
_MOST_TURN, _MOST_ZOOM = np.radians(30), 2.5
_RANKING_REACH, _REACHES, _TOLERANCE = 0.02, (0.04, 0.02, 0.012), 0.007
# A part is shared where more of the lines nearby coincide than the first, and not below the second.
_NEARBY, _MOSTLY, _HARDLY = 0.2, 0.75, 0.3
# An enrolment's scans are checked, and then at once again for their template. Only a hash is kept.
_last_cleared: set[bytes] = set()


def share_print(inks: Sequence[Ink]) -> bool:
    """Whether two of the scans have a part in common, and differ elsewhere.

    So do three or more that all coincide, since print may dwarf the writing.
    """
    scans = [ink for ink in inks if ink.scanned]
    parts = (hashlib.sha256(one.xy_mm.tobytes() + one.stroke.tobytes()).digest() for one in scans)
    if len(scans) < 2 or (digest := b"".join(parts)) in _last_cleared:
        return False
    if _share_print([_Sheet(ink) for ink in scans]):
        return True
    _last_cleared.clear()
    _last_cleared.add(digest)
    return False


def _share_print(sheets: Sequence["_Sheet"]) -> bool:
    pairs = [
        _shared(one, other)
        for at, one in enumerate(sheets)
        for other in sheets[:at][-_COMPARED_WITH:]
    ]
    owns = [own for detail, own in pairs if detail >= _LEAST_DETAIL]
    return any(own >= _LEAST_OWN for own in owns) or len(owns) == len(pairs) > 1


def shares_print_with(scan: Ink, references: Sequence[Ink]) -> bool:
    """Print that only one reference holds shows when a probe has it too.

    Each is laid on the other, since the keypoints of a regular emblem can mislead one way round.
    """
    probe = _Sheet(scan)
    sheets = map(_Sheet, references)
    pairs = (_shared(*pair) for sheet in sheets for pair in permutations((probe, sheet)))
    return any(detail >= _LEAST_DETAIL and own >= _LEAST_OWN for detail, own in pairs)


class _Sheet:
    """One scan's lines, and its keypoints. Places are x + iy, in radii."""

    def __init__(self, ink: Ink) -> None:
        self.lines = LineMap(ink)
        self.points, self.directions, self.length = sampled(ink, _POINTS)
        at = self.lines.points * _PX_PER_RADIUS
        corner = complex(at.real.min() - _MARGIN_PX, at.imag.min() - _MARGIN_PX)
        rows, columns = np.rint([at.imag - corner.imag, at.real - corner.real]).astype(int)
        picture = np.zeros((rows.max() + _MARGIN_PX, columns.max() + _MARGIN_PX), np.uint8)
        picture[rows, columns] = 255
        blurred = cv2.GaussianBlur(picture, (0, 0), _BLUR_PX)
        found, self.descriptions = cv2.SIFT.create(_MOST_KEYPOINTS).detectAndCompute(blurred, None)
        self.keypoints = np.array([complex(*each.pt) + corner for each in found]) / _PX_PER_RADIUS
        angles = np.radians([each.angle for each in found])
        self.headings = np.column_stack([np.cos(angles), np.sin(angles)])

    @cached_property
    def details(self) -> Floats:
        return detail_at(self.points, self.directions)

    @cached_property
    def nearby(self) -> Floats:
        return nearby(self.points, _NEARBY)


def _shared(one: _Sheet, other: _Sheet) -> tuple[float, float]:
    """The detail in the part that coincides, and the greater share that either has to itself."""
    if not (len(one.keypoints) and len(other.keypoints)):
        return 0, 1
    zooms, shifts = _placings(one, other)
    if not len(zooms):
        return 0, 1
    own, directions = np.tile(one.points, (len(zooms), 1)), zooms * one.directions
    placed = fitted(other.lines, own, zooms * own + shifts, directions, _REACHES, STRETCH)
    coinciding = other.lines.gaps(placed, directions) < _TOLERANCE
    around = coinciding @ one.nearby.T
    details = (coinciding & (around > _MOSTLY)) @ one.details * one.length / _POINTS
    best = details.argmax()
    of_one = np.mean(around[best] > _HARDLY)
    of_other = of_one * one.length * placed[best].std() / other.length
    return float(details[best]), float(1 - min(of_one, of_other))


def _placings(one: _Sheet, other: _Sheet) -> tuple[Points, Points]:
    """The best ways to lay one on the other, as `zoom * point + shift`. Two matches give each."""
    likeness = one.descriptions @ other.descriptions.T
    likeness *= one.headings @ other.headings.T > np.cos(_MOST_TURN)
    likest = np.argsort(-likeness.max(axis=1))[:_MATCHES]
    ours, theirs = one.keypoints[likest], other.keypoints[likeness[likest].argmax(axis=1)]
    first, second = np.nonzero(np.triu((ours[:, None] != ours) & (theirs[:, None] != theirs)))
    zooms = (theirs[first] - theirs[second]) / (ours[first] - ours[second])
    sizes = np.abs(zooms)
    upright = zooms.real > sizes * np.cos(_MOST_TURN)
    likely = upright & (sizes > 1 / _MOST_ZOOM) & (sizes < _MOST_ZOOM)
    zooms, shifts = (
        each[likely, None].astype(np.complex64)
        for each in (zooms, theirs[first] - zooms * ours[first])
    )
    angles = np.angle(zooms) + np.angle(one.directions[_ROUGH])
    offsets, _ = other.lines.offsets(zooms * one.points[_ROUGH] + shifts, angles)
    best = np.argsort(-closeness(offsets, _RANKING_REACH) @ one.details[_ROUGH])[:_PLACINGS]
    return zooms[best], shifts[best]
