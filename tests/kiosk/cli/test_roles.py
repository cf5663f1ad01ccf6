"""Roles, holds and withdrawals through the commands, and through a restore."""

import io
import shutil
from pathlib import Path

import pytest

from kiosk.service.backups.backup import back_up, make_recovery_key
from kiosk.service.backups.restore import restore
from kiosk.service.service import Service
from tests.kiosk.records_support import ACCEPT, REJECT, STAFF, command


@pytest.fixture
def sigkiosk(desk, capsys, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("2580\n"))
        return command(capsys, *arguments, "--data", desk.data)

    return run


def roles(sigkiosk):
    return {one["name"]: one["role"] for one in sigkiosk("operators", "list")[1]["operators"]}


def test_someone_can_always_supervise(sigkiosk):
    assert sigkiosk("operators", "add", "Tia", "--role", "teller")[1]["error"] == "last-supervisor"
    assert [sigkiosk("operators", "add", one)[1]["role"] for one in ("Sam", "Tia")] == [
        "supervisor",
        "teller",
    ]
    for act in (("remove", "Sam"), ("role", "Sam", "auditor")):
        assert sigkiosk("operators", *act)[1]["error"] == "last-supervisor"
    for act in (("role", "Tia", "supervisor"), ("role", "Sam", "auditor"), ("reset", "Sam")):
        assert sigkiosk("operators", *act)[0] == 0
    assert roles(sigkiosk) == {"Sam": "auditor", "Tia": "supervisor"}
    assert [sigkiosk("operators", "remove", one)[0] for one in ("Sam", "Tia")] == [0, 0]


def test_the_first_releases_operators_keep_their_powers(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "store/fixtures/format-1/data", tmp_path / "old")
    (tmp_path / "old/master.key").chmod(0o600)
    with Service.open(tmp_path / "old") as service:
        service.operators.reset_pin("Ann", "7391", STAFF)
        assert [one.role for one in service.operators.all()] == ["supervisor"]
        assert service.operators.add("Tia", "7391", STAFF) == "teller"


def test_both_names_are_shown_and_exported(desk, sigkiosk, tmp_path):
    operators = desk.service.operators
    desk.enrol(), operators.add("Sam", "2580", STAFF), operators.add("Tia", "2580", STAFF)
    both = operators.with_supervisor(operators.sign_in("Tia", "2580"), "Sam", "2580")
    visit = desk.visits.approve(desk.once(REJECT).id, both, "passport")
    shown = sigkiosk("visits", "show", visit.id)[1]
    assert (shown["decided_by"], shown["supervisor"]) == ("Tia", "Sam")
    assert sigkiosk("dispute", visit.id, "-o", tmp_path / "page.html")[0] == 0
    assert all(name in (tmp_path / "page.html").read_text() for name in ("Tia", "Sam"))


def test_a_restore_undoes_no_hold_withdrawal_or_change_of_role(desk, sigkiosk, tmp_path):
    subjects = {name: desk.enrol(name).signer.subject for name in ("ana", "bo", "cy")}
    sigkiosk("operators", "add", "Sam"), sigkiosk("operators", "add", "Max", "--role", "supervisor")
    earlier, keys = sigkiosk("holds", "place", "cy", "--reason", "case 6")[1], []
    make_recovery_key(desk.service, STAFF, keys.append)
    backup = back_up(desk.service, tmp_path, STAFF).path
    for act in (
        ("holds", "place", "ana", "--reason", "case 7"),
        ("withdraw", "bo", "--yes"),
        ("holds", "lift", earlier["id"]),
        ("erase", "cy", "--yes"),
        ("operators", "role", "Max", "teller"),
    ):
        assert sigkiosk(*act)[0] == 0
    desk.service.close()
    shutil.rmtree(desk.data)

    restore(backup, keys[0], desk.data, STAFF)

    desk.restart()
    for act in ("erase", "withdraw"):
        assert sigkiosk(act, "ana", "--yes")[1]["error"] == "legal-hold"
    assert [one["signer"] for one in sigkiosk("holds", "list")[1]["holds"]] == ["ana"]
    assert [bool(desk.sealed_ink(one)) for one in subjects.values()] == [True, False, False]
    assert sigkiosk("signers", "show", "bo")[1]["withdrawn"]
    assert roles(sigkiosk) == {"Sam": "supervisor", "Max": "auditor"}
    assert desk.faults() == []


def test_a_restore_marks_again_who_cannot_sign_and_names_who_was_renamed(desk, tmp_path):
    pages, keys = desk.service.signer_pages, []
    desk.enrol("ana"), desk.enrol("bo")
    make_recovery_key(desk.service, STAFF, keys.append)
    backup = back_up(desk.service, tmp_path, STAFF).path
    for signer in ("ana", "bo"):
        pages.set_cannot_sign(signer, STAFF, "a stroke")
    pages.set_cannot_sign("bo", STAFF, cannot=False)
    pages.rename("bo", "Bo Lund", STAFF)
    desk.service.close()
    shutil.rmtree(desk.data)

    done = restore(backup, keys[0], desk.data, STAFF).repeated

    desk.restart()
    assert [desk.once(ACCEPT, one).outcome for one in ("ana", "bo")] == [None, "accept"]
    assert (done.marked_cannot_sign, done.renamed) == (["ana"], ["bo"])
