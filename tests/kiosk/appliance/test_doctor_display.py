import subprocess
import sys

import pytest

from tests.kiosk.screens.x11 import HAVE_X, x_server

CHECK = """
import pygame
from kiosk.appliance.doctor import machine
del pygame.display.set_mode
print(machine._desktop().message)
"""


@pytest.mark.skipif(not HAVE_X, reason="needs Xvfb and xdotool")
def test_doctor_opens_no_window_which_would_take_the_keyboard(tmp_path):
    with x_server(tmp_path, (80, 48)) as display:
        said = subprocess.check_output([sys.executable, "-c", CHECK], env=display.environment)
    assert b"a desktop (x11)" in said
