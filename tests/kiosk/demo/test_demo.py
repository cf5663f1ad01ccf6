"""The real verifier, behind the emulated pad, the driver and the screens."""

import json
import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pygame
import pytest
from pyhanko.pdf_utils.reader import PdfFileReader

from kiosk.cli.main import run
from kiosk.demo import emulated_kiosk, sample_signers
from kiosk.demo.emulated_kiosk import KIOSK_PX, EmulatedKiosk
from kiosk.demo.window import MousePen
from kiosk.flow.states import FlowEvent, State
from kiosk.screens.drawing.fonts import load_fonts
from kiosk.screens.screen import Screen
from kiosk.screens.window import Window
from models.synthetic.writer import Writer
from models.verification.decision import Verdict, VerifierKind
from tests.kiosk.records_support import command

PAPERS_EXPERTS = {"hmm-nat", "hmm-len", "seven-features"}


def words_on(screen):
    screen.show()
    return [line.text for line in screen.page.canvas.written]


@pytest.mark.parametrize("kind", VerifierKind)
def test_bytes_from_the_pad_go_through_both_pipelines_to_an_accept_and_to_a_reject(kind):
    writer = Writer(1)
    with (
        sample_signers.throwaway_service(kind=kind) as service,
        EmulatedKiosk(service, load_fonts=load_fonts) as kiosk,
    ):
        screen = Screen(kiosk.terminal, Window(pygame.Surface(KIOSK_PX)))
        kiosk.pump = screen.step
        emulated_kiosk.go_idle(kiosk)
        emulated_kiosk.enrol(kiosk, "1", "One", writer)

        def first_to_get(verdict, inks):
            """No verifier is right every time, so a few signatures may be needed."""
            for ink in inks:
                emulated_kiosk.go_idle(kiosk)
                attempt = emulated_kiosk.pay(kiosk, "1", ink).tries[-1]
                if attempt.verdict is verdict:
                    return attempt
            pytest.fail(f"no {verdict}")

        accepted = first_to_get(Verdict.ACCEPT, map(writer.genuine, range(20, 25)))
        assert "Signature accepted" in words_on(screen)
        rejected = first_to_get(Verdict.REJECT, (Writer(seed).genuine(0) for seed in range(7, 10)))
        assert "Signature not accepted" in words_on(screen)
        assert set(accepted.experts) >= PAPERS_EXPERTS
        assert accepted.score > rejected.score

        emulated_kiosk.show_staff(kiosk)
        kiosk.press(FlowEvent.SWITCH)
        assert set(words_on(screen)) >= {*PAPERS_EXPERTS, "1"}
        assert not any(line.cut for line in screen.page.canvas.written)


def test_the_headless_demo_saves_each_screen_and_leaves_the_data_folder_alone(tmp_path, capsys):
    assert (
        run(["demo", "--headless", str(tmp_path), "--data", str(tmp_path / "data"), "--json"]) == 0
    )
    report = json.loads(capsys.readouterr().out)
    assert (report["enrolment"], report["genuine"]) == ("enrolled", "accept")
    assert report["forgery"] != "accept"
    assert sorted(map(str, tmp_path.iterdir())) == [*report["screens"], report["signed_pdf"]]
    assert report["agreement"] == "accept"
    signed = Path(report["signed_pdf"]).read_bytes()
    assert len(PdfFileReader(BytesIO(signed)).embedded_signatures) >= 1
    shown = {name.removesuffix(".png").rsplit("-", 1)[1] for name in report["screens"]}
    assert shown >= {"idle", "consent", "sample", "sign", "result", "review", "analysis"}
    assert shown >= {"turn", "document"}
    assert pygame.image.load(report["screens"][-1]).size == KIOSK_PX


def test_the_samples_do_what_the_demo_says_they_will(tmp_path, capsys):
    assert run(["demo", "--samples", str(tmp_path)]) == 0
    data = ["--data", str(tmp_path / "data")]
    assert run(["enroll", "alex", *map(str, tmp_path.glob("alex-enrol-*.csv")), *data]) == 0
    assert run(["verify", "alex", str(tmp_path / "alex-genuine-1.csv"), *data]) == 0
    assert run(["verify", "alex", str(tmp_path / "alex-forgery-1.csv"), *data]) == 1
    asked = tmp_path / "alex-genuine-2.csv", "--preset", "far-5", "--confirm"
    status, answer = command(capsys, "verify", "alex", *asked, *data)
    assert (status, answer["outcome"]) == (1, None)
    assert answer["check"] == {"preset": "far-2", "tries": 3, "confirm": True}


def test_the_gallery_has_every_state_at_the_size_asked_for(tmp_path):
    assert run(["gallery", str(tmp_path), "--size", "480x320", "--data", str(tmp_path)]) == 0
    for state in State:
        path = tmp_path / "480x320" / f"{state.name.lower().replace('_', '-')}.png"
        assert pygame.image.load(path).size == (480, 320)
    for size in ("huge", "000x480"):
        assert run(["gallery", str(tmp_path), "--size", size]) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize(("command", "advice"), [("demo", "--headless"), ("run", "no display")])
@pytest.mark.parametrize("driver", ["offscreen", "x11"])
def test_with_no_display_nothing_opens_invisibly(tmp_path, command, advice, driver):
    environment = {**os.environ, "SDL_VIDEODRIVER": driver, "DISPLAY": ""}
    arguments = [sys.executable, "-m", "kiosk", command, "--data", tmp_path / "data"]
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (3, "")
    assert advice in done.stderr
    assert not (tmp_path / "data").exists()


def test_after_enrolling_by_mouse_your_own_mouse_signature_passes():
    """The mouse moves in whole pixels and in real time, so this takes as long as signing does."""
    with (
        sample_signers.throwaway_service() as service,
        EmulatedKiosk(service, load_fonts=load_fonts) as kiosk,
    ):
        screen = Screen(kiosk.terminal, Window(pygame.Surface(KIOSK_PX)))
        kiosk.pump, mouse = screen.step, MousePen(kiosk, screen)

        def sign(attempt):
            ink = Writer(4).genuine(attempt)
            points_px = (
                ((ink.xy_mm - ink.xy_mm.min(axis=0)) * 3.5 + (150, 145)).astype(int).tolist()
            )
            for stroke in ink.strokes:
                points = points_px[stroke]
                assert mouse.takes(pygame.Event(pygame.MOUSEBUTTONDOWN, pos=points[0], button=1))
                for point in points:
                    mouse.takes(pygame.Event(pygame.MOUSEMOTION, pos=point))
                    kiosk.pad.wait()
                mouse.takes(pygame.Event(pygame.MOUSEBUTTONUP, pos=points[-1], button=1))
            assert not mouse.takes(pygame.Event(pygame.MOUSEMOTION, pos=(700, 440)))
            kiosk.wait(kiosk.pen_left.is_set)
            kiosk.pen_left.clear()
            kiosk.press(FlowEvent.NEXT)

        emulated_kiosk.go_idle(kiosk)
        emulated_kiosk.begin_enrolment(kiosk, "7", "You")
        kiosk.press(FlowEvent.NEXT)
        attempts = iter(range(11))
        while kiosk.state is State.SAMPLE:
            sign(next(attempts))
        emulated_kiosk.go_idle(kiosk)
        visit = emulated_kiosk.ask_to_pay(kiosk, "7")
        sign(next(attempts))
        while (
            kiosk.state in (State.RETRY, State.REFERRED) and service.visits.get(visit.id).tries_left
        ):
            kiosk.press(FlowEvent.NEXT)
            sign(next(attempts))
        assert service.visits.get(visit.id).outcome == "accept"
        assert service.visits.ink(visit.id).pressure is None
