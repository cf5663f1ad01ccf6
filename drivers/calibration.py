"""Which part of a pad is signed on, which way is up, and how large it really is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, get_args

from drivers.pen import PadInfo, PenSample

Rotation = Literal[0, 90, 180, 270]
CORNERS = {"top left": (0, 0), "top right": (1, 0), "bottom right": (1, 1)}

_LEAST_SIDE_MM, _MOST_SIDE_MM = 10, 2000


@dataclass(frozen=True)
class PadCalibration:
    """The part of a pad that is signed on, which way is up, and its true size."""

    # Left, top, right and bottom in the driver's own millimetres, before any turning.
    area_mm: tuple[float, float, float, float]
    # How far the pad lies turned clockwise, as the signer sees it.
    rotation: Rotation = 0
    mirrored: bool = False  # as some touch screens are wired
    # The area's true width and height as the signer sees it, where the pad does not know them.
    size_mm: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        sides_mm = (*self._turned_size_mm, *(self.size_mm or ()))
        if not all(_LEAST_SIDE_MM <= side <= _MOST_SIDE_MM for side in sides_mm):
            raise ValueError(f"each side must be from {_LEAST_SIDE_MM} to {_MOST_SIDE_MM} mm long")

    @property
    def _turned_size_mm(self) -> tuple[float, float]:
        left, top, right, bottom = self.area_mm
        return (bottom - top, right - left) if self.rotation % 180 else (right - left, bottom - top)

    def pad(self, pad: PadInfo) -> PadInfo:
        width_mm, height_mm = self.size_mm or self._turned_size_mm
        guessed = pad.size_is_guessed and self.size_mm is None
        return replace(pad, width_mm=width_mm, height_mm=height_mm, size_is_guessed=guessed)

    def sample(self, sample: PenSample) -> PenSample:
        """Ink that strays outside the area keeps its shape: nothing is clamped."""
        left, top, right, bottom = self.area_mm
        u, v = (sample.x_mm - left) / (right - left), (sample.y_mm - top) / (bottom - top)
        u = 1 - u if self.mirrored else u
        for _ in range(self.rotation // 90):
            u, v = 1 - v, u
        width_mm, height_mm = self.size_mm or self._turned_size_mm
        return replace(sample, x_mm=u * width_mm, y_mm=v * height_mm)


def from_corners(taps: Sequence[PenSample]) -> PadCalibration:
    """From a tap on each of CORNERS. Raises ValueError if they make no upright rectangle."""
    xs, ys = [round(tap.x_mm, 2) for tap in taps], [round(tap.y_mm, 2) for tap in taps]
    for rotation, mirrored in product(get_args(Rotation), (False, True)):
        calibration = PadCalibration((min(xs), min(ys), max(xs), max(ys)), rotation, mirrored)
        width_mm, height_mm = calibration._turned_size_mm
        if all(
            abs(tap.x_mm / width_mm - u) < 0.25 and abs(tap.y_mm / height_mm - v) < 0.25
            for tap, (u, v) in zip(map(calibration.sample, taps), CORNERS.values(), strict=True)
        ):
            return calibration
    raise ValueError("those taps are not three corners of a rectangle")
