"""What the API stands on where there is no screen and no pad."""

from dataclasses import dataclass

from kiosk.errors import KioskError
from kiosk.flow.states import State
from kiosk.flow.terminal import TerminalSnapshot
from kiosk.service.service import Service


@dataclass
class Headless:
    """A terminal that is only its service, and `jobs` workers for remote ink.

    The API's thread sets `has_started` once those can judge, or the `fault` that stops them.
    """

    service: Service
    jobs: int
    has_started: bool = False
    fault: KioskError | None = None

    @property
    def status(self) -> TerminalSnapshot:
        return TerminalSnapshot(
            State.IDLE if self.has_started else State.STARTING, has_screen=False
        )
