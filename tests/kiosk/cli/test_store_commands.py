"""The commands as staff use them, with the real verifier."""

import io
import json
import shutil
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from kiosk.cli.main import run
from kiosk.service.log_check import verify_log
from kiosk.service.service import Service
from kiosk.service.visits.visit import Request
from models.formats.files import write_ink
from models.synthetic.writer import Writer
from models.verification.calibration import SHIPPED
from models.verification.decision import VerifierKind
from models.verification.verifier import Verifier
from tests.kiosk.records_support import REFER, STAFF, Desk, command

ANA, BO = Writer(11), Writer(12)


def saved(folder, ink):
    path = folder / f"{len(list(folder.iterdir()))}.csv"
    write_ink(ink, path)
    return path


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("enrolled")
    for signer, writer in (("ana", ANA), ("bo", BO)):
        files = [str(saved(folder, writer.genuine(attempt))) for attempt in range(5)]
        assert run(["enroll", signer, *files, "--data", str(folder / "data")]) == 0
    return folder


@pytest.fixture
def sigkiosk(enrolled, tmp_path, monkeypatch, capsys):
    shutil.copytree(enrolled / "data", tmp_path / "data")
    monkeypatch.setenv("SIGKIOSK_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: command(capsys, *arguments)


def accepted(sigkiosk, folder, *options):
    """As at a counter, a genuine signer has more than one try."""
    for attempt in range(5, 9):
        status, answer = sigkiosk("verify", "ana", saved(folder, ANA.genuine(attempt)), *options)
        assert status == (0 if answer["verdict"] == "accept" else 1)
        if status == 0:
            return answer
    pytest.fail("four genuine signatures in a row were not accepted")


def test_a_payment_from_the_signature_to_the_dispute(sigkiosk, tmp_path):
    (tmp_path / "contract").write_text("pay 12.50")
    answer = accepted(sigkiosk, tmp_path, "--amount", "12.50", "--document", "contract")
    assert {"hmm-nat", "hmm-len", "seven-features"} <= set(answer["experts"])
    (tmp_path / "receipt").write_text(sigkiosk("receipt", "show", answer["visit"])[1]["receipt"])
    (tmp_path / "key").write_text(sigkiosk("key", "public")[1]["public_key"])
    assert sigkiosk("audit", "verify", "--against", "receipt")[0] == 0
    assert (
        sigkiosk("audit", "export", "log.jsonl")[0] == sigkiosk("audit", "export", "a.csv")[0] == 0
    )
    assert sigkiosk("dispute", answer["visit"], "--out", "page.html")[0] == 0
    assert answer["receipt"] in (tmp_path / "page.html").read_text()

    shutil.rmtree(tmp_path / "data")
    elsewhere = ["receipt", "verify", "receipt", "--key", "key", "--document", "contract"]
    status, check = sigkiosk(*elsewhere)
    assert (status, check["result"], check["claims"]["amount"]) == (0, "valid", "12.50")
    (tmp_path / "contract").write_text("pay 1250")
    status, check = sigkiosk(*elsewhere)
    assert (status, check["result"]) == (1, "document-changed")
    exported = ["audit", "verify", "--file", "log.jsonl", "--key", "key", "--against", "receipt"]
    assert sigkiosk(*exported)[0] == 0
    lines = (tmp_path / "log.jsonl").read_text().splitlines()
    (tmp_path / "log.jsonl").write_text("\n".join(lines[:-1]))
    assert sigkiosk(*exported)[0] == 1


def test_an_impostor_is_rejected_then_locked_out_and_staff_have_a_way_on(
    sigkiosk, enrolled, tmp_path
):
    status, answer = sigkiosk("verify", "ana", enrolled / "0.csv")
    assert (status, answer["verdict"], answer["reason"]) == (1, "reject", "replay")
    for attempt in range(4):
        status, answer = sigkiosk("verify", "ana", saved(tmp_path, BO.genuine(attempt)))
        assert (status, answer["verdict"]) == (1, "reject")
    assert sigkiosk("verify", "ana", saved(tmp_path, ANA.genuine(5)))[0] == 3
    assert sigkiosk("signers", "show", "ana")[1]["state"] == "locked"
    (locked,) = sigkiosk("visits", "list", "--limit", "1")[1]["visits"]
    approved = sigkiosk("visits", "approve", locked["visit"], "--reason", "passport")[1]
    assert (locked["outcome"], approved["outcome"]) == ("locked", "staff-approved")
    assert sigkiosk("signers", "suspend", "ana")[1]["state"] == "suspended"
    status, answer = sigkiosk("verify", "ana", saved(tmp_path, ANA.genuine(5)))
    assert (status, answer["error"]) == (3, "suspended")
    assert sigkiosk("signers", "resume", "ana")[1]["state"] == "active"
    accepted(sigkiosk, tmp_path)


def test_identify_export_and_erase(sigkiosk, tmp_path):
    query = saved(tmp_path, BO.genuine(9))
    status, found = sigkiosk("identify", query)
    assert (status, [one["signer"] for one in found["candidates"]]) == (0, ["bo", "ana"])
    assert found["match"] in ("bo", None)
    assert sigkiosk("export", "bo", "--out", "data/bo.zip")[0] == 2
    assert sigkiosk("export", "bo", "--out", "bo.zip")[0] == 0
    assert "events.json" in zipfile.ZipFile(tmp_path / "bo.zip").namelist()
    assert sigkiosk("erase", "bo")[0] == 2
    assert sigkiosk("erase", "bo", "--yes")[0] == 0
    found = sigkiosk("identify", query)[1]
    assert ([one["signer"] for one in found["candidates"]], found["match"]) == (["ana"], None)
    assert sigkiosk("verify", "bo", query)[0] == sigkiosk("erase", "bo", "--yes")[0] == 2
    assert sigkiosk("erase", "ana", "--yes")[0] == sigkiosk("audit", "verify")[0] == 0
    assert sigkiosk("identify", query) == (0, {"candidates": [], "match": None, "signature": None})


def test_the_papers_alone_can_decide_and_the_log_says_so(sigkiosk, tmp_path):
    (tmp_path / "data" / "settings.toml").write_text('[verification]\nverifier = "papers"')
    query = saved(tmp_path, BO.genuine(9))
    assert {one["signer"] for one in sigkiosk("identify", query)[1]["candidates"]} == {"ana", "bo"}
    assert sigkiosk("verify", "bo", query)[0] in (0, 1)
    assert sigkiosk("audit", "export", "log.jsonl")[0] == 0
    rows = map(json.loads, (tmp_path / "log.jsonl").read_text().splitlines())
    (tried,) = (row["facts"] for row in rows if row["kind"].startswith("try-"))
    assert tried["model"] == Verifier(VerifierKind.PAPERS).version != Verifier().version


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("calibration.json", "{"),
        ("settings.toml", '[verification]\ncalibration = "gone.json"'),
    ],
    ids=["damaged", "missing"],
)
def test_a_bad_calibration_judges_nobody(sigkiosk, tmp_path, name, content):
    (tmp_path / "data" / name).write_text(content)
    files = [saved(tmp_path, ANA.genuine(attempt)) for attempt in range(5, 8)]
    for line in (["verify", "ana", files[0]], ["identify", files[0]], ["enroll", "cy", *files]):
        status, answer = sigkiosk(*line)
        assert (status, answer["error"]) == (3, "bad-calibration")
    assert sigkiosk("erase", "ana", "--yes")[0] == 0


def test_an_outdated_calibration_stops_nothing_and_doctor_says_so(sigkiosk, tmp_path):
    outdated = json.loads(SHIPPED.read_text()) | {"format": 1, "experts_version": "0"}
    del outdated["experts"]
    (tmp_path / "data" / "calibration.json").write_text(json.dumps(outdated))
    assert sigkiosk("verify", "ana", saved(tmp_path, ANA.genuine(5)))[1]["verdict"] == "accept"
    found = sigkiosk("doctor")[1]["checks"]["models"]
    assert found["level"] == "warning"
    assert "the shipped fit serves for pressure, timing" in found["message"]


def test_enrolling_again_must_be_asked_for(sigkiosk, tmp_path):
    files = [saved(tmp_path, BO.genuine(attempt)) for attempt in range(5, 10)]
    assert sigkiosk("enroll", "ana", *files)[1]["error"] == "signer-exists"
    assert sigkiosk("enroll", "cy", *files[:2])[1]["error"] == "enrolment-failed"
    assert sigkiosk("enroll", "ana", *files, "--add", "cast", "--days", "30")[0] == 0
    found = sigkiosk("identify", saved(tmp_path, BO.genuine(10)))[1]
    assert sorted(one["signer"] for one in found["candidates"]) == ["ana", "bo"]
    shown = sigkiosk("signers", "remove-signature", "ana", "cast")[1]
    assert [one["label"] for one in shown["signatures"]] == ["main"]


def test_a_template_is_cached_until_the_model_changes(enrolled, tmp_path):
    shutil.copytree(enrolled / "data", tmp_path / "data")
    verifier, built = Verifier(), []
    build = verifier.build_template
    verifier.build_template = lambda *inks: built.append(verifier.version) or build(*inks)
    for version in (verifier.version, "better", "better"):
        verifier.version = version
        with Service.open(tmp_path / "data", verifier=verifier) as service:
            service.signers.prepare("ana")
    assert built == ["better"]


def test_a_backup_restores_after_the_key_is_rotated_and_the_board_is_lost(sigkiosk, tmp_path):
    assert sigkiosk("backup", "one.age")[1]["error"] == "no-recovery-key"
    (tmp_path / "recovery").write_text(json.dumps(sigkiosk("key", "recovery")[1]))
    assert sigkiosk("backup", "one.age")[0] == sigkiosk("key", "rotate")[0] == 0
    shutil.rmtree(tmp_path / "data")
    assert sigkiosk("restore", "one.age", "--recovery-key", "recovery")[0] == 0
    accepted(sigkiosk, tmp_path)
    assert sigkiosk("audit", "verify")[0] == 0


def test_restore_takes_its_key_from_a_pipe_and_only_if_it_can_go_ahead(sigkiosk, monkeypatch):
    key = sigkiosk("key", "recovery")[1]["recovery_key"]
    sigkiosk("backup", "one.age")
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"\ufeffFor the safe:\r\n{key}\r\n"))
    status, said = sigkiosk("restore", "one.age")
    assert (status, "--replace" in said["message"], sys.stdin.tell()) == (2, True, 0)
    assert sigkiosk("restore", "one.age", "--replace")[0] == 0


def test_operators_and_the_time(sigkiosk, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("2580\n"))
    assert sigkiosk("operators", "add", "Ann")[0] == 0
    assert sigkiosk("operators", "list")[1] == {
        "operators": [{"name": "Ann", "role": "supervisor", "locked": False}]
    }
    for slip in ("01/02/2030", "2030-02-01", "1930-02-01 10:00", "2030-02-30 10:00"):
        assert sigkiosk("time", "set", slip)[0] == 2
    assert sigkiosk("time", "confirm")[1]["trusted"]
    assert sigkiosk("retention")[1]["signers"] == 0


@pytest.mark.parametrize(
    "line",
    [
        "verify ana {ink}",
        "identify {ink}",
        "enroll ana {ink} --replace",
        "erase ana --yes",
        "audit verify",
        "signers list",
        "key recovery",
        "backup out.age",
    ],
)
def test_only_a_first_enrolment_makes_a_store(enrolled, tmp_path, capsys, line):
    arguments = line.format(ink=enrolled / "0.csv").split()
    status, answer = command(capsys, "--data", tmp_path / "none", *arguments)
    assert (status, answer["error"]) == (3, "store-missing")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("rows", ["", "0,1,1,1\n10,1,1,1\n", "0,1,nan,1\n", "0,1"])
def test_unusable_ink_is_named_and_is_not_a_try(sigkiosk, tmp_path, rows):
    (tmp_path / "bad.csv").write_text(f"time_ms,x_mm,y_mm,stroke\n{rows}")
    status, answer = sigkiosk("verify", "ana", "bad.csv")
    assert (status, answer["message"][:8]) == (2, "bad.csv:")
    assert sigkiosk("signers", "show", "ana")[1]["failures"] == 0


def test_the_command_line_and_a_running_terminal_share_the_store(sigkiosk, tmp_path):
    sigkiosk("key", "recovery")
    files = [saved(tmp_path, Writer(13).genuine(attempt)) for attempt in range(5)]
    lines = [
        ["enroll", "cy", *files],
        ["key", "rotate"],
        ["erase", "bo", "--yes"],
        ["backup", "one.age"],
        ["audit", "verify"],
    ]
    stop, receipts = threading.Event(), []

    def serve(service):
        for attempt in count(100):
            service.signers.unlock("ana", STAFF)
            request = Request(signer="ana", unattended=True)
            receipts.append(service.visits.verify_once(request, ANA.genuine(attempt)).receipt)
            if stop.wait(0.05):
                return

    with Service.open(tmp_path / "data") as service, ThreadPoolExecutor(1) as pool:
        serving = pool.submit(serve, service)
        try:
            for line in lines:
                done = subprocess.run([sys.executable, "-m", "kiosk", *line], capture_output=True)
                assert done.returncode == 0, done.stderr
        finally:
            stop.set()
        serving.result()
        assert [one.signer.id for one in service.signers.search()] == ["ana", "cy"]
        assert verify_log(service.store, receipts).faults == []


def test_a_data_folder_that_cannot_be_read_is_not_bad_usage(sigkiosk, tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_, **__: False)
    assert sigkiosk("signers", "suspend", "ana", "--data", tmp_path / "data")[0] == 3


def test_the_limit_holds_for_every_list_of_visits(tmp_path, capsys):
    desk = Desk(tmp_path / "data")
    with desk.service:
        desk.enrol()
        newest = [desk.once(REFER, reference="sale").id for _ in range(3)][:0:-1]
    for which in ([], ["--referred"], ["--signer", "ana"], ["--reference", "sale"]):
        _, answer = command(capsys, "visits", "list", *which, "--limit", 2, "--data", desk.data)
        assert [one["visit"] for one in answer["visits"]] == newest
