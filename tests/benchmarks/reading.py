"""Turns the pages of a long scan at a running terminal, and reports the wait and the memory.

The display is a surface in memory, so the times stop short of a real display's own refresh. It
needs Linux. Run it as `python -m tests.benchmarks.reading [--size WxH] [--pages N] [FILE]`.
"""

import argparse
import gc
import multiprocessing
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pygame
from PIL import Image, ImageDraw

from kiosk.demo import emulated_kiosk, sample_signers
from kiosk.demo.emulated_kiosk import EmulatedKiosk
from kiosk.flow.states import FlowEvent, Press, State
from kiosk.flow.view import Move
from kiosk.pdf.pages import AskedPlace
from kiosk.process import give_back_memory, prepare_process
from kiosk.screens.drawing.fonts import load_fonts
from kiosk.screens.input import SETTLE_S
from kiosk.screens.screen import Screen
from kiosk.screens.window import Window
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Request
from tests.benchmarks.speed.processes import memory_mib

FRAME_MS = 1000 / 60
MOST_MIB = 20
# Quicker than anyone reads, and about as quick as anyone skims.
LOOK_S = 0.25


def write_scan(path, pages):
    """A4 at 200 dpi in grey, with a scanner's noise: about 0.4 MB a page."""
    noise = np.random.default_rng(0).normal(235, 6, (2339, 1654)).clip(0, 255).astype(np.uint8)
    paper = Image.fromarray(noise)
    for line in range(50):
        words = "The borrower shall repay the loan in equal monthly instalments. " * 2
        ImageDraw.Draw(paper).text((120, 150 + 42 * line), words, 20, font_size=24)
    paper.save(path, save_all=True, append_images=[paper] * (pages - 1), dpi=(200, 200), quality=40)


def measure(path, size_px):
    with (
        sample_signers.throwaway_service() as service,
        EmulatedKiosk(service, load_fonts=load_fonts) as kiosk,
    ):
        prepare_process(kiosk.terminal.stop)
        screen = Screen(kiosk.terminal, Window(pygame.Surface(size_px)))
        kiosk.pump = screen.step
        sample_signers.enrol_signers(service)
        emulated_kiosk.go_idle(kiosk)
        writer = sample_signers.SIGNERS["1001"][1]
        emulated_kiosk.pay(kiosk, "1001", writer.genuine(10))
        emulated_kiosk.go_idle(kiosk)
        gc.collect()
        give_back_memory()
        Path("/proc/self/clear_refs").write_text("5")  # The peak counts from here.
        before_mib = own_mib("VmRSS")

        with path.open("rb") as file:
            document = service.documents.add(iter(partial(file.read, 2**16), b""), till="till")
        party = Party("1001", places=(AskedPlace(page=1, box_mm=(20, 20, 60, 25)),))
        whole = service.visits.open_group(Request(till="till"), [party], document=document.id)
        kiosk.until(State.READ_DOCUMENT)
        pause(screen, SETTLE_S)
        turns = []
        while Move.NEXT_PAGE in emulated_kiosk.drawn_page(kiosk).moves:
            pause(screen, LOOK_S)
            turns.append(turn_page(screen))
        for move in (
            Move.ZOOM_IN,
            Move.DOWN,
            Move.PREVIOUS_PAGE,
            Move.ZOOM_IN,
            Move.RIGHT,
            Move.UP,
        ):
            kiosk.press(FlowEvent.MOVE, move)
            pause(screen, LOOK_S)
        emulated_kiosk.read_document(kiosk)
        kiosk.sign(writer.genuine(11))
        assert sum(map(len, service.documents.signed(whole.id).chunks())) > path.stat().st_size
        return np.array(turns), own_mib("VmHWM") - before_mib


def turn_page(screen):
    """From a finger's lift to the frame with the next page: wall and CPU ms, and the frames."""
    press = Press(FlowEvent.MOVE, Move.NEXT_PAGE)
    key = next(one.rect for one in screen.page.targets if one.action == press)
    (width_px, height_px), wanted = screen.window.surface.size, screen.view.body.page + 1
    finger = {"x": key.centerx / width_px, "y": key.centery / height_px, "touch_id": 1}
    screen.handle(pygame.Event(pygame.FINGERDOWN, finger, finger_id=0))
    start_s, cpu_s, frames = time.perf_counter(), time.thread_time(), 1
    screen.handle(pygame.Event(pygame.FINGERUP, finger, finger_id=0))
    screen.show()
    while screen.view.body.page != wanted or screen.view.body.picture is None:
        screen.step()
        frames += 1
    return 1000 * (time.perf_counter() - start_s), 1000 * (time.thread_time() - cpu_s), frames


def pause(screen, seconds):
    until_s = time.monotonic() + seconds
    while time.monotonic() < until_s:
        screen.step()


def own_mib(field):
    return memory_mib(multiprocessing.current_process(), field)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="a PDF (default: a made-up scan)")
    parser.add_argument("--size", default="800x480")
    parser.add_argument("--pages", type=int, default=200)
    options = parser.parse_args()
    if options.file is None:
        with tempfile.TemporaryDirectory() as folder:
            write_scan(path := Path(folder, "scan.pdf"), options.pages)
            # A new process, whose memory has never held the scan.
            arguments = ["-m", __spec__.name, "--size", options.size, path]
            sys.exit(subprocess.run([sys.executable, *arguments], check=False).returncode)
    turns, added_mib = measure(options.file, tuple(map(int, options.size.split("x"))))
    wall_ms, cpu_ms, frames = turns.T
    print(f"{len(turns) + 1} pages, {options.file.stat().st_size / 1e6:.0f} MB, {options.size}")
    print(f"Pages that were in the first frame after the tap: {sum(frames == 1)} of {len(turns)}")
    for name, ms in (("wall", wall_ms), ("CPU", cpu_ms)):
        median, high = np.percentile(ms, [50, 99])
        print(
            f"Tap to page, {name}: median {median:.1f} ms ({median / FRAME_MS:.2f} frames), "
            f"99th percentile {high:.1f} ms ({high / FRAME_MS:.2f} frames)"
        )
    print(f"Added to the kiosk's peak, upload to download: {added_mib:.1f} MiB (limit {MOST_MIB})")


if __name__ == "__main__":
    main()
