"""The demo with no display: it plays each of its parts, and saves each screen."""

from dataclasses import dataclass, field
from pathlib import Path

import pygame

from kiosk.demo import emulated_kiosk, sample_signers
from kiosk.demo.emulated_kiosk import KIOSK_PX, EmulatedKiosk
from kiosk.demo.sample_signers import OPERATOR, SAMPLES, SIGNERS
from kiosk.flow.states import FlowEvent, State
from kiosk.flow.view import DocumentBody
from kiosk.screens.drawing.fonts import load_fonts
from kiosk.screens.screen import Screen
from kiosk.screens.window import Window
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.visits.visit import Outcome

SIGNED_AGREEMENT = "agreement-signed.pdf"


@dataclass
class ScreenshotWriter:
    """Saves the screen as a numbered picture whenever it has changed."""

    screen: Screen
    folder: Path
    part: str = "start"
    paths: list[Path] = field(default_factory=list)
    _last: bytes = b""

    def save_if_changed(self) -> None:
        self.screen.show()
        emulated_kiosk.require_working(self.screen.view.state)
        surface, body = self.screen.window.surface, self.screen.view.body
        if isinstance(body, DocumentBody) and not body.picture:
            return  # A script turns pages faster than they are drawn.
        if (pixels := surface.get_buffer().raw) != self._last:
            self._last = pixels
            state = self.screen.view.state.name.lower().replace("_", "-")
            self.paths.append(self.folder / f"{len(self.paths) + 1:02}-{self.part}-{state}.png")
            pygame.image.save(surface, self.paths[-1])


def play(service: Service, folder: Path) -> tuple[dict[str, str], list[Path]]:
    """Runs the demo. Gives how each part ended, and the pictures.

    The signed agreement is saved beside them.
    """
    folder.mkdir(parents=True, exist_ok=True)
    signer, (name, writer) = next(iter(SIGNERS.items()))
    with EmulatedKiosk(service, load_fonts=load_fonts) as kiosk:
        screen = Screen(kiosk.terminal, Window(pygame.Surface(KIOSK_PX)))
        screenshots = ScreenshotWriter(screen, folder)
        kiosk.pump, kiosk.after_each = screen.step, screenshots.save_if_changed
        kiosk.until(State.IDLE, State.FAILSAFE)

        screenshots.part = "enrolment"
        results = {"enrolment": str(emulated_kiosk.enrol(kiosk, signer, name, writer).outcome)}
        for part, ink in (("genuine", writer.genuine(2 * SAMPLES)), ("forgery", writer.forgery(0))):
            emulated_kiosk.go_idle(kiosk)
            screenshots.part = part
            results[part] = str(emulated_kiosk.pay(kiosk, signer, ink).tries[-1].verdict)
        emulated_kiosk.show_staff(kiosk)
        kiosk.press(FlowEvent.SWITCH)
        kiosk.press(FlowEvent.REFUSE)

        emulated_kiosk.go_idle(kiosk)
        screenshots.part = "agreement"
        results["agreement"] = _sign_agreement(kiosk, folder / SIGNED_AGREEMENT)
    return results, screenshots.paths


def _sign_agreement(kiosk: EmulatedKiosk, path: Path) -> str:
    service = kiosk.service
    sample_signers.enrol_signers(service)
    service.signers.unlock(next(iter(SIGNERS)), Staff(OPERATOR))  # The forgery counts against them.
    whole = emulated_kiosk.sign_agreement(
        kiosk, lambda signer: SIGNERS[signer][1].genuine(2 * SAMPLES + 1)
    )
    if whole.outcome is Outcome.ACCEPT:
        path.write_bytes(b"".join(service.documents.signed(whole.id).chunks()))
    return str(whole.outcome or "refer")
