"""What is done to a signature before any expert sees it: one rate, one size and one tilt."""

import numpy as np

from models.arrays import Floats
from models.image.patches import steps_of
from models.ink.ink import USUAL_RADIUS_MM, Channels, Ink, at_radius, radius_mm
from models.ink.specimen import Specimen
from models.ink.timing import STEP_MS
from models.ink.usability import require_usable, usable_at_100_hz
from models.motion.pose import sketch, tilt, turned

# A mouse or a tip switch fills the pressure column with a value or two.
_LEAST_PRESSURE_LEVELS = 4
# People hold a pad at another angle than a sheet. A little of a tilt is their own, and is evidence.
_OWN_TILT, _MOST_TURNED = np.radians(3), np.radians(10)
# A rounder signature has no long axis to go by.
_LEAST_ELONGATION = 0.3


def prepared(ink: Ink) -> Ink:
    """Pen ink at 100 Hz, with only the channels that can be trusted."""
    if ink.time_ms is None:
        ink = ink.keeping(Channels.SHAPE)  # no fusion is fitted for pressure without timing
    if (
        ink.pressure is not None
        and len({*ink.pressure[ink.down].tolist()}) < _LEAST_PRESSURE_LEVELS
    ):
        ink = ink.keeping(Channels.TIMING)
    return usable_at_100_hz(ink)


def at_comparable_size(ink: Ink, references_radius_mm: float | None) -> Ink:
    """The ink at the references' size, unless both sides have a true one."""
    if references_radius_mm is None:
        return at_radius(ink, USUAL_RADIUS_MM)
    return ink if ink.true_size else at_radius(ink, references_radius_mm)


def turned_to(ink: Ink, anchor: Floats) -> Specimen:
    """The ink, turned a little to match the sketch of the first reference."""
    return Specimen(turned(ink, tilt(sketch(ink), anchor)))


def pace_of(ink: Ink) -> float:
    """How many of its own radii the pen covers in a second."""
    return float(ink.drawn_length_mm / radius_mm(ink) / (ink.down.sum() * STEP_MS / 1000))


def on_paper(ink: Ink) -> Specimen:
    """The centre lines that a scanner would find, at one size for all.

    A scan's stated resolution is too often wrong to judge by.
    """
    from models.scans.reading import as_if_scanned  # SciPy is slow to load

    require_usable(ink)
    traced = at_radius(as_if_scanned(ink), USUAL_RADIUS_MM)
    require_usable(traced)  # a blot thins to a dot
    return Specimen(traced)


def long_axis(ink: Ink) -> complex:
    """The way that the ink lies: twice the axis's angle, and a size from 0 (ring) to 1 (dash)."""
    middles, steps = steps_of(ink)
    return complex(np.average((middles @ [1, 1j]) ** 2, weights=np.hypot(*steps.T) + 1e-9) / 2)


def levelled(probe: Specimen, references_axis: complex) -> Specimen:
    """The probe, turned part of the way toward the references' long axis."""
    axis = long_axis(probe.ink)
    angle = np.angle(references_axis * axis.conjugate()) / 2
    if abs(angle) <= _OWN_TILT or min(abs(axis), abs(references_axis)) < _LEAST_ELONGATION:
        return probe
    return Specimen(turned(probe.ink, np.sign(angle) * min(abs(angle) - _OWN_TILT, _MOST_TURNED)))
