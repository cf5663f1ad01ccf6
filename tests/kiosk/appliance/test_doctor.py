import os
import sys
from dataclasses import replace

import pytest

from drivers.emulators.live import EmulatedPad
from kiosk.appliance.bench import STEPS
from kiosk.appliance.doctor import machine, records, trial
from kiosk.appliance.doctor.result import DoctorContext, Level, ok
from kiosk.service.backups.backup import back_up, make_recovery_key
from kiosk.service.service import Service
from tests.kiosk.records_support import DAY_S, STAFF, command

RUNNING = {
    "ActiveState": "active",
    "UnitFileState": "enabled",
    "StatusText": "Pad: stu STU-540",
    "NRestarts": "0",
    "IPAddressAllow": "127.0.0.0/8 ::1/128",
    "IPAddressDeny": "0.0.0.0/0 ::/0",
}


@pytest.fixture
def data(capsys, tmp_path, board, roll_out):
    command(capsys, "setup", "--from", roll_out, "--data", tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture
def faults(capsys, data, monkeypatch):
    def models(_):
        return ok("they have tests of their own")

    def run_checks(*words):
        status, said = command(capsys, "doctor", "--data", data, *words)
        found = {name: one for name, one in said["checks"].items() if one["level"] == "fault"}
        assert (status, said["ok"]) == ((1, False) if found else (0, True))
        assert all(one["remedy"] for one in found.values())
        return {name: one["message"] for name, one in found.items()}

    monkeypatch.setattr(trial, "models", models)
    return run_checks


def test_on_a_bare_machine_it_times_a_verdict_and_makes_nothing(capsys, tmp_path):
    status, said = command(capsys, "doctor", "--data", tmp_path / "none")
    assert status == 0
    assert "a verdict took" in said["checks"]["models"]["message"]
    assert said["checks"]["store"]["level"] == "warning"
    assert not (tmp_path / "none").exists()


def test_a_pad_is_greeted(faults):
    with EmulatedPad() as pad:
        assert faults("--pad", pad.name) == {}
    assert list(faults("--pad", pad.name)) == ["pad"]


@pytest.mark.parametrize(
    ("name", "content", "check", "cause"),
    [
        ("master.key", None, "key", "cannot read"),
        ("master.key", "ab" * 32, "key", "is not the key"),
        ("store.db", None, "store", "is gone"),
        ("store.db", "x" * 9000, "store", "damaged"),
        ("settings.toml", "nmae = 1", "settings", "nmae"),
        ("board", "another", "store", "set up on board another"),
    ],
)
def test_each_fault_is_named_once(faults, data, name, content, check, cause):
    (data / name).write_text(content) if content else (data / name).unlink()
    found = faults()
    assert list(found) == [check]
    assert cause in found[check]


def test_a_library_that_kills_its_process_is_survived(tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\nulimit -c 0\nkill -ILL $$\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    finding = trial.models(DoctorContext(tmp_path))
    assert (finding.level, "SIGILL" in finding.message) == (Level.FAULT, True)


def test_a_backup_must_be_fresh_and_on_another_disk(desk, tmp_path, monkeypatch):
    def finding():
        found = records.backup(DoctorContext(desk.data, RUNNING), desk.service)
        return found.level, found.message

    assert finding() == (Level.FAULT, "there is no recovery key")
    make_recovery_key(desk.service, STAFF, lambda _: None)
    assert finding() == (Level.FAULT, "no backup has been made")
    back_up(desk.service, tmp_path, STAFF)
    assert "own disk" in finding()[1]
    monkeypatch.setattr(records, "on_same_disk", lambda *_: False)
    assert finding()[0] is Level.OK
    desk.clock.wait(3 * DAY_S)
    assert finding() == (Level.FAULT, "the last backup is 3 days old")


def test_the_running_kiosk_is_asked_about_its_pad_and_its_tills(data):
    context = DoctorContext(data, RUNNING)
    assert machine.pad(context).message == "stu STU-540, in use by the kiosk, has not been checked"
    unplugged = replace(context, unit=RUNNING | {"StatusText": "No pad: it is unplugged."})
    assert machine.pad(unplugged).level is Level.FAULT

    assert machine.service(context).level is Level.OK
    (data / "settings.toml").write_text('till.address = "192.0.2.7"')
    assert "IPAddressAllow" in machine.service(context).remedy
    opened = replace(context, unit=RUNNING | {"IPAddressAllow": "::1/128 192.0.2.0/24"})
    assert machine.service(opened).level is Level.OK


def test_a_terminal_needs_its_display_and_the_libraries_for_it(tmp_path, monkeypatch):
    (port := tmp_path / "card1-HDMI-A-1").mkdir()
    (port / "status").write_text("disconnected\n")
    assert machine.display(DoctorContext(tmp_path, RUNNING), tmp_path).level is Level.FAULT
    (port / "status").write_text("connected\n")
    monkeypatch.setattr("kiosk.host.DISPLAY_LIBRARIES", {"libnone0": "libnone.so.0"})
    assert (
        "apt install libnone0" in machine.display(DoctorContext(tmp_path, RUNNING), tmp_path).remedy
    )


def test_bench_times_each_step_and_leaves_the_store_alone(capsys, data):
    before = sorted(data.iterdir()), command(capsys, "audit", "verify", "--data", data)
    status, said = command(capsys, "bench", "--writers", 1, "--data", data)
    assert (status, list(said["steps"])) == (0, list(STEPS))
    assert all(step["median_ms"] > 0 for step in said["steps"].values())
    assert before == (sorted(data.iterdir()), command(capsys, "audit", "verify", "--data", data))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_key_file_that_only_root_can_read_is_a_fault(data):
    context = DoctorContext(data, RUNNING)
    with Service.open(data) as service:
        assert "cannot read" not in records.key(context, service).message
        os.chown(data, 5000, 5000)
        found = records.key(context, service)
    assert (found.level, "cannot read" in found.message) == (Level.FAULT, True)
