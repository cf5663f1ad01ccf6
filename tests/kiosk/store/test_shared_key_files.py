"""Stores that name one key file. Whatever one of them does, the others still open."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from kiosk.demo.sample_signers import throwaway_service
from kiosk.service.service import Service
from kiosk.store.keys.master_key import KeyFile
from tests.kiosk.records_support import command


@pytest.fixture
def shared(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGKIOSK_KEY_FILE", str(tmp_path / "shared.key"))
    return tmp_path / "shared.key"


@pytest.fixture
def sigkiosk(capsys, tmp_path):
    def run(store, *words):
        status, said = command(capsys, *words, "--data", tmp_path / store)
        assert status == 0, said
        return said

    return run


def make(folder):
    with Service.open(folder, create=True) as service:
        return service.store.masters[0]


def rotate_each(sigkiosk, *stores):
    for rotated in stores:
        sigkiosk(rotated, "key", "rotate")
        for store in stores:
            assert sigkiosk(store, "audit", "verify")["whole"]


def test_each_store_has_its_own_key_and_a_rotation_removes_only_that(sigkiosk, shared, tmp_path):
    old = {make(tmp_path / "first"), make(tmp_path / "second store")}
    rotate_each(sigkiosk, "second store", "first")
    new = KeyFile.of(tmp_path).read()
    assert (len(old), len(new), old.isdisjoint(new)) == (2, 2, True)
    assert len(KeyFile.of(tmp_path / "first").salvage()) == 1


def test_stores_that_already_share_one_key_are_parted(sigkiosk, shared, tmp_path):
    shared.write_text("ab" * 32)
    shared.chmod(0o600)
    assert make(tmp_path / "first") == make(tmp_path / "second") == b"\xab" * 32
    rotate_each(sigkiosk, "second", "first")


def test_a_copy_of_a_store_does_not_lock_the_original_out(sigkiosk, shared, tmp_path):
    make(tmp_path / "first")
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    rotate_each(sigkiosk, "copy", "first")


def test_nor_does_a_trial_restore(sigkiosk, shared, tmp_path):
    make(tmp_path / "first")
    (tmp_path / "recovery").write_text(sigkiosk("first", "key", "recovery")["recovery_key"])
    backup = sigkiosk("first", "backup", tmp_path)["file"]
    sigkiosk("trial", "restore", backup, "--recovery-key", tmp_path / "recovery")
    rotate_each(sigkiosk, "first", "trial")


@pytest.mark.parametrize("by_link", [False, True])
def test_nor_does_naming_another_stores_own_file(sigkiosk, tmp_path, monkeypatch, by_link):
    make(tmp_path / "first")
    if by_link:
        (tmp_path / "second").mkdir()
        (tmp_path / "second/master.key").symlink_to(tmp_path / "first/master.key")
    else:
        monkeypatch.setenv("SIGKIOSK_KEY_FILE", str(tmp_path / "first/master.key"))
    make(tmp_path / "second")
    rotate_each(sigkiosk, "first", "second")


def test_a_store_that_took_anothers_own_key_keeps_it_once_opened(sigkiosk, tmp_path, monkeypatch):
    make(tmp_path / "first")
    (tmp_path / "second").mkdir()
    shutil.copy(tmp_path / "first/master.key", tmp_path / "second")
    make(tmp_path / "second")
    # As 0.1.0 left them: one key, with no name, in the first store's folder.
    (tmp_path / "second/master.key").unlink()
    monkeypatch.setenv("SIGKIOSK_KEY_FILE", str(tmp_path / "first/master.key"))
    sigkiosk("second", "audit", "verify")
    rotate_each(sigkiosk, "first", "second")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("folder_owner", [0, 4000])
def test_under_sudo_the_key_stays_with_the_stores_user(sigkiosk, shared, tmp_path, folder_owner):
    make(tmp_path / "first")
    os.chown(tmp_path, folder_owner, folder_owner)
    for path in (shared, tmp_path / "first"):
        os.chown(path, 5000, 5001)
    sigkiosk("first", "key", "rotate")
    sigkiosk("first", "key", "rotate", "--to", tmp_path / "new.key")
    for status in (shared.stat(), (tmp_path / "new.key").stat()):
        assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (5000, 5001, 0o600)


def test_stores_made_at_once_all_keep_their_keys(shared, tmp_path):
    with ThreadPoolExecutor(6) as threads:
        made = set(threads.map(make, [tmp_path / str(number) for number in range(6)]))
    assert made == set(KeyFile.of(tmp_path).read())


def test_the_demo_leaves_the_file_alone(shared):
    with throwaway_service():
        assert not shared.exists()
