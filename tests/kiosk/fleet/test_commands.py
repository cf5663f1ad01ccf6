"""`sigkiosk fleet`, as the docs give it."""

import io
import json
import sys
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from kiosk.appliance.doctor import records
from kiosk.appliance.doctor.result import DoctorContext
from kiosk.cli.main import run
from kiosk.service.erasure import was_erased
from kiosk.service.errors import WrongPinError
from kiosk.service.signers.signer import Signer
from kiosk.store.clock import system_clock
from models.formats.files import write_ink
from tests.kiosk.fleet.branch import settle, sync
from tests.kiosk.fleet.postgres import PASSWORD
from tests.kiosk.records_support import ACCEPT, DAY_S, STAFF, Desk, scribble, snapshot


@pytest.fixture
def sigkiosk(capsys, monkeypatch):
    monkeypatch.setenv("SIGKIOSK_DEBUG", "1")

    def call(data, *arguments, status=0, as_json=True):
        capsys.readouterr()
        got = run(["--data", str(data), *map(str, arguments), *["--json"] * as_json])
        printed = capsys.readouterr()
        assert got == status, printed
        assert PASSWORD not in printed.out + printed.err
        return json.loads(printed.out) if as_json else printed.out

    return call


def test_two_people_who_were_given_one_id_are_exported_and_erased_apart(pair, sigkiosk, tmp_path):
    a, b = pair
    ana, bob = a.enrol("7", 2, name="Ana Soto").signer, b.enrol("7", 3, name="Bob Hale").signer
    b.once(ACCEPT, "7", text="Bob's pills")
    settle(a, b)
    out = tmp_path / "out.zip"

    def exported(*who):
        sigkiosk(a.data, "export", "7", *who, "--out", out)
        with zipfile.ZipFile(out) as bundle:
            return bundle.read("events.json").decode()

    for act in (["export", "7", "--out", out], ["erase", "7", "--yes"]):
        assert bob.subject in sigkiosk(a.data, *act, status=2)["message"]
    sigkiosk(a.data, "fleet", "keep", "7", ana.subject)
    hers, his = exported(), exported("--enrolment", bob.subject)
    assert ("Ana Soto" in hers, "Bob" in hers) == (True, False)
    assert ("Ana Soto" in his, "Bob's pills" in his) == (False, True)
    others = sigkiosk(a.data, "signers", "show", "7")["others"]
    assert others["enrolments"] == [{"enrolment": bob.subject, "name": "Bob Hale"}]
    for status in (0, 2):
        sigkiosk(a.data, "erase", "7", "--enrolment", bob.subject, "--yes", status=status)
    assert a.once(ACCEPT, "7").signer_name == "Ana Soto"


def test_a_fleet_from_founding_to_replacing_a_board(server, sigkiosk, tmp_path, monkeypatch):
    url, (a, b, c) = server.url(server.new_database()), (tmp_path / name for name in "abc")
    fleet = sigkiosk(a, "fleet", "create", url)["fleet"]
    assert sigkiosk(a, "fleet", "create", url)["fleet"] == fleet
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{url}\n"))
    terminal = sigkiosk(b, "fleet", "join", "-", "--fleet", fleet.upper())["terminal"]
    assert sigkiosk(b, "fleet", "sync", status=3)["error"] == "not-approved"
    assert sigkiosk(a, "fleet", "status")["terminals"][1]["role"] == "waiting"
    assert sigkiosk(a, "fleet", "approve", terminal[:8], status=2)["error"] == "bad-value"
    assert sigkiosk(a, "fleet", "approve", "0" * 32, status=2)["error"] == "unknown-terminal"
    sigkiosk(a, "fleet", "approve", terminal)
    sigkiosk(a, "fleet", "approve", terminal)
    assert sigkiosk(b, "fleet", "sync")["received"] == 3
    assert sigkiosk(b, "fleet", "revoke", terminal, status=2)["error"] == "not-administrator"

    for data in (a, b):
        desk = Desk(data)
        subject = desk.enrol("ana").signer.subject
        desk.service.close()
    sigkiosk(a, "fleet", "sync")
    own = sigkiosk(b, "fleet", "status")["terminals"][1]
    assert (own["terminal"], own["version"], own["backlog"], own["unsent"]) == (
        terminal,
        "0.1.0",
        2,
        2,
    )
    assert own["last_contact"] in sigkiosk(a, "fleet", "status", as_json=False)
    assert sigkiosk(b, "fleet", "sync") == {"sent": 2, "received": 2, "conflicts": 1}
    write_ink(scribble(1, 50), tmp_path / "ink.csv")
    refused = sigkiosk(b, "verify", "ana", tmp_path / "ink.csv", status=3)
    assert "fleet conflicts" in refused["message"]
    assert subject in sigkiosk(b, "fleet", "conflicts", as_json=False)
    sigkiosk(b, "fleet", "keep", "ana", "0" * 32, status=2)
    sigkiosk(b, "fleet", "keep", "ana", subject)
    sigkiosk(b, "fleet", "sync")

    assert sigkiosk(a, "fleet", "revoke", terminal, "--after", 99, status=2)["error"] == "bad-value"
    sigkiosk(a, "fleet", "revoke", terminal)
    assert sigkiosk(b, "fleet", "sync", status=3)["error"] == "revoked"
    sigkiosk(a, "fleet", "approve", sigkiosk(c, "fleet", "join", url, "--fleet", fleet)["terminal"])
    assert sigkiosk(c, "fleet", "sync")["conflicts"] == 0
    assert sigkiosk(c, "fleet", "audit")["whole"]
    assert sigkiosk(c, "audit", "verify")["whole"]
    (tmp_path / "fleet.pem").write_text(sigkiosk(c, "fleet", "keys", as_json=False))
    sigkiosk(c, "audit", "export", tmp_path / "log.jsonl")
    sigkiosk(
        c, "audit", "verify", "--file", tmp_path / "log.jsonl", "--key", tmp_path / "fleet.pem"
    )
    desk = Desk(c)
    assert desk.once(ACCEPT).outcome == "accept"
    desk.service.close()
    assert (
        PASSWORD.encode()
        not in b"".join(snapshot(c).values()) + (tmp_path / "log.jsonl").read_bytes()
    )


@pytest.mark.parametrize("encoding", ["UTF8", "SQL_ASCII", "LATIN1"])
def test_the_servers_own_defaults_make_no_difference(server, sigkiosk, tmp_path, encoding):
    name = f"odd_{encoding.lower()}"
    server.sql(f"CREATE DATABASE {name} OWNER branch TEMPLATE template0 ENCODING {encoding}")
    for default in ("datestyle = German", "timezone = 'Asia/Tokyo'", "search_path = ''"):
        server.sql(f"ALTER DATABASE {name} SET {default}")
    sigkiosk(tmp_path, "fleet", "create", server.url(name))
    (own,) = sigkiosk(tmp_path, "fleet", "status")["terminals"]
    assert (own["version"], own["sequence"], own["unsent"]) == ("0.1.0", 2, 0)
    assert abs(datetime.fromisoformat(own["last_contact"]) - datetime.now(UTC)) < timedelta(hours=1)


def test_a_failed_audit_exits_with_1(branch, pair, sigkiosk):
    sync(*pair)
    branch.sql("DELETE FROM sigkiosk.events WHERE position = (SELECT position FROM sigkiosk.hub)")
    assert "went backwards" in sigkiosk(branch.first.data, "fleet", "audit", status=1)["faults"][0]


def test_what_goes_wrong_is_named(branch, server, sigkiosk, tmp_path, monkeypatch):
    new, fleet = tmp_path / "new", ("--fleet", branch.fleet)
    assert sigkiosk(new, "fleet", "sync", status=3)["error"] == "store-missing"
    wrong = sigkiosk(new, "fleet", "join", branch.url.replace("@", "!@"), *fleet, status=3)
    assert "password authentication failed" in wrong["message"]
    assert sigkiosk(new, "fleet", "sync", status=3)["error"] == "no-fleet"
    used = server.new_database()
    assert (
        "no fleet" in sigkiosk(new, "fleet", "join", server.url(used), *fleet, status=2)["message"]
    )
    server.sql("CREATE TABLE ledger (n int)", database=used)
    assert "not empty" in sigkiosk(new, "fleet", "create", server.url(used), status=2)["message"]
    assert sigkiosk(new, "fleet", "sync", status=3)["error"] == "no-fleet"
    for misplaced in (["sync", branch.url], [branch.url], ["create", f"--url={branch.url}"]):
        assert sigkiosk(new, "fleet", *misplaced, status=2)["error"] == "usage"
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert ".[fleet]" in sigkiosk(new, "fleet", "create", branch.url, status=3)["message"]


@pytest.mark.parametrize("story", ["plain", "policy file lost", "made an administrator"])
def test_a_terminals_own_retention_limits_erase_nothing_of_the_fleets(
    branch, pair, sigkiosk, story
):
    a, b = pair
    b.clock.reading = system_clock()  # The commands use the real one.
    b.once(ACCEPT)
    b.restart("[retention]\nsigner_idle_days = 1\nvisit_days = 1")
    if story == "made an administrator":
        branch.approve(b, administrator=True)
    sync(a, b)
    b.clock.wait(3 * DAY_S)
    sync(b)
    sigkiosk(b.data, "fleet", "sync")
    assert sigkiosk(b.data, "settings")["retention"]["signer_idle_days"] is None
    if story == "policy file lost":
        (b.data / "fleet-policy.json").unlink()
    erased = sigkiosk(b.data, "retention")
    assert (erased["signers"], erased["visits"]) == (0, 0)

    (a.data / "settings.toml").write_text("retention.signer_idle_days = 2")
    sync(a)
    sigkiosk(b.data, "fleet", "sync")
    erased = sigkiosk(b.data, "retention")
    assert (erased["signers"], erased["visits"]) == (1, 0)


def test_an_event_that_cannot_be_applied_is_logged_without_its_facts(
    pair, sigkiosk, monkeypatch, caplog
):
    def broken(signer, entry, facts):
        raise KeyError(facts.signer)

    a, b = pair
    a.enrol("zelda")
    sync(a)
    monkeypatch.setattr(Signer, "after", broken)
    assert sigkiosk(b.data, "fleet", "sync")["received"] == 3
    assert "could not be applied: KeyError" in caplog.text
    assert "zelda" not in caplog.text


def rolled_out(sigkiosk, branch, name):
    file = branch.folder / "roll-out.toml"
    file.write_text('operator = { name = "robin", pin = "739154" }')
    sigkiosk(branch.folder / name, "setup", "--from", file)
    return branch.lone_desk(branch.folder / name)


def test_a_rolled_out_operator_signs_in_everywhere_and_later_boards_undo_nothing(branch, sigkiosk):
    a, b = (branch.add(rolled_out(sigkiosk, branch, name)) for name in "ab")
    settle(branch.first, a, b)
    for desk in (branch.first, a, b):
        assert desk.service.operators.sign_in("robin", "739154").name == "robin"
    assert sigkiosk(b.data, "operators", "list")["operators"] == [
        {"name": "robin", "role": "supervisor", "locked": False}
    ]
    assert sigkiosk(b.data, "fleet", "conflicts")["operators"] == [
        {"name": "robin", "count": 2, "pin_from": a.service.terminal}
    ]

    b.service.operators.reset_pin("robin", "8462", STAFF)
    settle(b, a, c := branch.add(rolled_out(sigkiosk, branch, "c")))
    for desk in (a, c):
        assert desk.service.operators.sign_in("robin", "8462")
        with pytest.raises(WrongPinError):
            desk.service.operators.sign_in("robin", "739154")

    sigkiosk(a.data, "operators", "remove", "robin")
    settle(a, d := branch.add(rolled_out(sigkiosk, branch, "d")))
    assert a.service.operators.all() == d.service.operators.all() == []


def test_an_operator_who_is_locked_out_by_a_namesake_is_reported(pair, sigkiosk):
    for desk in pair:
        desk.service.operators.add("Max", "7391", STAFF)
    settle(*pair)
    assert "Max was added at 2 terminals, and cannot sign in" in sigkiosk(
        pair[0].data, "fleet", "conflicts", as_json=False
    )
    finding = records.fleet(DoctorContext(pair[0].data), pair[0].service)
    assert (finding.level, "operators reset" in finding.remedy) == ("fault", True)


def test_erase_reaches_the_hub_at_once_or_says_that_it_has_not(branch, pair, sigkiosk):
    a, b = pair
    a.enrol("bo")
    assert sigkiosk(a.data, "erase", "bo", "--yes")["warnings"] == []
    branch.server.sql(f"ALTER DATABASE {branch.database} ALLOW_CONNECTIONS false")
    for act in (["signers", "suspend", "ana"], ["erase", "ana", "--yes"]):
        (warning,) = sigkiosk(a.data, *act)["warnings"]
        assert warning["code"] == "not-sent-to-fleet"
    branch.server.sql(f"ALTER DATABASE {branch.database} ALLOW_CONNECTIONS true")
    sync(a, b)
    assert (
        a.service.transactions.withdrawal_warnings()
        == b.service.transactions.withdrawal_warnings()
        == []
    )
    assert b.signers.count() == 0
    with b.service.store.reading() as tx:
        assert was_erased(tx, "ANA")


def test_operators_who_differ_only_in_spelling_are_listed(pair, sigkiosk):
    a, b = pair
    dotless = "Iş\u0131k"
    for desk, name in ((a, dotless), (b, "IŞIK")):
        desk.service.operators.add(name, "7391", STAFF)
    settle(a, b)
    said = f"operators 'IŞIK' and '{dotless}' differ only in spelling"
    assert said in sigkiosk(a.data, "fleet", "conflicts", as_json=False)
    found = records.names(None, a.service)
    assert (found.level, found.message) == ("warning", said)
    sigkiosk(a.data, "operators", "remove", dotless)
    assert records.names(None, a.service).level == "ok"
