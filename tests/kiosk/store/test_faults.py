"""A full or read-only disk, a damaged database and a wrong key accept nobody and lose nothing."""

import json
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from kiosk.service.service import Service
from kiosk.store import schema
from kiosk.store.errors import (
    DiskFullError,
    ReadOnlyError,
    StoreDamagedError,
    StoreError,
    StoreMissingError,
    WrongKeyError,
)
from tests.kiosk.records_support import ACCEPT, STAFF, snapshot


def test_commits_are_synchronous_and_files_are_the_owners_alone(desk):
    db = desk.service.store.connections.writer
    pragmas = ("journal_mode", "synchronous", "secure_delete")
    assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas] == ["wal", 2, 1]
    assert not any(path.stat().st_mode & 0o077 for path in [desk.data, *desk.data.iterdir()])


@pytest.mark.parametrize(
    ("fault", "mend", "error"),
    [
        ("max_page_count=1", "max_page_count=1000000", DiskFullError),
        ("query_only=ON", "query_only=OFF", ReadOnlyError),
    ],
)
def test_an_accept_that_cannot_be_written_is_not_given(desk, fault, mend, error):
    desk.enrol()
    visit, log = desk.start(), desk.log()
    desk.signers.prepare("ana")
    desk.service.store.connections.writer.execute(f"PRAGMA {fault}")
    with pytest.raises(error):
        desk.sign(visit, ACCEPT)
    assert (desk.visits.get(visit.id), desk.log()) == (visit, log)
    desk.service.store.connections.writer.execute(f"PRAGMA {mend}")
    assert desk.sign(visit, ACCEPT).outcome == "accept"
    assert desk.faults() == []


ON_A_SMALL_DISK = """
mount -t tmpfs -o size=8m none "$2/disk" && cp -a "$1" "$2/disk/data" || exit 77
export SIGKIOSK_DATA="$2/disk/data"
sigkiosk() { "$0" -m kiosk "$@" --json 2>/dev/null; }
"""
FULL_AND_THEN_READ_ONLY = """
cat /dev/zero > "$2/disk/filler" 2>/dev/null
sigkiosk signers suspend ana
rm "$2/disk/filler"
mount -o remount,ro "$2/disk"
sigkiosk signers suspend ana
sigkiosk audit verify
sigkiosk backup "$2/rescued.age"
cmp "$1/store.db" "$2/disk/data/store.db" && echo unchanged
"""
# There is room for the erasure's commit, but not for a checkpoint of what came before it.
NO_ROOM_FOR_A_CHECKPOINT = """
"$0" - <<END
import os, pathlib
from kiosk.service.service import Service
with Service.open(pathlib.Path("$SIGKIOSK_DATA")).store.writing() as tx:
    tx.local.put("large", "0" * 2_000_000)
os._exit(0)
END
head -c 5000000 /dev/zero > "$2/disk/filler"
sigkiosk erase ana --yes
rm "$2/disk/filler"
sigkiosk signers list
"""


def lines_on_a_small_disk(desk, folder, script):
    desk.service.close()
    (folder / "disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("no private mounts here")
    arguments = [ON_A_SMALL_DISK + script, sys.executable, desk.data, folder]
    done = subprocess.run([*private, *arguments], capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip("no private mounts here")
    return done.stdout.splitlines()


def test_on_a_real_disk_that_fills_and_then_turns_read_only(desk, tmp_path):
    from kiosk.service.backups.backup import make_recovery_key

    desk.enrol()
    make_recovery_key(desk.service, STAFF, print)
    lines = lines_on_a_small_disk(desk, tmp_path, FULL_AND_THEN_READ_ONLY)
    expected = ['"disk-full"', '"read-only"', '"whole": true', '"sequence"', "unchanged"]
    for line, part in zip(lines, expected, strict=True):
        assert part in line


def test_an_erasure_that_was_committed_says_so_when_the_disk_then_fills(desk, tmp_path):
    desk.enrol()
    refusal, listed = map(
        json.loads, lines_on_a_small_disk(desk, tmp_path, NO_ROOM_FOR_A_CHECKPOINT)
    )
    assert listed == {"signers": []}
    assert refusal["error"] == "disk-full"
    assert refusal["message"].startswith("it is done, but old copies stay")


@pytest.mark.parametrize(
    ("name", "content", "error", "message"),
    [
        ("master.key", b"ab" * 32, WrongKeyError, "is not the key"),
        ("master.key", b"\xff\xfe", WrongKeyError, "64 hex digits"),
        ("master.key", None, WrongKeyError, "cannot read the master key"),
        ("store.db", b"not a database" * 999, StoreDamagedError, "restore"),
        ("store.db", b"", StoreDamagedError, "is empty"),
        ("store.db", None, StoreMissingError, "is gone"),
    ],
    ids=range(6),
)
def test_a_lost_or_ruined_file_is_never_made_anew(desk, name, content, error, message):
    desk.enrol()
    desk.service.close()
    if content is None:
        (desk.data / name).unlink()
    else:
        (desk.data / name).write_bytes(content)
    before = snapshot(desk.data)
    with pytest.raises(error, match=message):
        desk.another(create=True)
    assert snapshot(desk.data) == before


def test_damage_anywhere_is_a_store_error_and_never_lifts_a_suspension(desk):
    desk.enrol()
    desk.signers.suspend("ana", STAFF)
    desk.service.close()
    whole, rng, noticed = (desk.data / "store.db").read_bytes(), random.Random(0), 0
    for page in range(len(whole) // 4096):
        damaged = bytearray(whole)
        start = page * 4096 + rng.choice([0, 4096 - 200])
        damaged[start : start + 200] = rng.randbytes(200)
        (desk.data / "store.db").write_bytes(damaged)
        try:
            desk.restart()
            assert desk.once(ACCEPT).outcome == "suspended"
            noticed += bool(desk.faults())
        except StoreError:
            noticed += 1
        desk.service.close()
    assert noticed > 10


def test_after_an_unclean_stop_damage_anywhere_stops_every_verdict(desk):
    desk.enrol()
    ((page,),) = desk.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'visits_by_reference'")
    desk.service.recover()
    desk.restart()
    desk.service.recover()
    assert desk.service.store.health.page_check is None

    for is_damaged in (False, True):
        desk.service.store.connections.close()  # All that a kill does.
        if is_damaged:
            with (desk.data / "store.db").open("r+b") as file:
                file.seek((page - 1) * 4096)
                file.write(b"\xff" * 4096)
        desk.service = desk.another()
        with suppress(StoreDamagedError):
            desk.service.recover()
        desk.service.store.health.page_check.wait()
        assert desk.service.store.health.page_check.passed != is_damaged
    with pytest.raises(StoreDamagedError):
        desk.signers.get("ana")
    desk.restart()
    with suppress(StoreDamagedError):
        desk.service.recover()
    assert desk.service.store.health.page_check


def test_a_read_only_copy_can_be_audited_and_is_left_as_it_is(desk, monkeypatch):
    desk.enrol()
    desk.service.close()
    before = snapshot(desk.data)
    monkeypatch.setattr(
        os, "access", lambda path, mode: mode != os.W_OK
    )  # Root may write anything.
    desk.restart()
    assert desk.faults() == []
    with pytest.raises(ReadOnlyError):
        desk.once(ACCEPT)
    assert snapshot(desk.data) == before


def test_a_damaged_cache_is_just_built_again(desk):
    desk.enrol()
    desk.signers.prepare("ana")
    desk.sql("UPDATE derived SET sealed = x'00'")
    desk.restart()
    assert desk.once(ACCEPT).outcome == "accept"


def test_no_store_is_made_unasked(tmp_path):
    with pytest.raises(StoreMissingError):
        Service.open(tmp_path / "data")
    assert list(tmp_path.iterdir()) == []


def test_openers_that_race_make_one_store(tmp_path):
    def terminal(_):
        with Service.open(tmp_path / "a folder?#%", create=True) as service:
            return service.terminal

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(terminal, range(6)))) == 1


def test_a_migration_happens_wholly_or_not_at_all_and_is_not_undone(desk):
    desk.enrol()
    desk.service.close()
    version = len(schema.MIGRATIONS)
    try:
        schema.MIGRATIONS.append(("CREATE TABLE later (x)", "nonsense"))
        with suppress(StoreError):
            desk.restart()
        assert desk.sql("PRAGMA user_version") == [(version,)]
        schema.MIGRATIONS[-1] = ("CREATE TABLE later (x)", "UPDATE subjects SET state = NULL")
        desk.restart()
        assert desk.once(ACCEPT).outcome == "accept"
    finally:
        schema.MIGRATIONS.pop()
    with pytest.raises(StoreError, match="later sigkiosk"):
        desk.restart()
