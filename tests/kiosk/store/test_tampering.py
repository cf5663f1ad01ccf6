"""Rows that someone without the key has put back, moved or made up change no verdict."""

import pytest

from kiosk.service.errors import LockedError, WrongPinError
from kiosk.service.signers.signer import EnrolMode
from kiosk.store.errors import StoreDamagedError
from tests.kiosk.records_support import ACCEPT, REJECT, STAFF


def keep_states(desk):
    """Gives the function that puts every saved state back as it is now."""
    rows = desk.sql("SELECT state, id FROM subjects")
    return lambda: [desk.sql("UPDATE subjects SET state = ? WHERE id = ?", *row) for row in rows]


@pytest.mark.parametrize("state", ["old", "NULL", "x'00'", "(SELECT max(state) FROM subjects)"])
def test_a_saved_state_lifts_no_lock_and_no_suspension(desk, state):
    for signer in ("ana", "bo", "cy"):
        desk.enrol(signer)
    put_back = keep_states(desk)
    for _ in range(5):
        desk.once(REJECT)
    desk.signers.suspend("bo", STAFF)
    put_back() if state == "old" else desk.sql(f"UPDATE subjects SET state = {state}")
    outcomes = [desk.once(ACCEPT, signer).outcome for signer in ("ana", "bo", "cy")]
    assert outcomes == ["locked", "suspended", "accept"]


def test_an_old_state_gives_no_more_guesses_at_a_pin(desk):
    desk.service.operators.add("Ann", "2580", STAFF)
    put_back = keep_states(desk)
    for _ in range(5):
        with pytest.raises(WrongPinError):
            desk.service.operators.sign_in("Ann", "1111")
        put_back()
    with pytest.raises(LockedError):
        desk.service.operators.sign_in("Ann", "2580")


def test_a_made_up_entry_resumes_nobody(desk):
    desk.enrol()
    desk.signers.suspend("ana", STAFF)
    desk.sql("""INSERT INTO events SELECT 99, terminal, 99, 99, previous, 'resumed', version,
        subject, utc, zone, trusted, '', signature FROM events WHERE kind = 'suspended'""")
    desk.sql("UPDATE subjects SET state = NULL")
    with pytest.raises(StoreDamagedError, match="was edited"):
        desk.once(ACCEPT)


def test_replaced_references_cannot_be_swapped_back_in(desk):
    desk.enrol()
    desk.enrol(writer=2, mode=EnrolMode.REPLACE)
    (old,), (new,) = desk.sql("SELECT position FROM events WHERE kind = 'enrolled'")
    swap = "UPDATE payloads SET sealed = (SELECT sealed FROM payloads WHERE position = ?)"
    desk.sql(f"{swap} WHERE position = ?", old, new)
    with pytest.raises(StoreDamagedError, match="edited payload"):
        desk.once(ACCEPT)


def test_an_erased_signer_cannot_be_put_back(desk):
    desk.enrol()
    tables = {name: desk.sql(f"SELECT * FROM {name}") for name in ("keys", "subjects", "payloads")}
    desk.signers.erase("ana", STAFF)
    for name, rows in tables.items():
        for row in rows:
            desk.sql(f"INSERT OR REPLACE INTO {name} VALUES ({','.join('?' * len(row))})", *row)
    assert "has been put back" in desk.faults()[0]
    with pytest.raises(StoreDamagedError, match="was erased"):
        desk.once(ACCEPT)
