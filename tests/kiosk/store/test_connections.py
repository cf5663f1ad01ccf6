"""Who waits for whom: readers for no writer, and a verdict for no writer that is only waiting."""

import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from kiosk.service.visits.lifecycle import ScreenState
from kiosk.service.visits.visit import Request
from kiosk.store import database
from kiosk.store.connections import MAX_READERS
from kiosk.store.errors import DiskFullError, ReadOnlyError, StoreBusyError
from kiosk.store.maintenance import rotate_key
from tests.kiosk.records_support import ACCEPT, STAFF

# Well under `database.PATIENCE_S`, after which a blocked writer would give way by itself.
SOON_S = 15


@pytest.fixture
def threads():
    with ThreadPoolExecutor(40) as pool:
        yield pool


def until(condition):
    give_up_s = time.monotonic() + SOON_S
    while not condition():
        assert time.monotonic() < give_up_s
        time.sleep(0.002)


@contextmanager
def held_by_another_program(store):
    with closing(sqlite3.connect(store.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def read_without_pause(store, threads):
    """Three threads whose reads overlap, so that there is never a moment with no reader."""
    stop = threading.Event()

    def read():
        while not stop.is_set():
            with store.reading() as tx:
                tx.local.require("notes", str)
                time.sleep(0.003)

    readers = [threads.submit(read) for _ in range(3)]
    try:
        yield
    finally:
        stop.set()
    for reader in readers:
        reader.result()


def write(store, name="name", **how):
    with store.writing(**how) as tx:
        tx.local.put(name, True)


def test_a_reader_sees_only_commits_and_does_not_wait_for_one(desk, threads):
    store = desk.service.store

    def read():
        with store.reading() as tx:
            return tx.local.get("name", bool)

    with store.writing() as tx:
        tx.local.put("name", True)
        assert threads.submit(read).result(SOON_S) is None
    assert read() is True


def test_a_status_does_not_wait_behind_a_blocked_writer(desk, threads):
    desk.enrol()
    store, token = desk.service.store, desk.service.tokens.issue("lane 1", "till", STAFF)
    overdue = desk.visits.open(Request(signer="ana", expires_in_s=1))
    desk.clock.wait(2)

    def status():
        assert desk.service.tokens.check(token)
        return desk.service.overviews.of_terminal(ScreenState(places=1))

    with held_by_another_program(store):
        blocked = threads.submit(write, store)
        until(blocked.running)
        assert threads.submit(status).result(SOON_S).waiting == 0
        assert not blocked.done()
    blocked.result()
    assert desk.visits.get(overdue.id).outcome == "expired"


def test_asking_for_the_fault_does_not_wait_for_a_writer(desk, threads):
    store = desk.service.store
    with pytest.raises(DiskFullError), store.writing():
        raise DiskFullError("no room")
    with held_by_another_program(store):
        assert threads.submit(store.health.fault).result(SOON_S) == "disk-full"
    with store.writing():
        assert threads.submit(store.health.fault).result(SOON_S) == "disk-full"
    assert store.health.fault() is None


def test_a_reader_cannot_write_and_transactions_do_not_nest(desk):
    store = desk.service.store
    with pytest.raises(ReadOnlyError), store.reading() as tx:
        tx.local.put("name", True)
    with pytest.raises(RuntimeError), store.writing():
        write(store)
    write(store)


@pytest.mark.parametrize("background_is_elsewhere", [False, True])
def test_a_verdict_goes_ahead_of_waiting_writers(desk, threads, background_is_elsewhere):
    desk.enrol()
    visit = desk.start()
    desk.signers.prepare("ana")
    before = desk.service.revision()

    def background(store, number):
        with store.writing() as tx:
            order.append((number, tx.log.position > before))

    order = []
    with desk.another() as other, desk.another() as holder:
        store = (other if background_is_elsewhere else desk.service).store
        with holder.store.writing():
            for number in range(3):
                last = threads.submit(background, store, number)
                until(lambda: len(store.connections.queue) > number)  # noqa: B023
            verdict = threads.submit(desk.sign, visit, ACCEPT)
            until(store.connections.queue.has_verdict)
        assert verdict.result().outcome == "accept"
        last.result()
    assert order == [(0, True), (1, True), (2, True)]


def test_a_writer_that_gives_up_leaves_the_queue(desk, threads, monkeypatch):
    store = desk.service.store
    monkeypatch.setattr(database, "PATIENCE_S", 0.01)
    with store.writing(), pytest.raises(StoreBusyError):
        threads.submit(write, store, for_verdict=True).result()
    write(store)


def test_descriptors_do_not_grow_with_threads(desk, threads):
    store, go = desk.service.store, threading.Event()
    before = len(list(Path("/dev/fd").iterdir()))
    reading = []

    def read():
        with store.reading():
            reading.append(True)
            go.wait(SOON_S)

    with store.writing():
        calls = [threads.submit(call) for call in [read, lambda: write(store)] * 20]
        until(lambda: len(reading) == MAX_READERS and len(store.connections.queue) == 20)
        most = len(list(Path("/dev/fd").iterdir()))
        go.set()
    for call in calls:
        call.result()
    assert most <= before + 2 * MAX_READERS


def test_an_erasure_empties_the_write_ahead_log_among_readers(desk, threads):
    desk.enrol()
    store = desk.service.store
    wal = desk.data / "store.db-wal"
    enrolled_bytes = wal.stat().st_size
    with read_without_pause(store, threads):
        desk.signers.erase("ana", STAFF)
    # All that it holds is the commit that notes the scrub.
    assert wal.stat().st_size < 20_000 < enrolled_bytes


def test_readers_go_on_through_rotations_of_the_key(desk, threads, tmp_path):
    with read_without_pause(desk.service.store, threads):
        for number in range(5):
            rotate_key(desk.service.store, "Tess", tmp_path / f"{number}.key" if number else None)
    assert desk.faults() == []
