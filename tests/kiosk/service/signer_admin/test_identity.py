"""An act reaches the person whom staff meant, and one id is one person."""

# ruff: noqa: RUF001

from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiosk.evidence.personal_export import export_person
from kiosk.service.errors import (
    ErasedVisitError,
    NameDiffersError,
    SignerChangedError,
    SignerExistsError,
    UnknownSignerError,
)
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.signers.signer import EnrolMode
from kiosk.store.tables import names
from tests.kiosk.records_support import DAY_S, STAFF

ACTS = {
    "erase": lambda desk, **who: desk.signers.erase("7", STAFF, **who),
    "suspend": lambda desk, **who: desk.signers.suspend("7", STAFF, **who),
    "resume": lambda desk, **who: desk.signers.resume("7", STAFF, **who),
    "unlock": lambda desk, **who: desk.signers.unlock("7", STAFF, **who),
    "remove": lambda desk, **who: desk.signers.remove_signature("7", "initials", STAFF, **who),
    "replace": lambda desk, **who: desk.enrol("7", mode=EnrolMode.REPLACE, **who),
    "add": lambda desk, **who: desk.enrol("7", mode=EnrolMode.ADD, label="cast", **who),
    "export": lambda desk, **who: export_person(
        desk.service, BytesIO(), STAFF, signer_id="7", **who
    ),
}


@pytest.mark.parametrize("act", ACTS)
def test_an_act_on_someone_seen_earlier_never_reaches_the_next_holder_of_their_id(desk, act):
    zelda = desk.enrol("7", name="Zelda").signer
    desk.signers.erase("7", STAFF)
    yann = desk.enrol("7", writer=2, name="Yann").signer
    desk.enrol("7", writer=3, mode=EnrolMode.ADD, label="initials")
    entries = len(desk.log())
    with pytest.raises(SignerChangedError):
        ACTS[act](desk, subject=zelda.subject)
    assert len(desk.log()) == entries
    ACTS[act](desk, subject=yann.subject)
    assert len(desk.log()) > entries


@pytest.mark.parametrize("mode", [EnrolMode.REPLACE, EnrolMode.ADD])
def test_a_new_signature_renames_the_account_only_when_staff_ask(desk, mode):
    before = desk.enrol(name="Ana Ruiz").signer
    with pytest.raises(NameDiffersError, match="belongs to 'Ana Ruiz'"):
        desk.enrol(writer=2, name="Tom Moss", mode=mode, label="a")
    assert desk.signers.get("ana").signer == before
    assert desk.enrol(name="ANA RUIZ", mode=mode, label="b").signer.name == "Ana Ruiz"
    assert desk.enrol(name="Ana Soto", mode=mode, label="c", rename=True).signer.name == "Ana Soto"


ONE_ID = [
    ("ışık", "IŞIK"),
    ("İpek", "ipek"),
    ("οδός", "ΟΔΟΣ"),
    ("1001", "١٠٠١"),
    ("1001", "१००१"),
    ("de la Cruz", "de  la\xa0Cruz"),
    ("O'Neil", "O\u2019Neil"),
    ("O'Neil", "O\u00b4Neil"),
    ("A-17", "A\u201117"),
    ("علي", "علی"),
]


@pytest.mark.parametrize(("one", "other"), [*ONE_ID, *(pair[::-1] for pair in ONE_ID[:4])])
def test_an_id_is_one_person_on_every_keyboard(desk, one, other):
    signer = desk.enrol(one).signer
    assert desk.start(other).subject == signer.subject
    with pytest.raises(SignerExistsError):
        desk.enrol(other, writer=2)


@given(st.text(max_size=12) | st.text("iİıIΐάΣςẞ٠0'`\u00b4\u0301\u0307 -", max_size=8))
def test_each_way_to_compare_names_keeps_what_the_stricter_one_found(name):
    for looser in (names.folded, names.unaccented, names.loose):
        assert looser(names.caseless(name)) == looser(name)
    assert names.loose(names.folded(name)) == names.loose(name)


@pytest.mark.parametrize("typed", ["01001", "10-01", "1 001", "1OO1"])
def test_staff_are_shown_whom_a_strangers_id_nearly_names(desk, typed):
    desk.enrol("1001"), desk.enrol("1002", writer=2)
    desk.signers.suspend("1001", STAFF)
    visit = desk.visits.submit(desk.start(typed, allow_capture=True).id, desk.ink())
    near = desk.visits.case(visit.id).near_misses
    assert [(one.signer.id, one.state) for one in near] == [("1001", "suspended")]
    with pytest.raises(UnknownSignerError, match="but '1001' is"):
        desk.signers.get(typed)


def test_an_expired_signature_can_be_renewed_and_takes_no_place(desk):
    desk.enrol()
    for label in "abc":
        desk.enrol(writer=2, mode=EnrolMode.ADD, label=label, valid_days=1)
    desk.clock.wait(DAY_S)
    assert [one.label for one in desk.signers.get("ana").valid_signatures] == ["main"]
    for label in "Bd":
        desk.enrol(writer=3, mode=EnrolMode.ADD, label=label, valid_days=1)
    standing = desk.signers.get("ana")
    assert [one.label for one in standing.valid_signatures] == ["main", "B", "d"]
    assert [one.label for one in standing.expired] == ["c"]


def test_erasing_someone_also_erases_an_earlier_attempt_to_enrol_them(desk):
    hers, his = (desk.signers.invite(Enrolment("7", name), STAFF) for name in ("Zelda", "Yann"))
    desk.enrol("7", name="Zelda")
    assert desk.signers.erase("7", STAFF).visits == [his.id]
    with pytest.raises(ErasedVisitError):
        desk.visits.get(hers.id)
