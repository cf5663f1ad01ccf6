"""Waiting for an outcome."""

import http.client
import json
import socket
from contextlib import closing

import pytest

from kiosk.api import transport
from kiosk.api.long_polls import MAX_WAITS_PER_TILL
from kiosk.flow.states import State
from tests.kiosk.api.support import PATIENCE_S, eventually, refusal
from tests.kiosk.records_support import ACCEPT, STAFF


@pytest.fixture
def poll(counter):
    """Starts a long poll on a connection of its own, and does not wait for the answer."""
    connections = []

    def start(request, till="lane-1"):
        port = counter.server.settings.port
        connections.append(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S))
        headers = {"Authorization": f"Bearer {counter.token(till)}"}
        connections[-1].request("GET", f"/v1/requests/{request['id']}?wait=60", headers=headers)
        return connections[-1]

    yield start
    for connection in connections:
        connection.close()


def answer(connection):
    return json.load(connection.getresponse())


def until_polls(counter, count):
    watcher = counter.caller("watcher")
    eventually(lambda: f"sigkiosk_long_polls {count}.0" in watcher.get("/metrics").text)


def test_a_wait_that_runs_out_gives_the_request_unfinished(counter):
    request = counter.till.until("active", counter.till.create(signer="ana"))
    assert counter.till.read(request, wait=0.05) == request


def test_many_polls_hold_up_nothing_and_all_hear_the_outcome(counter, poll):
    request = counter.till.create(signer="ana")
    polls = [poll(request) for _ in range(MAX_WAITS_PER_TILL)]
    until_polls(counter, MAX_WAITS_PER_TILL)

    one_more = counter.till.get(f"/v1/requests/{request['id']}?wait=60")
    assert refusal(one_more) == (429, "too-many-waits")
    assert counter.till.read(request)["outcome"] is None
    polls.pop().close()
    until_polls(counter, MAX_WAITS_PER_TILL - 1)
    counter.sign(ACCEPT)

    assert {answer(one)["outcome"] for one in polls} == {"accept"}


def test_a_poll_hears_what_another_process_decides(counter, poll):
    request = counter.till.create(signer="ana")
    counter.stage.until(State.SIGN)
    waiting = poll(request)
    until_polls(counter, 1)
    with counter.desk.another() as command_line:
        command_line.visits.approve(request["id"], STAFF, "passport")
    until_polls(counter, 0)
    assert answer(waiting)["outcome"] == "staff-approved"


def test_a_token_revoked_during_a_poll_is_not_told_the_outcome(counter, poll):
    waiting = poll(counter.till.create(signer="ana"))
    until_polls(counter, 1)
    counter.service.tokens.revoke("lane-1", STAFF)
    counter.sign(ACCEPT)
    assert answer(waiting)["error"] == "bad-token"


def test_an_erasure_ends_a_poll(counter, poll):
    waiting = poll(counter.till.create(signer="ana"))
    until_polls(counter, 1)
    counter.service.signers.erase("ana", STAFF)
    assert answer(waiting)["error"] == "erased"


def test_stopping_the_kiosk_answers_every_poll(stopped_counter, counter, poll):
    counter.start("queue = 1")
    on_screen = poll(counter.till.until("active", counter.till.create(signer="ana")))
    queued = poll(counter.till.create(signer="ana"))
    until_polls(counter, 2)
    counter.stop()
    assert (answer(on_screen)["outcome"], answer(queued)["status"]) == ("failed", "waiting")


@pytest.mark.parametrize(("limit", "value"), [("MAX_EXCHANGE_S", 0.1), ("MAX_CONNECTIONS", 0)])
def test_a_connection_that_stalls_or_is_one_too_many_is_closed(counter, monkeypatch, limit, value):
    monkeypatch.setattr(transport, limit, value)
    address = "127.0.0.1", counter.server.settings.port
    with closing(socket.create_connection(address, timeout=transport.MAX_WAIT_S)) as silent:
        assert silent.recv(1) == b""
