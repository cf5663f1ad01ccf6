import subprocess
import sys
from pathlib import Path

import click
import pytest

from kiosk.cli import main, settings
from kiosk.errors import CannotRunError, RefusedError
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from models.formats.files import write_ink
from models.ink.ink import UnusableInkError
from models.synthetic.writer import Writer
from tests.kiosk.records_support import STAFF, Desk, command


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (UnusableInkError("the cause"), 2),
        (RefusedError("the cause"), 2),
        (click.FileError("file", "the cause"), 2),
        (CannotRunError("the cause"), 3),
        (OSError("the cause"), 3),
        (ValueError("the cause"), 3),
    ],
)
def test_an_exception_becomes_a_status_and_a_message(monkeypatch, capsys, error, status):
    def fail(data):
        raise error

    monkeypatch.setattr(settings, "checked_settings", fail)
    got, printed = command(capsys, "settings")
    assert got == status
    assert "the cause" in printed["message"]


def test_the_data_folder_is_the_one_named_last(monkeypatch, capsys, tmp_path):
    for name in "abc":
        (tmp_path / name).mkdir()
        (tmp_path / name / "settings.toml").write_text(f'name = "{name}"')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SIGKIOSK_DATA", "a")
    lines = ["settings", "--data b settings", "--data b settings --data c"]
    assert [command(capsys, *line.split())[1]["name"] for line in lines] == ["a", "b", "c"]


@pytest.mark.parametrize("setting", ["screen.logo", "verification.calibration"])
def test_settings_and_doctor_find_a_file_that_is_missing(capsys, tmp_path, setting):
    (tmp_path / "settings.toml").write_text(f'{setting} = "named"')
    status, printed = command(capsys, "settings", "--data", tmp_path)
    assert (status, printed["error"]) == (2, "bad-settings")
    assert str(tmp_path / "named") in printed["message"]
    examined = command(capsys, "doctor", "--data", tmp_path)[1]
    assert examined["checks"]["settings"]["message"] == printed["message"]
    (tmp_path / "named").touch()
    assert command(capsys, "settings", "--data", tmp_path)[0] == 0


@pytest.mark.parametrize(
    "line",
    [
        "evaluate . --report",
        "calibrate . --out",
        "export ana --out",
        "dispute visit --out",
        "audit export",
        "key rotate --to",
        "pad record",
    ],
)
def test_a_file_with_no_folder_to_go_to_is_refused_first(monkeypatch, capsys, tmp_path, line):
    monkeypatch.chdir(tmp_path)
    status, printed = command(capsys, *line.split(), "nowhere/out.csv")
    assert status == 2
    assert "there is no folder nowhere" in printed["message"]


@pytest.mark.parametrize("line", ["--help", "audit verify", "erase ana --yes"])
def test_a_command_that_needs_no_model_loads_none(tmp_path, line):
    desk = Desk(tmp_path)
    desk.enrol()
    arguments = ["-X", "importtime", "-m", "kiosk", "--data", tmp_path, *line.split()]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", "pygame", "fastapi", "matplotlib", "jwt"}


def test_verify_loads_nothing_that_only_other_commands_need(tmp_path, cached_kernels):
    with Service.open(tmp_path / "data", create=True) as service:
        service.signers.enrol(Enrolment("ana"), [*map(Writer(1).genuine, range(3))], STAFF)
    write_ink(Writer(1).genuine(3), file := tmp_path / "ana.csv")
    arguments = ["-X", "importtime", "-m", "kiosk", "--data", tmp_path / "data", "verify", "ana"]
    done = subprocess.run([sys.executable, *arguments, file], capture_output=True, text=True)
    assert "score" in done.stdout, done.stderr
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {
        *("jwt", "ssl", "cryptography.x509", "pydantic", "joblib", "PIL", "scipy.linalg"),
        *("models.synthetic", "models.formats.inkml", "kiosk.service.overview"),
        *("kiosk.service.replication.replica", "kiosk.service.access.operators"),
    }


def test_a_quick_exit_keeps_the_status_the_output_the_threads_and_the_exit_handlers():
    script = """
import atexit, threading
from kiosk.process import exit_quickly_after
def program():
    atexit.register(print, "handler", end="")
    threading.Timer(0.05, print, ["thread"]).start()
    return 2
exit_quickly_after(program)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (2, "thread\nhandler", "")


def test_help_for_the_commands_on_ink_loads_no_model():
    script = """
import sys
from kiosk.cli.main import run
for name in ("doctor", "import", "enroll", "convert"):
    assert run([name, "--help"]) == 0
assert not {"numpy", "tqdm", "kiosk.service.service"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)


@pytest.mark.parametrize("name", main.COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(capsys, name):
    assert main.run([name, "--help"]) == 0
    assert f"sigkiosk {name}" in capsys.readouterr().out
    assert f"`{name}" in (Path(__file__).parents[3] / "docs" / "commands.md").read_text()
