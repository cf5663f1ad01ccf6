import json

import pytest
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from kiosk.service.errors import (
    BadValueError,
    LockedError,
    NameTakenError,
    NoOperatorsError,
    WrongPinError,
)
from tests.kiosk.records_support import STAFF


def test_there_is_no_default_pin(desk):
    with pytest.raises(NoOperatorsError):
        desk.service.operators.sign_in("admin", "0000")


@pytest.mark.parametrize("pin", ["", "258", "1234", "0000", "987654", "25a0", "٢٥٨٠"])
def test_a_weak_pin_is_refused(desk, pin):
    with pytest.raises(BadValueError):
        desk.service.operators.add("Ann", pin, STAFF)


def test_an_operator_acts_under_their_own_name_until_removed(desk):
    operators = desk.service.operators
    operators.add("Ann", "2580", STAFF)
    with pytest.raises(NameTakenError):
        operators.add("ann", "1470", STAFF)
    for name, pin in [("Ann", "2581"), ("Anne", "2580"), ("\udcff", "\udcff")]:
        with pytest.raises(WrongPinError, match="the name or the PIN"):
            operators.sign_in(name, pin)
    ann = operators.sign_in("ANN", "2580")
    assert "argon2" not in json.dumps(desk.log())
    desk.enrol()
    desk.signers.suspend("ana", ann)
    operators.remove("Ann", STAFF)
    with pytest.raises(WrongPinError):
        desk.signers.resume("ana", ann)
    assert desk.log("suspended")[0]["facts"]["by"] == "Ann"
    assert desk.faults() == []


def test_guesses_are_limited_across_a_reboot_until_the_pin_is_reset(desk):
    desk.service.operators.add("Ann", "2580", STAFF)
    for _ in range(5):
        with pytest.raises(WrongPinError):
            desk.service.operators.sign_in("Ann", "1111")
    desk.clock.reboot()
    desk.restart()
    with pytest.raises(LockedError) as locked:
        desk.service.operators.sign_in("Ann", "2580")
    assert locked.value.wait_s == 30
    desk.service.operators.reset_pin("Ann", "1470", STAFF)
    assert desk.service.operators.sign_in("Ann", "1470").name == "Ann"
    with pytest.raises(WrongPinError):
        desk.service.operators.sign_in("Ann", "2580")


def test_a_token_works_until_another_process_revokes_it(desk):
    tokens = desk.service.tokens
    secret = tokens.issue("lane 1", "till", STAFF)
    assert (tokens.check(secret).name, tokens.check(secret).scope) == ("lane 1", "till")
    signer = desk.enrol().signer.subject
    assert not any(map(tokens.check, ["", secret[:-1], f"{secret}x", f"{signer}.x", "\udcff"]))
    with desk.another() as other:
        other.tokens.revoke("lane 1", STAFF)
    assert tokens.check(secret) is None
    assert tokens.all() == []


def test_a_secret_is_made_once(desk):
    assert desk.service.secret("tls", lambda: "first") == "first"
    desk.restart()
    assert desk.service.secret("tls", lambda: "second") == "first"


def test_a_pin_is_salted_and_costs_what_owasp_advises(desk, monkeypatch):
    monkeypatch.setattr("kiosk.service.access.operators.Argon2id", Argon2id)  # See conftest.py.
    operators = desk.service.operators
    for name in ("Ann", "Bo"):
        operators.add(name, "2580", STAFF)
    first, second = (operator.pin_hash for operator in operators.all())
    assert first != second
    assert first.startswith("$argon2id$v=19$m=19456,t=2,p=1$")
    assert operators.sign_in("Bo", "2580").name == "Bo"
