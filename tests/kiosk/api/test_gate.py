"""Who may call, and what bad calls are told."""

import logging

import pytest

from kiosk.api.problems import MAX_BODY_BYTES
from tests.kiosk.api.support import Caller, Counter, refusal
from tests.kiosk.records_support import ACCEPT, STAFF, Desk

SHOP = "https://till.example.com"
JSON = {"Content-Type": "application/json", "Idempotency-Key": "k"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Shared by the tests that get no further than the gate."""
    counter = Counter(Desk(tmp_path_factory.mktemp("data")))
    yield counter.start(f'origins = ["{SHOP}:443/"]\nnames = ["localhost", "Desk.example.com"]')
    counter.stop()
    counter.service.close()


def operations(counter):
    paths = counter.caller(None).get("/openapi.json").json()["paths"]
    return [
        (method, path.format(id="0" * 32, change="unlock"), operation["tags"][0])
        for path, methods in paths.items()
        for method, operation in methods.items()
    ]


def test_every_operation_needs_a_token(shop):
    good = shop.token("lane-1")
    assert len(operations(shop)) > 20
    for token in (None, "x", good[:-1], good.partition(".")[0]):
        with Caller(shop.url, token) as stranger:
            for method, path, _ in operations(shop):
                assert refusal(stranger.request(method, path)) == (401, "bad-token")


def test_each_scope_reaches_only_its_own_operations_and_staff_need_a_pin(shop):
    browser = shop.caller("desk-1", "staff")
    signed_in = shop.staff()
    till = shop.caller("lane-1")
    till.headers["Staff-Session"] = signed_in.headers["Staff-Session"]
    for method, path, part in operations(shop):
        if part == "staff":
            assert refusal(till.request(method, path)) == (403, "wrong-scope")
            if path != "/v1/staff/session":
                assert refusal(browser.request(method, path)) == (401, "not-signed-in")
        elif part == "back office":
            for caller in (till, signed_in):
                assert refusal(caller.request(method, path)) == (403, "wrong-scope")
        elif part == "till":
            assert refusal(signed_in.request(method, path)) == (403, "wrong-scope")
        else:
            assert (till.get(path).status_code, browser.get(path).status_code) == (200, 200)


@pytest.mark.parametrize(
    "origin", ["https://elsewhere.example.com", "http://till.example.com", f"{SHOP}:444", "null"]
)
def test_a_page_that_is_not_listed_is_refused_even_with_a_token(shop, origin):
    answer = shop.till.post("/v1/requests", json={}, headers=JSON | {"Origin": origin})
    assert refusal(answer) == (403, "wrong-origin")
    assert "Access-Control-Allow-Origin" not in answer.headers
    assert not any(visit.request.till for visit in shop.service.visits.latest())


def test_a_listed_page_can_read_answers_and_refusals(shop):
    asks = {
        "Origin": SHOP,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type,idempotency-key",
    }
    stranger = shop.caller(None)
    answers = [
        stranger.options("/v1/requests", headers=asks),
        shop.till.get("/v1/status", headers={"Origin": SHOP}),
        stranger.get("/v1/status", headers={"Origin": SHOP}),
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 401]
    assert {answer.headers["Access-Control-Allow-Origin"] for answer in answers} == {SHOP}


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8750", 200),
        ("DESK.example.com", 200),
        ("192.0.2.7:8750", 200),
        ("[::1]:8750", 200),
        ("rebound.example.com:8750", 403),
        ("127.0.0.1.example.com", 403),
        ("[", 403),
        ("", 403),
    ],
)
def test_a_name_that_someone_else_points_here_gets_nothing(shop, host, status):
    headers = {"Host": host, "Origin": f"http://{host.lower()}"}
    for path in ("/v1/status", "/staff/", "/openapi.json"):
        assert shop.till.get(path, headers=headers).status_code == status


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused(shop, chunked):
    body = b" " * MAX_BODY_BYTES + b"{}"
    answer = shop.till.post("/v1/requests", content=iter([body]) if chunked else body, headers=JSON)
    assert refusal(answer) == (413, "too-large")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"amount": 42.5}', "amount: Input should be a valid string"),
        (b'{"amount": "42,50"}', "amount"),
        (b'{"amount": "42\\n"}', "amount"),
        (b'{"currency": "euro"}', "currency"),
        (b'{"ammount": "1"}', "ammount: no such field"),
        (b'{"unattended": "no"}', "unattended"),
        (b'{"till": "lane-2"}', "till: no such field"),
        (b'{"signer": "  "}', "id is empty"),
        (b'{"text": "\\u001b[2J"}', "control character"),
        (b'{"text": "\\ud800"}', "text"),
        (b'{"\\ud800": 1}', "unicode"),
        (b'{"expires_in_s": NaN}', "expires_in_s"),
        (b'{"signer": "ana",}', "not valid JSON"),
        (b"[]", "JSON object"),
        (b"", "JSON object"),
    ],
)
def test_a_bad_body_is_told_its_fault(shop, body, cause):
    answer = shop.till.post("/v1/requests", content=body, headers=JSON)
    assert refusal(answer) == (422, "bad-value")
    assert cause in answer.json()["message"]


@pytest.mark.parametrize("body", [b'{"text": "caf\xe9"}', b"[" * 100_000])
def test_an_unreadable_body_is_a_bad_request(shop, body):
    answer = shop.till.post("/v1/requests", content=body, headers=JSON)
    assert refusal(answer) == (400, "bad-request")


@pytest.mark.parametrize("forgotten", JSON)
def test_a_forgotten_header_is_named(shop, forgotten):
    headers = {name: value for name, value in JSON.items() if name != forgotten}
    answer = shop.till.post("/v1/requests", content=b"{}", headers=headers)
    assert forgotten in answer.json()["message"]


def test_nothing_is_cached_or_framed(shop):
    for path in ("/v1/status", "/staff/", "/nowhere"):
        headers = shop.till.get(path).headers
        assert headers["Cache-Control"] == "no-store"
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


def test_logs_hold_no_token_name_or_reference_even_after_a_crash(counter, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    for client_library in ("httpx", "httpcore"):
        caplog.set_level(logging.ERROR, client_library)
    caplog.handler.setLevel(logging.DEBUG)
    request = counter.till.create(signer="ana", reference="order-55")
    counter.sign(ACCEPT)
    counter.till.get("/v1/requests?reference=order-55")
    counter.staff().post("/v1/staff/signers/search", json={"words": "Lima"})
    name = counter.service.signers.get("ana").signer.name

    def crash(visit_id):
        raise KeyError(name)

    monkeypatch.setattr(counter.service.visits, "ink", crash)
    answer = counter.till.get(f"/v1/requests/{request['id']}/signature.png")
    counter.service.tokens.revoke("lane-1", STAFF)
    assert refusal(counter.till.get("/v1/status")) == (401, "bad-token")
    counter.stop()

    assert refusal(answer) == (500, "unexpected")
    assert "unexpected KeyError" in caplog.text
    for secret in (counter.token("lane-1"), "Lima", "order-55"):
        assert secret not in caplog.text + answer.text
