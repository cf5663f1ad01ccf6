import socket
import threading

import pytest

from kiosk.flow.states import State
from kiosk.watchdog import Watchdog, notify_systemd
from tests.kiosk.flow.counter import open_counter


class Kennel:
    def __init__(self, counter):
        self.counter, self.terminal, self.heard = counter, counter.terminal, []
        self.watchdog = Watchdog(self.terminal, self.heard.append)

    def is_fed(self, reader_moves=True):
        """In one more round."""
        turns, before = self.terminal.reader.turns, len(self.heard)
        if reader_moves:
            self.counter.wait(lambda: self.terminal.reader.turns > turns)
        self.counter.now_s += 2
        self.watchdog.tick()
        return len(self.heard) > before


@pytest.fixture
def kennel(tmp_path):
    with open_counter(tmp_path, operator=False) as counter:
        yield Kennel(counter)


def test_a_sound_kiosk_is_ready_and_feeds_it_once_a_round(kennel):
    for _ in range(3):
        assert kennel.is_fed()
        kennel.counter.until_quiet()
        kennel.watchdog.tick()
    assert len(kennel.heard) == 3
    assert kennel.heard[0].startswith("READY=1\nWATCHDOG=1\nSTATUS=Pad: wacom4")


def test_a_hung_verifier_starves_it_until_it_moves(kennel):
    freed = threading.Event()
    kennel.terminal.worker.submit(freed.wait)
    try:
        assert [kennel.is_fed() for _ in range(3)] == [True, False, False]
    finally:
        freed.set()
    kennel.counter.until_quiet()
    assert kennel.is_fed()


def test_a_hung_pad_reader_starves_it(kennel, monkeypatch):
    hung, freed = threading.Event(), threading.Event()

    def hang(_):
        hung.set()
        freed.wait()
        return []

    monkeypatch.setattr("drivers.families.Connection.poll", hang)
    try:
        assert hung.wait(60)
        assert kennel.is_fed(reader_moves=False)
        kennel.counter.until_quiet()
        assert kennel.terminal.alive
        assert not kennel.is_fed(reader_moves=False)
    finally:
        freed.set()


def test_the_failsafe_screen_starves_it(kennel):
    kennel.terminal.flow.fail()
    kennel.counter.wait(lambda: kennel.terminal.status.state is State.FAILSAFE)
    assert not kennel.is_fed()


def test_an_unplugged_pad_does_not_and_is_reported(kennel):
    kennel.counter.pad.unplug()
    kennel.counter.wait(lambda: kennel.terminal.status.state is State.NO_PAD)
    assert kennel.is_fed()
    assert "STATUS=No pad: " in kennel.heard[-1]


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_hears_it_and_a_full_socket_holds_nothing_up(tmp_path, monkeypatch, abstract):
    monkeypatch.chdir(tmp_path)
    name = f"sigkiosk-test-{tmp_path.stat().st_ino}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" * abstract + name)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" * abstract + name)
        for _ in range(2000):
            notify_systemd("WATCHDOG=1")
        assert systemd.recv(100) == b"WATCHDOG=1"
