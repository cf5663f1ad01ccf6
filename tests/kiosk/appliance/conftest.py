import pytest

from tests.kiosk.records_support import desk

__all__ = ["desk"]


@pytest.fixture
def board(tmp_path, monkeypatch):
    """The file that holds this board's serial number, as a Pi's device tree has it."""
    path = tmp_path / "serial-number"
    path.write_text("10000000aaaa0001\0")
    monkeypatch.setenv("SIGKIOSK_BOARD_ID_FILE", str(path))
    return path


@pytest.fixture
def roll_out(tmp_path):
    path = tmp_path / "roll-out.toml"
    path.write_text(
        'name = "Any"\n[screen]\nrotation = 90\n[operator]\nname = "robin"\npin = "0739"\n'
    )
    return path
