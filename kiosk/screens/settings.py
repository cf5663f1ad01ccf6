"""The `[screen]` section of the settings."""

from typing import Literal

from pydantic import Field

from kiosk.settings_section import Section, SettingsPath

Language = Literal["en", "es", "it"]

# While someone signs, the strip below this share of a pad's height stands for the buttons.
WRITING_SHARE = 0.85


class ScreenSettings(Section):
    language: Language = Field("en", description="en, es or it.")
    logo: SettingsPath | None = Field(None, description="A PNG, JPEG or SVG file for the header.")
    colour: str = Field(
        "#1d5fa8",
        pattern="^#[0-9a-fA-F]{6}$",
        description="The main buttons' colour, as #rrggbb. It is darkened if text needs that.",
    )
    rotation: Literal[0, 90, 180, 270] = Field(0, description="Degrees clockwise.")
    timeout_s: int = Field(
        60, ge=20, le=3600, description="How long a screen waits for someone who does nothing."
    )
    walk_up: bool = Field(
        True, description="Whether customers may start a visit by giving their id."
    )
