"""An act reaches the person whom staff meant, and one id is one person."""

from io import BytesIO

import pytest

from kiosk.evidence.personal_export import export_person
from kiosk.service.errors import NameDiffersError, SignerChangedError
from kiosk.service.signer import EnrolMode
from tests.kiosk.records_support import STAFF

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
