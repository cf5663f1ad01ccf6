"""The `[pad]` section of the settings."""

from kiosk.settings_section import Section


class PadSettings(Section, frozen=True):
    device: str | None = None

    def __post_init__(self) -> None:
        if self.device is not None:
            from drivers.sources import source  # most commands need no driver

            source(self.device)
