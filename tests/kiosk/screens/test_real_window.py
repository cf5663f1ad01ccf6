"""`run` and `demo`, each as a process of its own, judged by its pixels and its store."""

import json
import subprocess
import time
from dataclasses import replace

import pygame
import pytest

from drivers.emulators.live import EmulatedPad
from drivers.pen import PadInfo
from kiosk.capture.playback import pen_movement
from kiosk.demo import gallery
from kiosk.demo.window import WINDOW_PX
from kiosk.flow.view import Tone
from kiosk.screens.drawing.theme import INK, STAFF_HEADER, theme_for
from kiosk.screens.input import SETTLE_S
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Outcome
from kiosk.settings import ScreenSettings
from models.synthetic.writer import Writer
from tests.kiosk.records_support import STAFF
from tests.kiosk.screens.x11 import HAVE_X, until, x_server

pytestmark = pytest.mark.skipif(not HAVE_X, reason="install xvfb and xdotool")

SIZE_PX = (800, 480)
MIDDLE_OF_PAD = PadInfo("", "", 203, 130, True, 100)


def test_a_visit_in_a_real_window(tmp_path):
    writer, data, sample_screens = Writer(1), tmp_path / "data", gallery.sample_screens("en")

    def sees(name, **changes):
        view = sample_screens[name].view
        sample_screen = gallery.SampleScreen(replace(view, body=replace(view.body, **changes)))
        page = gallery.draw(sample_screen, SIZE_PX, "", ScreenSettings())
        wanted = pygame.image.tobytes(page.canvas.surface, "RGB")
        until(lambda: pygame.image.tobytes(display.picture(), "RGB") == wanted, name)
        return page

    def inked():
        return pygame.mask.from_threshold(display.picture(), INK, (3, 3, 3)).count() > 50

    with (
        Service.open(data, create=True) as service,
        x_server(tmp_path, SIZE_PX) as display,
        EmulatedPad() as pad,
    ):
        service.signers.enrol(Enrolment("1001"), [writer.genuine(n) for n in range(5)], STAFF)
        (data / "settings.toml").write_text("[till]\nport = 0\n")
        pad.unplug()
        line = ["run", "--data", data, "--pad", pad.name, "--json"]
        with display.sigkiosk(*line, stdout=subprocess.PIPE) as kiosk:
            sees("no-pad")
            pad.plug_in()
            start = sees("idle-new-pad").targets[0].rect
            time.sleep(2 * SETTLE_S)
            display.do("mousemove", *start.center, "key", "Escape", "alt+F4", "click", 1)
            sees("ask-id-unknown", problem="")
            display.do("key", "F1")
            places = {one.action.value: one.rect.center for one in sees("options").targets}
            time.sleep(2 * SETTLE_S)
            for choice in ("de", "large_text", "high_contrast"):
                display.do("mousemove", *places[choice], "click", 1)
            sample_screens = gallery.sample_screens("de", large_text=True, high_contrast=True)
            sees("options")
            display.do("key", "Escape")
            sees("ask-id-unknown", problem="")
            display.do("type", "1001\r")
            until(service.visits.active, "the visit")
            until(display.is_still, "paper")
            pad.play(pen_movement(writer.genuine(10), MIDDLE_OF_PAD), real_time=False)
            until(inked, "ink")
            pad.wait()
            until(display.is_still, "the end of the ink")
            display.do("key", "Return")
            sees("result", amount="")
            assert service.visits.latest(1)[0].outcome is Outcome.ACCEPT
            kiosk.terminate()
            assert kiosk.wait(60) == 0
            assert json.load(kiosk.stdout) == {"terminal": service.terminal}


def test_the_demos_forgery_ends_on_the_staff_view(tmp_path):
    def is_at(point_px, colour):
        return display.picture().get_at(point_px)[:3] == colour

    forgery_button = (185, 560)
    with x_server(tmp_path, WINDOW_PX) as display, display.sigkiosk("demo", "--port", 0) as demo:
        until(lambda: is_at(forgery_button, (255, 255, 255)), "the demo's buttons")
        display.do("mousemove", *forgery_button, "click", 1)
        until(lambda: is_at((400, 5), STAFF_HEADER), "a staff screen")
        until(lambda: is_at(forgery_button, (255, 255, 255)), "the end of the act")
        assert is_at((560, 430), theme_for("#000000").strong(Tone.GOOD)), "no Approve button"
        demo.terminate()
        assert demo.wait(60) == 0
