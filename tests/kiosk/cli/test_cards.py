"""A branch's signature cards, from the import to a pen template."""

import json
import zipfile

import pytest

from kiosk.api.messages.staff import VisitReview
from kiosk.cli.main import run
from kiosk.evidence.audit_export import log_rows
from kiosk.service.importing.folders import signers_in
from kiosk.service.service import Service
from kiosk.service.signer_admin.calls import Signers
from kiosk.service.signers import identification
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Request
from models.formats.files import read_ink, write_ink
from models.synthetic.writer import Writer
from tests.kiosk.records_support import DAY_S, STAFF, FakeClock, command
from tests.models.scans.paper import CASES, scan_file, stray_share

ANA, BO, CY = Writer(11), Writer(12), Writer(13)


@pytest.fixture
def sigkiosk(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SIGKIOSK_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    Service.open(tmp_path / "data", create=True).close()
    return lambda *arguments: command(capsys, *arguments)


@pytest.fixture
def cards(tmp_path):
    folder = tmp_path / "cards"
    for attempt in range(3):
        scan_file(folder / "ana" / f"{attempt}.tif", ANA.genuine(attempt))
    scan_file(folder / "ana" / "forgeries" / "1.png", ANA.forgery(0))
    (folder / "ana" / "torn.jpg").write_bytes(b"not a picture")
    scan_file(folder / "bo.JPG", BO.genuine(0))
    (folder / "cy").mkdir()
    (folder / "Thumbs.db").write_bytes(b"")
    return folder


def results(answer):
    return {one["signer"]: (one["result"], one["references"]) for one in answer["signers"]}


def test_import_lists_what_failed_and_a_second_run_takes_up_the_rest(sigkiosk, cards):
    expected = {"ana": ("enrolled", 3), "bo": ("enrolled", 1), "cy": ("failed", 0)}
    for options in (["--dry-run"], []):
        status, answer = sigkiosk("import", cards, *options)
        assert (status, results(answer)) == (2, expected)
    ana, bo, cy = answer["signers"]
    assert "torn.jpg: it is damaged" in ana["left_out"][0]
    assert (ana["always_refer"], bo["always_refer"]) == (False, True)
    assert ana["cautions"] == ["paper-references"]
    assert bo["cautions"] == ["few-references", "paper-references"]
    assert cy["why"] == "it has no usable signature"

    scan_file(cards / "cy" / "card.bmp", CY.genuine(0))
    status, answer = sigkiosk("import", cards)
    assert (status, answer["enrolled"], answer["skipped"]) == (0, 1, 2)
    assert sigkiosk("audit", "verify")[0] == 0


def test_an_interrupted_import_resumes(sigkiosk, cards, monkeypatch):
    enrol = Signers.enrol_reviewed

    def until_bo(self, enrolment, *rest):
        if enrolment.signer == "bo":
            raise OSError("the disk is full")
        return enrol(self, enrolment, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Signers, "enrol_reviewed", until_bo)
        assert sigkiosk("import", cards)[0] == 3
    resumed = results(sigkiosk("import", cards)[1])
    assert (resumed["ana"], resumed["bo"]) == (("skipped", 0), ("enrolled", 1))


def test_an_import_leaves_identify_no_ink_to_go_through(sigkiosk, cards, monkeypatch, tmp_path):
    sigkiosk("import", cards)
    monkeypatch.delattr(identification, "reference_inks")
    _, answer = sigkiosk("identify", scan_file(tmp_path / "cheque.png", ANA.genuine(9)))
    assert [one["signer"] for one in answer["candidates"]] == ["ana", "bo"]


def test_a_dry_run_makes_no_store_and_two_spellings_of_an_id_both_fail(sigkiosk, cards, tmp_path):
    scan_file(cards / "BO.png", CY.genuine(0))
    _, answer = sigkiosk("import", cards, "--dry-run", "--data", tmp_path / "none")
    assert results(answer)["bo"] == results(answer)["BO"] == ("failed", 0)
    assert not (tmp_path / "none").exists()


def test_an_id_keeps_its_dots_and_loses_every_extension(tmp_path):
    for name in ("1003.TIF.jpg", "j.smith.png"):
        (tmp_path / name).touch()
    assert [one.id for one in signers_in(tmp_path).signers] == ["1003", "j.smith"]


def test_a_card_is_checked_kept_and_erased_like_ink(sigkiosk, tmp_path):
    card = scan_file(tmp_path / "card.png", ANA.genuine(0))
    assert sigkiosk("enroll", "ana", card)[1]["always_refer"]
    write_ink(ANA.genuine(1), tmp_path / "pad.csv")
    _, first = sigkiosk("verify", "ana", "pad.csv")
    assert (first["verdict"], first["reason"]) == ("refer", "few-references")
    with Service.open(tmp_path / "data") as service:
        (shown,) = service.visits.review(first["visit"]).references
    assert shown.scanned
    assert stray_share(shown, ANA.genuine(0)) < 0.1

    copy = scan_file(tmp_path / "copy.jpg", ANA.genuine(0), dpi=300)
    assert sigkiosk("verify", "ana", copy)[1]["reason"] == "replay"
    assert sigkiosk("export", "ana", "--out", "ana.zip")[0] == 0
    assert any(name.endswith(".csv") for name in zipfile.ZipFile("ana.zip").namelist())
    assert sigkiosk("erase", "ana", "--yes")[0] == 0
    assert sigkiosk("verify", "ana", card)[0] == 2


def test_score_convert_and_evaluate_take_scans(sigkiosk, tmp_path, capsys):
    for number, writer in enumerate((ANA, BO), 1):
        for attempt in range(2):
            scan_file(
                tmp_path / f"cedar/full_org/original_{number}_{attempt}.png",
                writer.genuine(attempt),
            )
        scan_file(tmp_path / f"cedar/full_forg/forgeries_{number}_1.png", writer.forgery(0))
    first, second = (f"cedar/full_org/original_1_{attempt}.png" for attempt in range(2))
    (tmp_path / "trials").write_text(json.dumps({"references": [first], "queries": [second]}))
    assert run(["score", "trials", "--jobs", "1"]) == 0
    assert json.loads(capsys.readouterr().out)["verdict"] == "refer"

    assert sigkiosk("convert", first, "clean.png")[0] == 0
    assert stray_share(read_ink("clean.png"), read_ink(first)) < 0.1

    _, report = sigkiosk("evaluate", "cedar", "--protocol", "first1", "--jobs", "1")
    assert report["results"][0]["trials"] == {"genuine": 2, "skilled": 2, "random": 2}
    assert "scans" in sigkiosk("calibrate", "cedar")[1]["message"]


@pytest.mark.parametrize(("scans", "reason"), [(1, "few-references"), (3, "paper-references")])
def test_three_visits_that_staff_confirm_move_a_card_to_a_pen_template(tmp_path, scans, reason):
    clock = FakeClock()
    with Service.open(tmp_path / "data", create=True, clock=clock) as service:
        card = [read_ink(scan_file(tmp_path / "a.png", ANA.genuine(10 + n))) for n in range(scans)]
        service.signers.enrol(Enrolment("ana"), card, STAFF)
        for attempt in range(1, 5):
            service.signers.prepare("ana")
            visit = service.visits.verify_once(Request(signer="ana"), ANA.genuine(attempt))
            assert ("motion" in visit.tries[0].experts) == (attempt == 4)
            cautions = service.signers.cautions(service.signers.get("ana"))["main"]
            assert ("paper-references" in cautions) == (attempt < 4)
            if attempt < 4:
                assert visit.tries[0].reason == reason
                service.visits.approve(visit.id, STAFF, "passport", learn=True)
                clock.wait(DAY_S + 1)


def test_import_does_not_enrol_an_erased_person_again(sigkiosk, cards):
    first = sigkiosk("import", cards)[1]["signers"]
    signer = next(one["signer"] for one in first if one["result"] == "enrolled")
    assert sigkiosk("erase", signer, "--yes")[0] == 0
    for options in (["--dry-run"], []):
        status, answer = sigkiosk("import", cards, *options)
        (again,) = (one for one in answer["signers"] if one["signer"] == signer)
        assert (status, again["result"]) == (2, "failed")
        assert "was erased" in again["why"]
    assert sigkiosk("signers", "show", signer)[1]["error"] == "unknown-signer"


def test_a_cheque_gives_its_signature_and_an_unsigned_one_is_blank(sigkiosk):
    status, answer = sigkiosk("enroll", "alex", *CASES.glob("alex-ref?.tif"))
    assert (status, answer["references"]) == (0, 3)
    for start in (("verify", "alex"), ("enroll", "nobody")):
        status, answer = sigkiosk(*start, CASES / "alex-unsigned.tif")
        assert status == 2
        assert "blank" in answer["message"]


def test_several_signatures_are_shown_and_a_region_picks_one(sigkiosk, tmp_path):
    convert = ("convert", CASES / "several-alex.png", tmp_path / "out.png")
    status, answer = sigkiosk(*convert, "--preview", tmp_path / "found.png")
    assert status == 2
    assert (tmp_path / "found.png").read_bytes().startswith(b"\x89PNG")
    last = answer["message"].split()[-1]
    assert sigkiosk(*convert, "--region", last)[0] == 0


def test_staff_see_the_picture_that_was_referred_until_it_is_withdrawn(sigkiosk, tmp_path):
    sigkiosk("enroll", "ana", scan_file(tmp_path / "card.png", ANA.genuine(0)))
    cheque = scan_file(tmp_path / "cheque.png", ANA.genuine(1))
    referred, replayed = (sigkiosk("verify", "ana", cheque)[1]["visit"] for _ in range(2))
    sigkiosk("export", "ana", "--out", "ana.zip")
    assert sum(name.endswith(".webp") for name in zipfile.ZipFile("ana.zip").namelist()) == 1
    with Service.open(tmp_path / "data") as service:
        review = VisitReview.of(service.visits.review(referred), service.signers)
        assert review.preview.startswith("data:image/webp;base64,")
        assert service.visits.review(replayed).preview is None
        assert "webp" not in json.dumps(list(log_rows(service.store))) + repr(review.visit)
        service.signers.withdraw_biometrics("ana", STAFF)
        assert service.visits.review(referred).preview is None
