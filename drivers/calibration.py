"""Which part of a pad is signed on, which way is up, and how large it really is."""

from dataclasses import dataclass, replace
from typing import Literal

from drivers.pen import PadInfo, PenSample

Rotation = Literal[0, 90, 180, 270]


@dataclass(frozen=True)
class Calibration:
    # Left, top, right and bottom in the driver's own millimetres, before any turning.
    area_mm: tuple[float, float, float, float]
    # How far the pad lies turned clockwise, as the signer sees it.
    rotation: Rotation = 0
    # The area's true width and height as the signer sees it, where the pad does not know them.
    size_mm: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not all(1 <= side <= 2000 for side in (*self._turned_size_mm, *(self.size_mm or ()))):
            raise ValueError("each side of the area must be from 1 to 2000 mm long")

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
        for _ in range(self.rotation // 90):
            u, v = 1 - v, u
        width_mm, height_mm = self.size_mm or self._turned_size_mm
        return replace(sample, x_mm=u * width_mm, y_mm=v * height_mm)
