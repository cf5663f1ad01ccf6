"""When checkpoints happen, and what they leave."""

import fcntl
import os

import pytest

from kiosk.store import database
from kiosk.store.errors import StoreBusyError

MIB = 1 << 20


def write(store, size_bytes, **how):
    with store.writing(**how) as tx:
        tx.local.put(os.urandom(8).hex(), "0" * size_bytes)


def test_a_verdicts_commit_leaves_its_checkpoint_to_the_next_but_not_for_ever(desk):
    store = desk.service.store
    write(store, 5 * MIB, for_verdict=True)
    assert store.path.stat().st_size < MIB
    write(store, 1)
    assert store.path.stat().st_size > 5 * MIB
    write(store, 9 * MIB, for_verdict=True)
    assert store.path.stat().st_size > 14 * MIB


def test_the_log_shrinks_again_after_a_large_commit(desk):
    write(desk.service.store, 20 * MIB)
    write(desk.service.store, 1)
    assert (desk.data / "store.db-wal").stat().st_size < 16 * MIB


def test_no_commit_or_checkpoint_overlaps_another_processs(desk, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE_S", 0)
    store, folder = desk.service.store, os.open(desk.data, os.O_RDONLY)
    with store.writing(), pytest.raises(BlockingIOError):
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with pytest.raises(StoreBusyError):
        write(store, 1)
    with pytest.raises(StoreBusyError):
        store.scrub(patience_s=0)
    assert (desk.data / "store.db-wal").stat().st_size
    assert desk.signers.count() == 0
    os.close(folder)
    write(store, 1)
