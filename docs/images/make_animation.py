"""Records the README's animation from the demo: python docs/images/make_animation.py"""

import time
from pathlib import Path

import numpy as np
import PIL.Image
import pygame

from kiosk.demo import emulated_kiosk, sample_signers
from kiosk.demo.emulated_kiosk import KIOSK_PX, EmulatedKiosk
from kiosk.flow.states import FlowEvent, State
from kiosk.screens.drawing.fonts import load_fonts
from kiosk.screens.screen import Screen
from kiosk.screens.window import Window

FRAME_MS, PAUSE_MS = 70, 1600
SIZE_PX = 600, 360


def record() -> list[tuple[PIL.Image.Image, int]]:
    """A genuine signature, then a forgery and what staff see of it, with each frame's time."""
    frames: list[tuple[PIL.Image.Image, int]] = []
    signer, (_, writer) = next(iter(sample_signers.SIGNERS.items()))
    with (
        sample_signers.throwaway_service() as service,
        EmulatedKiosk(service, load_fonts=load_fonts) as kiosk,
    ):
        sample_signers.enrol_signers(service)
        screen = Screen(kiosk.terminal, Window(pygame.Surface(KIOSK_PX)))
        next_frame_s = 0.0

        def keep(for_ms: int) -> None:
            screen.show()
            pixels = pygame.image.tobytes(screen.window.surface, "RGB")
            frames.append((PIL.Image.frombytes("RGB", KIOSK_PX, pixels), for_ms))

        def step_and_keep() -> None:
            nonlocal next_frame_s
            screen.step()
            if time.monotonic() >= next_frame_s:
                next_frame_s = time.monotonic() + FRAME_MS / 1000
                keep(FRAME_MS)

        kiosk.pump = screen.step
        kiosk.until(State.IDLE)
        for ink in (writer.genuine(10), writer.forgery(0)):
            emulated_kiosk.go_idle(kiosk)
            emulated_kiosk.ask_to_pay(kiosk, signer)
            keep(PAUSE_MS // 3)
            kiosk.pump = step_and_keep
            kiosk.write(ink, real_time=True)
            kiosk.pump = screen.step
            kiosk.press(FlowEvent.NEXT)
            keep(PAUSE_MS)
        emulated_kiosk.show_staff(kiosk)
        keep(2 * PAUSE_MS)
    return frames


if __name__ == "__main__":
    pictures, durations = zip(*record(), strict=True)
    small = [one.resize(SIZE_PX, PIL.Image.Resampling.LANCZOS) for one in pictures]
    # With one palette for all, a frame holds only what has changed.
    palette = PIL.Image.fromarray(np.vstack(small)).quantize(128, PIL.Image.Quantize.MAXCOVERAGE)
    first, *rest = (one.quantize(palette=palette, dither=PIL.Image.Dither.NONE) for one in small)
    path = Path(__file__).with_name("demo.gif")
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)
