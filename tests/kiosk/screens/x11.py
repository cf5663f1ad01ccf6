"""A private X server, its pixels, and a real mouse and keyboard."""

import os
import shutil
import struct
import subprocess
import sys
import time
from contextlib import contextmanager

import pygame

HAVE_X = bool(shutil.which("Xvfb") and shutil.which("xdotool"))


class Display:
    def __init__(self, number, dump):
        self.environment = {**os.environ, "DISPLAY": f":{number}", "SDL_VIDEODRIVER": "x11"}
        self._dump = dump

    def do(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=True)

    def picture(self):
        """Xvfb keeps its screen in an XWD file: a header, a colour table, then the rows."""
        data = self._dump.read_bytes()
        width, height = struct.unpack_from(">2I", data, 16)
        picture = pygame.image.frombytes(data[-4 * width * height :], (width, height), "BGRA")
        return pygame.image.frombytes(pygame.image.tobytes(picture, "RGB"), picture.size, "RGB")

    def is_still(self):
        before = self._dump.read_bytes()
        time.sleep(1)
        return self._dump.read_bytes() == before

    @contextmanager
    def sigkiosk(self, *arguments, **how):
        command = [sys.executable, "-m", "kiosk", *map(str, arguments)]
        with subprocess.Popen(command, env=self.environment, **how) as process:
            try:
                yield process
            finally:
                process.kill()


def until(condition, what, patience_s=180, every_s=0.1):
    give_up_s = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < give_up_s, f"never saw {what}"
        time.sleep(every_s)
    return result


@contextmanager
def x_server(folder, size_px):
    screen = ["-screen", "0", "{}x{}x24".format(*size_px), "-fbdir", folder, "-nocursor"]
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield Display(int(server.stdout.readline()), folder / "Xvfb_screen0")
        finally:
            server.terminate()
