"""The `[pad]` section of the settings."""

from pydantic import Field, field_validator

from kiosk.settings_section import Section


class PadSettings(Section):
    device: str | None = Field(
        None, description="KIND:PATH, as `sigkiosk pad list` prints it. Default: the first found."
    )

    @field_validator("device")
    @classmethod
    def _could_work(cls, name: str | None) -> str | None:
        if name is not None:
            from drivers.sources import source  # most commands need no driver

            source(name)
        return name
