"""`sigkiosk serve` as its own process, with the real verifier, and remote ink on a kiosk."""

import asyncio
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx
import jwt
import pytest

from kiosk.api.messages.remote import VerificationForm
from kiosk.api.problems import MAX_FORM_BYTES
from kiosk.api.remote import pool
from kiosk.api.remote.forms import read_form
from kiosk.cli.main import run
from kiosk.flow.states import State
from kiosk.service.errors import BadValueError
from kiosk.service.service import Service
from models.formats.signature_csv import to_csv
from models.formats.signature_pad import to_signature_pad
from models.synthetic.writer import Writer
from tests.kiosk.api.support import PATIENCE_S, Caller, eventually, refusal
from tests.kiosk.records_support import STAFF, command
from tests.models.scans.paper import CASES, grey, saved, sheet
from tests.models.scans.test_doubts import blank, signed, stamped

MANUAL = Path(__file__).parents[3] / "docs" / "back-office.md"
ANA = Writer(1)


def csv(ink):
    return "file", ("sample.csv", to_csv(ink))


def verify(office, file, key=None, signer="ana", **fields):
    headers = {"Idempotency-Key": key} if key else {}
    form = {"signer": signer, **fields}
    return office.post("/v1/verifications", data=form, files=[file], headers=headers)


def enrol(office, signer, writer=ANA):
    files = [csv(writer.genuine(number)) for number in range(5)]
    return office.post("/v1/enrolments", data={"signer": signer, "name": "Ána"}, files=files)


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for one in lists for child in one.read_text().split()]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    data = tmp_path_factory.mktemp("server")
    (data / "settings.toml").write_text("[till]\nport = 0")
    with Service.open(data, create=True) as service:
        secrets = [service.tokens.issue(scope, scope, STAFF) for scope in ("back-office", "till")]
    line = [sys.executable, "-m", "kiosk", "serve", "--data", data, "--jobs", "1", "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["address"]
            with Caller(url, secrets[0]) as office, Caller(url, secrets[1]) as till:
                enrolled = enrol(office, "ana")
                yield SimpleNamespace(
                    data=data, pid=process.pid, office=office, till=till, enrolled=enrolled
                )
            workers = children_of(process.pid)
        finally:
            process.terminate()
    assert process.returncode == 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)
    assert run(["audit", "verify", "--data", str(data)]) == 0


def test_it_is_ready_with_no_display_and_tells_a_till_that_it_has_no_pad(server):
    status = server.till.get("/v1/status").json()
    assert (status["ready"], status["has_screen"]) == (True, False)
    assert server.till.get("/staff/").status_code == 200
    asked = server.till.ask(signer="ana")
    assert refusal(asked) == (503, "no-pad")
    assert "it is a server" in asked.json()["message"]
    for pid in (server.pid, *children_of(server.pid)):
        assert "pygame" not in Path(f"/proc/{pid}/maps").read_text()


def test_a_file_is_enrolled_and_judged_and_a_retry_is_not_a_replay(server):
    assert (server.enrolled.status_code, server.enrolled.json()["references"]) == (201, 5)
    assert refusal(enrol(server.office, "ana", Writer(2))) == (409, "signer-exists")
    file = csv(ANA.genuine(10))
    first = verify(server.office, file, "k1", amount="12.50", text="").json()
    assert (first["outcome"], first["verdict"], first["reason"]) == ("accept", "accept", "match")
    claims = jwt.decode(first["receipt"], options={"verify_signature": False})
    assert (claims["source"], claims["signer_name"], claims["amount"]) == ("remote", "Ána", "12.50")
    assert verify(server.office, file, "k1", amount="12.50").json() == first
    assert refusal(verify(server.office, file, "k1", amount="99")) == (409, "key-reused")
    assert verify(server.office, file, "k2").json()["reason"] == "replay"
    assert server.office.read(first)["receipt"] == first["receipt"]
    assert refusal(server.till.get(f"/v1/requests/{first['id']}")) == (404, "unknown-visit")


def test_the_manuals_web_server_passes_on_signature_pads_strokes(server, monkeypatch):
    def strokes(number):
        return json.loads(to_signature_pad(Writer(2).genuine(number)))

    files = [("file", ("a.json", json.dumps(strokes(number)))) for number in range(5)]
    server.office.post("/v1/enrolments", data={"signer": "cy"}, files=files).raise_for_status()
    monkeypatch.setenv("URL", str(server.office.base_url))
    monkeypatch.setenv("TOKEN", server.office.headers["Authorization"].split()[1])
    monkeypatch.setenv("NO_PROXY", "*")
    receipts = []
    customer = SimpleNamespace(id="cy", order="order-1", keep_receipt=receipts.append)
    recipe = {"signed_in_customer": lambda: customer}
    exec(MANUAL.read_text().split("```python")[1].split("```")[0], recipe)

    def post(number):
        browser = httpx.AsyncClient(transport=httpx.ASGITransport(recipe["app"]))
        return asyncio.run(browser.post("http://shop/sign", json=strokes(number))).json()

    with recipe["terminal"]:
        for _ in range(2):
            assert post(10) == {"outcome": "accept"}
        assert receipts[0] == receipts[1]
        customer.order = "order-2"
        assert post(10) == {"outcome": "reject"}


def test_a_damaged_form_is_read_or_refused():
    whole = httpx.Request(
        "POST",
        "http://localhost",
        data={"signer": "ana", "amount": "1"},
        files={"file": ("a.csv", b"x")},
        headers={"Content-Type": "multipart/form-data; boundary=b"},
    ).read()
    chance, refused = random.Random(1), 0
    for _ in range(2000):
        at = chance.randrange(len(whole))
        insert = chance.choice(
            [chance.randbytes(2), b"\r\n", b"--b", b"*=", b"\r\nContent-Transfer-Encoding: base64"]
        )
        try:
            read_form(
                whole[:at] + insert + whole[at + chance.randrange(3) :], b"b", VerificationForm
            )
        except BadValueError:
            refused += 1
    assert 0 < refused < 2000


def test_only_a_back_offices_token_makes_a_store(tmp_path, capsys):
    assert command(capsys, "till", "add", "t", "--data", tmp_path)[1]["error"] == "store-missing"
    assert command(capsys, "till", "add", "web", "--back-office", "--data", tmp_path)[1]["token"]


def test_each_token_keeps_to_its_own_calls(server, capsys):
    assert refusal(verify(server.till, csv(ANA.genuine(11)))) == (403, "wrong-scope")
    assert refusal(enrol(server.till, "bo")) == (403, "wrong-scope")
    _, added = command(capsys, "till", "add", "web", "--back-office", "--data", server.data)
    with Caller(server.office.base_url, added["token"]) as web:
        assert refusal(web.ask(signer="ana")) == (403, "wrong-scope")
        assert refusal(web.get("/v1/staff/desk")) == (403, "wrong-scope")
        assert refusal(verify(web, csv(ANA.genuine(11)), signer="bo")) == (404, "unknown-signer")


@pytest.mark.parametrize(
    ("file", "fields", "code", "cause"),
    [
        (("file", ("a.csv", b"")), {}, "unusable-ink", "a.csv"),
        (("file", ("/dev/zero", b"x")), {}, "unusable-ink", "/dev/zero"),
        (("file", (None, b"x")), {}, "bad-value", "with a name"),
        (("photo", ("a.csv", b"x")), {}, "bad-value", "photo"),
        (("file", ("a.csv", b"x")), {"mode": "add"}, "bad-value", "mode: no such field"),
        (("file", ("a.csv", b"x")), {"signer": ["a", "b"]}, "bad-value", "twice"),
        (("file", ("a.csv", b"x")), {"signer": ""}, "bad-value", "signer"),
        (("file", ("a.png", b"x")), {"region": "top"}, "bad-value", "region"),
    ],
)
def test_a_bad_form_is_refused_with_its_cause(server, file, fields, code, cause):
    answer = verify(server.office, file, **fields)
    assert refusal(answer) == (422, code)
    assert cause in answer.json()["message"]


def test_a_caller_is_shown_the_several_signatures_in_their_picture(server):
    answer = verify(server.office, ("file", ("a.png", (CASES / "several-alex.png").read_bytes())))
    assert (answer.status_code, answer.json()["error"]) == (422, "unusable-ink")
    assert answer.json()["message"].startswith("a.png: ")
    assert answer.json()["preview"].startswith("data:image/webp;base64,")


def test_a_referred_picture_is_kept_for_staff_and_not_sent_back(server):
    answer = verify(server.office, ("file", ("a.png", saved(grey(sheet(ANA.genuine(77)))))))
    assert answer.json()["verdict"] == "refer"
    assert "webp" not in answer.text + server.office.get(f"/v1/requests/{answer.json()['id']}").text
    with Service.open(server.data) as service:
        assert service.visits.review(answer.json()["id"]).preview.startswith("data:image/webp")


def test_an_unclear_cheque_cannot_be_paid_twice_and_is_judged_with_a_region(server):
    enrol(server.office, "di", Writer(4)).raise_for_status()
    file = "file", ("a.png", saved(signed(blank(148, 105), 20, 100, 44, 12).page))
    first = verify(server.office, file, signer="di").json()
    assert (first["verdict"], first["reason"]) == ("refer", "unclear-scan")
    judged = verify(server.office, file, signer="di", region="18,30,48,43").json()
    assert judged["reason"] not in ("replay", "unclear-scan", "unclear-repeat")
    assert server.office.read(first)["outcome"] == "cancelled"

    file = "file", ("a.png", saved(stamped(3)))
    twice = [verify(server.office, file, signer="di").json()["reason"] for _ in range(2)]
    assert twice == ["unclear-repeat", "replay"]


def test_no_part_of_a_form_is_taken_for_the_whole(server):
    whole = server.office.build_request(
        "POST", "/v1/verifications", data={"signer": "ana"}, files=[csv(ANA.genuine(12))]
    )
    body, headers = whole.read(), {"Content-Type": whole.headers["Content-Type"]}
    for end in (*range(0, 250, 25), len(body) - 20, len(body) - 4):
        answer = server.office.post(whole.url, content=body[:end], headers=headers)
        assert refusal(answer) == (422, "bad-value")
    assert refusal(server.office.post(whole.url, json={})) == (415, "not-form")


@pytest.mark.parametrize(
    ("caller", "size", "status"),
    [("office", MAX_FORM_BYTES + 1, 413), ("till", 9, 403), ("", 9, 401)],
)
def test_a_refusal_comes_before_the_body(server, caller, size, status):
    token = getattr(server, caller).headers["Authorization"] if caller else ""
    with socket.create_connection(("127.0.0.1", server.office.base_url.port), PATIENCE_S) as line:
        line.sendall(
            f"POST /v1/verifications HTTP/1.1\r\nHost: localhost\r\nAuthorization: {token}\r\n"
            f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {size}\r\n"
            "Expect: 100-continue\r\n\r\n".encode()
        )
        assert line.recv(12) == b"HTTP/1.1 %d" % status


def test_a_stranger_who_goes_on_sending_is_cut_off(server):
    def trickle(line):
        for _ in range(300):
            line.sendall(b"x")
            time.sleep(0.1)

    with socket.create_connection(("127.0.0.1", server.office.base_url.port), PATIENCE_S) as line:
        line.sendall(b"POST /v1/enrolments HTTP/1.1\r\nHost: localhost\r\n")
        line.sendall(b"Content-Length: 9999\r\n\r\n")
        with pytest.raises(ConnectionError):
            trickle(line)


def test_a_form_that_states_no_size_is_bounded_too(server):
    chunks = (bytes(2**20) for _ in range(MAX_FORM_BYTES // 2**20 + 1))
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    answer = server.office.post("/v1/verifications", content=chunks, headers=headers)
    assert refusal(answer) == (413, "too-large")


def test_a_worker_that_dies_costs_one_call_and_is_replaced(server):
    (worker,) = children_of(server.pid)
    os.kill(worker, signal.SIGSTOP)
    file = csv(ANA.genuine(13))
    with ThreadPoolExecutor() as threads:
        call = threads.submit(verify, server.office, file, "k3")
        eventually(lambda: "remote_calls 1.0" in server.till.get("/metrics").text)
        os.kill(worker, signal.SIGKILL)
        assert refusal(call.result()) == (503, "worker-stopped")
    assert verify(server.office, file, "k3").json()["reason"] not in (None, "replay")


def test_on_a_kiosk_remote_calls_wait_for_the_pen_in_a_bounded_queue(counter, monkeypatch):
    monkeypatch.setattr(pool, "MAX_CALLS", 1)
    monkeypatch.setattr(pool, "MAX_WAIT_S", 0.5)
    office, before = counter.caller("web", "back-office"), children_of(os.getpid())
    counter.till.create(signer="ana")
    counter.stage.until(State.SIGN)
    counter.stage.write(counter.desk.ink())
    eventually(lambda: counter.stage.terminal.status.has_ink)
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(verify, [office] * 2, [("file", ("a.csv", b""))] * 2))
    assert [refusal(one) for one in answers] == [(503, "overloaded")] * 2
    assert all(one.headers["Retry-After"] for one in answers)
    assert any("waiting already" in one.text for one in answers)
    assert children_of(os.getpid()) == before
