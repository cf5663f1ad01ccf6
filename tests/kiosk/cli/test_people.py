"""The commands keep apart the people who share an id, and say which signature signed."""

import shutil
import zipfile
from pathlib import Path

import jwt
import pytest

from kiosk.cli.main import run
from kiosk.service.signers.signer import EnrolMode
from models.formats.files import write_ink
from tests.kiosk.records_support import ACCEPT, DAY_S, REJECT, STAFF, command, desk
from tests.models.marks import initials, zigzag

__all__ = ["desk"]

RELEASED_TWINS = Path(__file__).parents[1] / "store" / "twins-format-1"


@pytest.fixture
def sigkiosk(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SIGKIOSK_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: command(capsys, *arguments)


def exported(sigkiosk, *who):
    assert sigkiosk("export", *who, "--out", "out.zip")[0] == 0
    with zipfile.ZipFile("out.zip") as bundle:
        return bundle.read("events.json").decode()


@pytest.mark.parametrize(("mark", "caution"), [(initials, "weak"), (zigzag, "simple-mark")])
def test_a_signature_that_is_easy_to_copy_is_pointed_out(desk, sigkiosk, capsys, mark, caution):
    Path("all/8").mkdir(parents=True)
    files = [Path(f"all/8/{seed}.csv") for seed in range(3)]
    for seed, file in enumerate(files):
        write_ink(mark(seed), file)
    assert sigkiosk("enroll", "7", *files)[1]["cautions"] == [caution]
    assert sigkiosk("signers", "show", "7")[1]["signatures"][0]["cautions"] == [caution]
    for arguments in (["import", "all"], ["signers", "show", "8"]):
        assert run(arguments) == 0
        assert "Ask for a fuller one" in capsys.readouterr().out


def test_a_strangers_capture_never_goes_to_the_next_holder_of_the_id(desk, sigkiosk):
    early = desk.visits.submit(desk.start("7", allow_capture=True, text="Pills").id, desk.ink(2))
    desk.enrol("7", name="Ana")
    assert "Pills" not in exported(sigkiosk, "7")
    assert sigkiosk("signers", "show", "7")[1]["others"]["visits"] == [early.id]
    assert sigkiosk("erase", "7", "--yes")[1]["others"]["visits"] == [early.id]
    status, again = sigkiosk("erase", "7", "--yes")
    assert (status, early.id in again["message"]) == (2, True)
    assert "Pills" in exported(sigkiosk, "--receipt", early.id)
    assert "Pills" in exported(sigkiosk, "7", "--unenrolled")
    assert sigkiosk("erase", "7", "--unenrolled", "--yes")[0] == 0
    assert sigkiosk("visits", "show", early.id)[1]["error"] == "erased"


def test_ids_that_the_release_stored_keep_working_and_never_merge(sigkiosk, tmp_path):
    """Release 0.1.0 made this store. It enrolled the first four of these ids as four people."""
    shutil.copytree(RELEASED_TWINS, tmp_path / "data")
    (tmp_path / "data" / "master.key").chmod(0o600)
    dotless = "\u0131ş\u0131k"
    expected = {
        dotless: "Small",
        "IŞIK": "Capital",
        "οδός": "Greek",
        "007": "Bond",
        "ΟΔΟΣ": "Greek",
    }
    for typed, name in expected.items():
        shown = sigkiosk("signers", "show", typed)[1]
        assert (shown["name"], shown["state"]) == (name, "active")
    listed = sigkiosk("fleet", "conflicts")[1]
    assert (listed["conflicts"], listed["operators"]) == ([], [])
    assert {"kind": "signer", "spellings": ["IŞIK", dotless]} in listed["lookalikes"]
    assert "Capital" not in exported(sigkiosk, dotless)
    assert [sigkiosk("erase", dotless, "--yes")[0] for _ in range(2)] == [0, 2]
    assert sigkiosk("signers", "show", "işik")[1]["name"] == "Capital"
    assert sigkiosk("audit", "verify")[0] == 0


@pytest.mark.parametrize("words", ["garcia", "López María", "LOPEZ, maria", "1001 garcía"])
def test_a_search_needs_no_accents_and_no_order(desk, sigkiosk, words):
    desk.enrol("1001", name="María García López")
    desk.enrol("1002", name="Mario Lopes")
    assert [one["signer"] for one in sigkiosk("signers", "list", words)[1]["signers"]] == ["1001"]


@pytest.mark.parametrize(
    "given",
    [
        ["--amount", "lots"],
        ["--amount", "42,50"],
        ["--currency", "euros"],
        ["--text", "Tip \u202e001"],
    ],
)
def test_verify_signs_nothing_that_a_till_could_not_ask_for(desk, sigkiosk, given):
    desk.enrol()
    write_ink(desk.ink(), Path("ink.csv"))
    status, answer = sigkiosk("verify", "ana", "ink.csv", *given)
    assert (status, answer["error"]) == (2, "bad-value")
    assert given[0][2:] in answer["message"]
    assert len(desk.visits.latest()) == 1


def test_the_signature_that_matched_is_named_even_after_its_removal(desk, sigkiosk):
    desk.enrol(name="Ana Ruiz")
    added = desk.enrol(writer=2, mode=EnrolMode.ADD, label="attorney Tom Moss").visit
    desk.clock.wait(DAY_S)
    rejected, accepted = desk.once(REJECT), desk.once(ACCEPT)
    desk.signers.remove_signature("ana", "attorney Tom Moss", STAFF)
    named = {
        "label": "attorney Tom Moss",
        "enrolled_utc": added.finished.utc,
        "enrolled_by": "Tess",
    }
    for visit, signature in ((added, named), (accepted, named), (rejected, None)):
        claims = jwt.decode(visit.receipt, options={"verify_signature": False})
        assert claims["signature"] == signature
    assert sigkiosk("dispute", accepted.id, "--out", "page.html")[0] == 0
    line = Path("page.html").read_text("utf-8").partition("Matched")[2].partition("</dd>")[0]
    assert all(fact in line for fact in named.values())


def test_an_expired_signature_is_listed_as_expired(desk, sigkiosk, capsys):
    desk.clock.jump(-2000 * DAY_S)
    desk.enrol()
    desk.enrol(writer=2, mode=EnrolMode.ADD, label="cast", valid_days=1)
    listed = sigkiosk("signers", "show", "ana")[1]["signatures"]
    assert [(one["label"], one["expired"]) for one in listed] == [("main", False), ("cast", True)]
    run(["signers", "show", "ana"])
    assert f"expired {listed[1]['until']}" in capsys.readouterr().out


def test_verify_judges_nothing_of_someone_who_cannot_sign(desk, sigkiosk):
    desk.enrol("7")
    write_ink(initials(0), Path("try.csv"))
    sigkiosk("signers", "cannot-sign", "7", "--reason", "a broken arm")
    for options, outcome in (([], None), (["--unattended"], "reject")):
        status, answer = sigkiosk("verify", "7", "try.csv", *options)
        assert (status, answer["verdict"], answer["outcome"]) == (1, None, outcome)
