"""The demo with no display: it acts everything out, and saves each screen."""

from dataclasses import dataclass, field
from pathlib import Path

import pygame

from kiosk.demo import scenes
from kiosk.demo.cast import SAMPLES, SIGNERS
from kiosk.demo.stage import KIOSK_PX, Stage
from kiosk.flow.states import Event, State
from kiosk.screens.screen import Screen
from kiosk.screens.window import Window
from kiosk.service.service import Service


@dataclass
class Album:
    screen: Screen
    folder: Path
    part: str = "start"
    paths: list[Path] = field(default_factory=list)
    _last: bytes = b""

    def save_if_changed(self) -> None:
        self.screen.show()
        scenes.require_working(self.screen.view.state)
        surface = self.screen.window.surface
        if (pixels := surface.get_buffer().raw) != self._last:
            self._last = pixels
            state = self.screen.view.state.name.lower().replace("_", "-")
            self.paths.append(self.folder / f"{len(self.paths) + 1:02}-{self.part}-{state}.png")
            pygame.image.save(surface, self.paths[-1])


def play(service: Service, folder: Path) -> tuple[dict[str, str], list[Path]]:
    """Gives how each of the three parts ended, and the pictures."""
    folder.mkdir(parents=True, exist_ok=True)
    signer, (name, writer) = next(iter(SIGNERS.items()))
    with Stage(service) as stage:
        screen = Screen(stage.terminal, Window(pygame.Surface(KIOSK_PX)))
        album = Album(screen, folder)
        stage.pump, stage.after_each = screen.step, album.save_if_changed
        stage.until(State.IDLE, State.FAILSAFE)

        album.part = "enrolment"
        results = {"enrolment": str(scenes.enrol(stage, signer, name, writer).outcome)}
        for part, ink in (("genuine", writer.genuine(2 * SAMPLES)), ("forgery", writer.forgery(0))):
            scenes.go_idle(stage)
            album.part = part
            results[part] = str(scenes.pay(stage, signer, ink).tries[-1].verdict)
        scenes.show_staff(stage)
        stage.press(Event.SWITCH)
        stage.press(Event.REFUSE)
    return results, album.paths
