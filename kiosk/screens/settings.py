"""The `[screen]` section of the settings."""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from kiosk.locale.phrases import Language
from kiosk.settings_section import Section

# While someone signs, the strip below this share of a pad's height stands for the buttons.
WRITING_SHARE = 0.85


class ScreenSettings(Section, frozen=True):
    language: Language = "en"
    logo: Path | None = None
    colour: str = "#1d5fa8"
    rotation: Literal[0, 90, 180, 270] = 0
    timeout_s: Annotated[int, Meta(ge=20, le=3600)] = 60
    walk_up: bool = True

    def __post_init__(self) -> None:
        if not re.fullmatch("#[0-9a-fA-F]{6}", self.colour):
            raise ValueError("`colour` must look like #1d5fa8")
