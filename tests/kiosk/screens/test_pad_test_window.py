import pytest

from drivers.emulators.live import EmulatedPad
from drivers.emulators.topaz import TopazDevice
from kiosk.capture.playback import pen_movement
from tests.drivers.support import loops
from tests.kiosk.screens.x11 import HAVE_X, until, x_server

WHITE = (255, 255, 255)
# Where a Topaz's paper and the first loop's start, (25, 15) mm, lie in the window.
BLANK_PX, INK_PX = (700, 200), (12 + 176, 98 + 106)


@pytest.mark.skipif(not HAVE_X, reason="needs Xvfb and xdotool")
def test_pad_test_draws_the_ink_in_a_real_window(tmp_path):
    with (
        EmulatedPad(TopazDevice()) as pad,
        x_server(tmp_path, (800, 480)) as display,
        display.sigkiosk("pad", "test", "--pad", pad.name, "--data", tmp_path),
    ):
        until(lambda: display.picture().get_at(BLANK_PX)[:3] == WHITE, "the paper")
        assert display.picture().get_at(INK_PX)[:3] == WHITE
        pad.play(pen_movement(loops(1)), real_time=False)
        until(lambda: display.picture().get_at(INK_PX)[:3] != WHITE, "the ink", patience_s=60)
