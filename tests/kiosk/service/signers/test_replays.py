import numpy as np
import pytest

from kiosk.service.errors import EnrolmentFailedError
from kiosk.service.retention import apply_retention
from kiosk.service.signer_admin import enrolment
from kiosk.service.signers import replays, samples
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.visit import Request, VisitKind
from kiosk.store.codec import encode_inks
from models.formats.files import write_ink
from models.scans.reading import as_if_scanned
from models.verification.verifier import Verifier
from tests.kiosk.records_support import ACCEPT, DAY_S, STAFF, command, scribble
from tests.models.copies.disguises import DISGUISES
from tests.models.scans.forms import PRINTS, over_print


def reason(desk, ink, signer="ana"):
    return desk.once(ACCEPT, signer, ink).tries[0].reason


@pytest.mark.parametrize("enrolled_first", [True, False])
def test_ink_that_was_only_captured_under_the_id_cannot_be_played_again(desk, enrolled_first):
    if enrolled_first:
        desk.enrol()
        desk.signers.prepare("ana")
    ink, visit = desk.ink(), desk.visits.open(Request(VisitKind.CAPTURE, "Ana"), claim=True)
    assert desk.visits.submit(visit.id, ink).outcome == "captured"
    if not enrolled_first:
        desk.enrol()
    assert (reason(desk, ink), reason(desk, desk.ink())) == ("replay", "match")


def test_the_oldest_of_a_long_history_is_found_without_reading_it_all(desk, monkeypatch):
    desk.enrol()
    inks = [desk.ink() for _ in range(60)]
    assert {reason(desk, ink) for ink in inks} == {"match"}
    desk.restart()
    assert reason(desk, inks[1]) == "replay"
    desk.restart()
    read, inks_of = [], replays._inks
    monkeypatch.setattr(
        replays, "_inks", lambda tx, entry: read.append(entry) or inks_of(tx, entry)
    )
    copy = DISGUISES["trimmed, dotted, bent and re-timed"](inks[0], np.random.default_rng(0))
    assert reason(desk, copy) == "replay"
    assert len(read) < 15


def test_retention_deletes_a_signatures_fingerprint_with_its_ink(desk):
    desk.enrol()
    for _ in range(10):
        desk.once(ACCEPT)
    desk.restart("[retention]\nvisit_days = 1\n")
    desk.signers.prepare("ana")
    cached = "SELECT count(*) FROM derived WHERE name LIKE 'entry %'"
    assert desk.sql(cached) == [(11,)]
    desk.clock.wait(3 * DAY_S)
    apply_retention(desk.service, STAFF, confirmed=True)
    assert desk.sql(cached) == [(1,)]


def test_two_people_are_refused_by_enroll_and_by_import(desk, tmp_path, capsys):
    folder = tmp_path / "cards" / "1001"
    folder.mkdir(parents=True)
    files = {folder / f"{writer}-{at}.csv": (writer, at) for writer in (1, 2) for at in (0, 1)}
    for file, whose in files.items():
        write_ink(scribble(*whose), file)
    for arguments in (["enroll", "1001", *files], ["import", folder.parent]):
        status, answer = command(capsys, *arguments, "--data", desk.data)
        assert status == 2
        assert "seem to be by different people" in str(answer)
    assert not desk.signers.exists("1001")


def test_forms_are_refused_with_the_cause_and_stored_ones_are_named(desk, monkeypatch):
    sheets = [over_print(PRINTS[0], scribble(1, at), at) for at in range(3)]
    with pytest.raises(EnrolmentFailedError, match=r"^the scans repeat each other"):
        desk.signers.enrol(Enrolment("form"), sheets, STAFF)
    good = samples.reviewed([scribble(1, at) for at in range(3)])
    monkeypatch.setattr(enrolment, "note_checked", lambda *_: None)  # as the first release did
    stored = samples.Samples(good.review, encode_inks(sheets), b"", good.vector)
    desk.signers.enrol_reviewed(Enrolment("form"), stored, STAFF)
    monkeypatch.undo()
    (named,) = enrolment.unsound_enrolments(desk.service.transactions)
    assert "the print on a form" in named.cause


def test_a_scan_that_shares_print_with_one_reference_is_referred(desk, monkeypatch):
    monkeypatch.setattr(desk.service.verifier, "build_template", Verifier().build_template)
    monkeypatch.setattr(desk.service.verifier, "verify_any", lambda *_: (0, ACCEPT))
    # The check for copies finds most such scans first.
    monkeypatch.setattr(replays.ReplayCheck, "is_replay", lambda *_: False)
    cards = [as_if_scanned(scribble(1, at)) for at in range(3)]
    inks = encode_inks([over_print(PRINTS[2], scribble(1, 3), 0), *cards[:2]])
    good = samples.reviewed(cards)
    stored = samples.Samples(good.review, inks, b"", good.vector)
    desk.signers.enrol_reviewed(Enrolment("ana"), stored, STAFF)
    assert reason(desk, over_print(PRINTS[2], scribble(2, 0), 1)) == "unusable-references"
    assert reason(desk, cards[2]) == "match"


def test_doctor_names_stored_enrolments_that_fail_todays_check(desk, capsys, monkeypatch):
    desk.enrol("sound")
    good = samples.reviewed([scribble(1, at) for at in range(3)])
    monkeypatch.setattr(enrolment, "note_checked", lambda *_: None)  # as the first release did
    for signer, writers in (("two", (1, 1, 2, 2)), ("odd", (1, 1, 1, 2)), ("old", (1, 1, 1))):
        inks = encode_inks([scribble(writer, at) for at, writer in enumerate(writers)])
        stored = samples.Samples(good.review, inks, b"", good.vector)
        desk.signers.enrol_reviewed(Enrolment(signer), stored, STAFF)
    monkeypatch.undo()
    status, answer = command(capsys, "doctor", "--data", desk.data)
    assert status != 0
    assert "'two' (main): the references seem to be by different people" in str(answer)
    monkeypatch.delattr(samples, "_fault_in")  # The answers are cached now.
    named = [one.signer for one in enrolment.unsound_enrolments(desk.service.transactions)]
    assert named == ["two", "odd"]
