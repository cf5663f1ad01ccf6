"""Which part of a pad is signed on, which way is up, and how large it really is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean
from typing import Literal, Self, get_args

from drivers.pen import PadInfo, PenSample

Rotation = Literal[0, 90, 180, 270]
CORNERS = {"top left": (0, 0), "top right": (1, 0), "bottom right": (1, 1)}

_LEAST_SIDE_MM, _MOST_SIDE_MM = 10, 2000
# A pad may reach a tenth further than its table says. Much more, and its buttons would be off it.
_LEAST_SHARE_ON_PAD = 0.88
# Only Topaz pads are taken for smaller ones, and none of them reaches this far.
_LARGEST_GUESSED_MM = 200, 200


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
    # Whether the pad is the display. None leaves that to its driver.
    overlays_display: bool | None = None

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
        if self.overlays_display is not None:
            pad = replace(pad, overlays_display=self.overlays_display)
        return replace(
            pad,
            width_mm=width_mm,
            height_mm=height_mm,
            size_is_guessed=guessed,
            area_is_guessed=False,
        )

    def misses(self, pad: PadInfo) -> bool:
        """Whether too much of the area's width or height is known to be off the pad."""
        left, top, right, bottom = self.area_mm
        reach_mm = _LARGEST_GUESSED_MM if pad.area_is_guessed else (pad.width_mm, pad.height_mm)
        return any(
            min(end, reach) - max(start, 0) < _LEAST_SHARE_ON_PAD * (end - start)
            for start, end, reach in zip((left, top), (right, bottom), reach_mm, strict=True)
        )

    def widened(self, share: float) -> Self:
        """With that share of the area's width or height added at each edge."""
        left, top, right, bottom = self.area_mm
        across, down = share * (right - left), share * (bottom - top)
        edges = left - across, top - down, right + across, bottom + down
        left, top, right, bottom = (round(edge, 2) for edge in edges)
        return replace(self, area_mm=(left, top, right, bottom))

    def scaled_as(self, other: "PadCalibration | None") -> Self:
        """With a millimetre as long, on each of the pad's own axes, as it is in `other`."""
        if other is None or other.size_mm is None:
            return self
        sides_mm = zip(other.size_mm, other._turned_size_mm, strict=True)
        scales = [true_mm / told_mm for true_mm, told_mm in sides_mm]
        across, down = scales[::-1] if (self.rotation - other.rotation) % 180 else scales
        width_mm, height_mm = self._turned_size_mm
        return replace(self, size_mm=(width_mm * across, height_mm * down))

    def sample(self, sample: PenSample) -> PenSample:
        """Ink that strays outside the area keeps its shape: nothing is clamped."""
        left, top, right, bottom = self.area_mm
        u, v = (sample.x_mm - left) / (right - left), (sample.y_mm - top) / (bottom - top)
        u = 1 - u if self.mirrored else u
        for _ in range(self.rotation // 90):
            u, v = 1 - v, u
        width_mm, height_mm = self.size_mm or self._turned_size_mm
        return replace(sample, x_mm=u * width_mm, y_mm=v * height_mm)


def from_corners(taps: Sequence[PenSample], tolerance: float = 0.25) -> PadCalibration:
    """From a tap on each of CORNERS, and perhaps then on the fourth.

    Raises ValueError unless each lies within `tolerance`, a share of the side, of its corner.
    """
    corners = [*CORNERS.values(), (0, 1)][: len(taps)]
    left, right = _edges([tap.x_mm for tap in taps])
    top, bottom = _edges([tap.y_mm for tap in taps])
    for rotation, mirrored in product(get_args(Rotation), (False, True)):
        calibration = PadCalibration((left, top, right, bottom), rotation, mirrored)
        width_mm, height_mm = calibration._turned_size_mm
        if all(
            abs(tap.x_mm / width_mm - u) < tolerance and abs(tap.y_mm / height_mm - v) < tolerance
            for tap, (u, v) in zip(map(calibration.sample, taps), corners, strict=True)
        ):
            return calibration
    raise ValueError("those taps are not the corners of a rectangle")


def _edges(positions_mm: list[float]) -> tuple[float, float]:
    """With four taps, each edge lies between its two."""
    ordered, count = sorted(positions_mm), len(positions_mm) // 2
    return round(fmean(ordered[:count]), 2), round(fmean(ordered[-count:]), 2)
