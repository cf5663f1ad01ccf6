"""Where a point of the pad is on the screen."""

from dataclasses import dataclass

from pygame import FRect, Vector2

from drivers.pen import PadInfo, PenSample
from kiosk.screens.controls import Page

# While someone signs, the strip below this share of a pad's height stands for the buttons.
WRITING_SHARE = 0.85


@dataclass(frozen=True)
class PadMap:
    pad: PadInfo
    page: Page

    def ink_px(self, sample: PenSample) -> Vector2:
        area = self._area()
        return Vector2(
            area.left + area.width * sample.x_mm / self.pad.width_mm,
            area.top + area.height * sample.y_mm / self.pad.height_mm,
        )

    def pointer_px(self, sample: PenSample) -> Vector2:
        row = self.page.button_row
        if self.page.paper and row and self.in_strip(sample):
            return Vector2(row.left + row.width * sample.x_mm / self.pad.width_mm, row.centery)
        return self.ink_px(sample)

    def ink_mm(self, point_px: Vector2) -> tuple[float, float]:
        area = self._area()
        return (
            (point_px.x - area.left) / area.width * self.pad.width_mm,
            (point_px.y - area.top) / area.height * self.pad.height_mm,
        )

    def in_strip(self, sample: PenSample) -> bool:
        return not self.pad.overlays_display and sample.y_mm > WRITING_SHARE * self.pad.height_mm

    def _area(self) -> FRect:
        """The whole pad: stretched over the screen to point, but in proportion to write."""
        if self.pad.overlays_display or self.page.paper is None:
            return FRect(self.page.canvas.surface.get_rect())
        writing = FRect(0, 0, self.pad.width_mm, self.pad.height_mm * WRITING_SHARE)
        area = writing.fit(self.page.paper)
        area.height /= WRITING_SHARE
        return area
