import json
import shutil
import threading

import pytest

from kiosk.errors import RefusedError
from kiosk.service.backups.backup import NoRecoveryKeyError, back_up, last_backup, make_recovery_key
from kiosk.service.backups.restore import restore
from kiosk.service.errors import VisitStateError
from kiosk.service.log_check import verify_log
from kiosk.service.service import Service
from kiosk.store.archive import BadBackupError, new_recovery_key
from kiosk.store.errors import StoreBusyError, StoreDamagedError
from tests.kiosk.records_support import ACCEPT, DAY_S, REFER, REJECT, STAFF, snapshot


@pytest.fixture
def key(desk):
    shown = []
    make_recovery_key(desk.service, STAFF, shown.append)
    desk.enrol("ana")
    return shown[0]


@pytest.fixture
def stick(tmp_path):
    (tmp_path / "stick").mkdir()
    return tmp_path / "stick"


def move_to_a_blank_board(desk, backup, key, **how):
    desk.service.close()
    shutil.rmtree(desk.data)
    restored = restore(backup, key, desk.data, STAFF, clock=desk.clock, **how)
    desk.restart()
    return restored


def test_a_backup_needs_a_recovery_key_which_the_board_does_not_keep(desk, stick):
    with pytest.raises(NoRecoveryKeyError):
        back_up(desk.service, stick, STAFF)
    shown = []
    make_recovery_key(desk.service, STAFF, shown.append)
    with pytest.raises(RefusedError, match="already"):
        make_recovery_key(desk.service, STAFF, shown.append)
    backup = back_up(desk.service, stick, STAFF)
    assert last_backup(desk.service) == backup
    assert b"SQLite" not in backup.path.read_bytes()
    assert not any(shown[0].encode() in data for data in snapshot(desk.data).values())
    assert shown[0] not in json.dumps(desk.log())


def test_the_key_and_a_backup_alone_restore_a_blank_board(desk, key, stick):
    desk.restart('name = "Corner Shop"')
    accepted, referred = desk.once(ACCEPT), desk.once(REFER)
    for _ in range(4):
        desk.once(REJECT)
    old_terminal, old_end = desk.service.terminal, desk.log()[-1]
    backup = back_up(desk.service, stick, STAFF).path
    lost = desk.once(ACCEPT)
    typed = " ".join(key.lower()[at : at + 5] for at in range(0, len(key), 5))

    move_to_a_blank_board(desk, backup, typed)

    (first,) = desk.log("restored")
    assert (first["sequence"], first["previous"]) == (1, old_end["hash"])
    assert first["facts"]["from"]["terminal"] == old_terminal != desk.service.terminal
    assert desk.service.settings.name == "Corner Shop"
    assert desk.visits.get(accepted.id) == accepted
    assert desk.visits.get(referred.id).outcome == "failed"
    assert desk.signers.get("ana").wait_s == 30
    assert desk.faults(accepted.receipt) == []
    assert "tail was cut" in desk.faults(lost.receipt)[0]
    assert sorted(snapshot(desk.data)) == [
        *["master.key", "settings.toml"],
        *["store.db", "store.db-shm", "store.db-wal", "terminal.pem"],
    ]
    desk.sql(
        "DELETE FROM events WHERE terminal = ? AND sequence = ?", old_terminal, old_end["sequence"]
    )
    assert "earlier chain" in desk.faults()[0]


@pytest.mark.parametrize("source", ["later backup", "audit export", "old store", "ruined store"])
def test_erasures_and_suspensions_are_applied_again(desk, key, stick, tmp_path, source):
    for signer in ("bo", "cy", "di"):
        desk.enrol(signer)
    desk.signers.suspend("di", STAFF)
    token = desk.service.tokens.issue("lane", "till", STAFF)
    backup = back_up(desk.service, stick, STAFF).path
    desk.signers.erase("ana", STAFF)
    desk.service.tokens.revoke("lane", STAFF)
    for signer in ("bo", "cy"):
        desk.signers.suspend(signer, STAFF)
    for signer in ("cy", "di"):
        desk.signers.resume(signer, STAFF)
    if source == "later backup":
        back_up(desk.service, stick, STAFF)
        restored = move_to_a_blank_board(desk, backup, key)
    elif source == "audit export":
        (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, desk.log())))
        restored = move_to_a_blank_board(desk, backup, key, erasure_lists=[tmp_path / "log.jsonl"])
    else:
        desk.service.close()
        for name in ["erasures.jsonl"] if source == "old store" else ["store.db", "master.key"]:
            (desk.data / name).write_bytes(b"ruined" * 1000)
        restored = restore(backup, key, desk.data, STAFF, replace=True)
        desk.restart()
    assert (restored.repeated.erasures_applied, restored.repeated.suspensions_applied) == (2, 1)
    states = {one.signer.id: one.state for one in desk.signers.search()}
    assert states == {"bo": "suspended", "cy": "active", "di": "suspended"}
    assert desk.service.tokens.check(token) is None
    assert desk.faults() == []


def test_a_suspension_that_was_lifted_after_one_restore_stays_lifted_after_the_next(
    desk, key, stick
):
    backup = back_up(desk.service, stick, STAFF).path
    for _ in range(9):
        desk.once(ACCEPT)
    desk.signers.suspend("ana", STAFF)
    back_up(desk.service, stick, STAFF)
    assert move_to_a_blank_board(desk, backup, key).repeated.suspensions_applied == 1
    desk.signers.resume("ana", STAFF)
    move_to_a_blank_board(desk, back_up(desk.service, stick, STAFF).path, key)
    assert desk.once(ACCEPT).outcome == "accept"


def test_a_store_is_replaced_only_when_asked_and_stopped_and_is_not_lost(
    desk, key, stick, tmp_path
):
    backup = back_up(desk.service, stick, STAFF).path
    desk.enrol("bo")
    with pytest.raises(RefusedError, match="--replace"):
        restore(backup, key, desk.data, STAFF)
    with pytest.raises(StoreBusyError, match="stop the kiosk"):
        restore(backup, key, desk.data, STAFF, replace=True)
    desk.service.close()
    set_aside = restore(backup, key, desk.data, STAFF, replace=True).set_aside
    restore(set_aside, key, tmp_path / "undone", STAFF)
    with Service.open(tmp_path / "undone") as undone:
        assert undone.signers.exists("bo")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data, key: (data, new_recovery_key()), "another recovery key"),
        (lambda data, key: (data, key[:-1] + ("Q" if key[-1] != "Q" else "P")), "has a slip"),
        (lambda data, key: (data[:-1], key), "cut short"),
        (lambda data, key: (data[:-99] + bytes([data[-99] ^ 1]) + data[-98:], key), "damaged"),
        (lambda data, key: (b"", key), "not a backup"),
    ],
)
def test_a_bad_backup_or_key_changes_nothing(desk, key, stick, spoil, message):
    backup = back_up(desk.service, stick, STAFF).path
    data, key = spoil(backup.read_bytes(), key)
    backup.write_bytes(data)
    desk.service.close()
    before = snapshot(desk.data)
    with pytest.raises(BadBackupError, match=message):
        restore(backup, key, desk.data, STAFF, replace=True)
    assert snapshot(desk.data) == before


def test_a_backup_is_consistent_while_visits_go_on(desk, key, stick, tmp_path):
    stop = threading.Event()

    def serve():
        while not stop.is_set():
            desk.once(ACCEPT)

    kiosk = threading.Thread(target=serve)
    kiosk.start()
    try:
        with desk.another() as command_line:
            backups = [back_up(command_line, stick, STAFF, keep=2).path for _ in range(3)]
    finally:
        stop.set()
        kiosk.join()
    assert sorted(stick.glob("*.age")) == backups[1:]
    restore(backups[-1], key, tmp_path / "new", STAFF)
    with Service.open(tmp_path / "new") as restored:
        assert verify_log(restored.store).whole


def test_a_backup_overwrites_nothing_and_a_damaged_store_pushes_none_out(desk, key, stick):
    good = back_up(desk.service, stick, STAFF).path
    with pytest.raises(RefusedError, match="never overwrites"):
        back_up(desk.service, good, STAFF)
    ((page,),) = desk.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'derived'")
    desk.service.close()
    with (desk.data / "store.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    desk.restart()
    with pytest.raises(StoreDamagedError):
        back_up(desk.service, stick, STAFF, keep=1)
    assert list(stick.iterdir()) == [good]


def test_a_store_with_a_flipped_bit_is_backed_up_but_pushes_none_out(desk, key, stick):
    good = back_up(desk.service, stick, STAFF).path
    desk.sql("UPDATE payloads SET sealed = zeroblob(length(sealed)) WHERE position = 3")
    with pytest.raises(StoreDamagedError, match="none was deleted"):
        back_up(desk.service, stick, STAFF, keep=1)
    assert [path == good for path in sorted(stick.iterdir())] == [True, False]


def test_a_store_that_was_set_aside_expires_like_the_backups_before_it(desk, key, stick):
    backup = back_up(desk.service, stick, STAFF).path
    desk.service.close()
    set_aside = restore(backup, key, desk.data, STAFF, replace=True, clock=desk.clock).set_aside
    desk.restart()
    for days, keep, stays in [(29, 1, True), (2, 3, True), (0, 3, False)]:
        desk.clock.wait(days * DAY_S)
        back_up(desk.service, stick, STAFF, keep)
        assert set_aside.exists() == stays


def test_keep_leaves_the_backups_of_another_terminal_from_the_same_backup(
    desk, key, stick, tmp_path
):
    first = back_up(desk.service, stick, STAFF).path
    for name in "xy":
        restore(first, key, tmp_path / name, STAFF)
    with Service.open(tmp_path / "x") as x, Service.open(tmp_path / "y") as y:
        theirs = back_up(x, stick, STAFF).path
        own = back_up(y, stick, STAFF, keep=1).path
    assert set(stick.glob("*.age")) == {theirs, own}


def test_no_visit_from_a_backup_is_approved_a_second_time(desk, key, stick):
    visits = [desk.once(REJECT), desk.start()]
    backup = back_up(desk.service, stick, STAFF).path
    for visit in visits:
        desk.visits.approve(visit.id, STAFF, "passport")
    move_to_a_blank_board(desk, backup, key)
    for visit in visits:
        assert not desk.visits.case(visit.id).may_overturn
        with pytest.raises(VisitStateError, match="before a restore"):
            desk.visits.approve(visit.id, STAFF, "passport", overturn=True)
    assert desk.visits.approve(desk.once(REJECT).id, STAFF, "passport").follows


def test_an_upgrade_records_beside_the_backup_what_the_first_release_did_not(desk, key, stick):
    backup = back_up(desk.service, stick, STAFF).path
    desk.signers.suspend("ana", STAFF)
    (listed,) = stick.glob("*.jsonl")
    listed.unlink()
    desk.sql("DELETE FROM local WHERE name = 'backup-places'")
    desk.restart()
    move_to_a_blank_board(desk, backup, key)
    assert desk.signers.get("ana").state == "suspended"
