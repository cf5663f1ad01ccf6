"""How one customer wants the screen."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from kiosk.locale.phrases import LANGUAGE_NAMES, Language

if TYPE_CHECKING:  # The first screen is drawn before the service loads.
    from kiosk.service.visits.visit import Request

_MORE_TIME = 3


@dataclass(frozen=True)
class Preferences:
    """What a customer, or a till on their behalf, has chosen for one visit."""

    language: Language = "en"
    large_text: bool = False
    high_contrast: bool = False
    more_time: bool = False

    @property
    def time_factor(self) -> int:
        """How many times as long the screens wait."""
        return _MORE_TIME if self.more_time else 1

    def after(self, choice: str) -> Self:
        """The preferences once a language's code, or the name of a switch, has been pressed."""
        if choice in LANGUAGE_NAMES:
            return replace(self, language=choice)
        switched: dict[str, Any] = {choice: not getattr(self, choice)}
        return replace(self, **switched)

    def as_asked(self, request: "Request", offered: tuple[Language, ...]) -> Self:
        """With what a till asks for. It turns off nothing that the customer has just turned on."""
        return replace(
            self,
            language=request.language if request.language in offered else self.language,
            large_text=self.large_text or request.large_text,
            high_contrast=self.high_contrast or request.high_contrast,
            more_time=self.more_time or request.more_time,
        )
