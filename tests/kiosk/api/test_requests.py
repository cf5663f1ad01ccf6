"""A till's requests, through the real server, flow and emulated pad."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import jwt
import PIL.Image
import pytest

from kiosk.flow.states import FlowEvent, State
from tests.kiosk.api.support import refusal
from tests.kiosk.records_support import ACCEPT, REFER, REJECT, STAFF

SALE = {
    "signer": "ana",
    "amount": "42.50",
    "currency": "EUR",
    "text": "Three books",
    "reference": "sale 7/ü",
    "document_sha256": "ab" * 32,
}
FILES = ("signature.png", "signature.svg", "receipt")


def test_a_payment_gives_the_verdict_the_images_and_a_receipt_that_verifies(counter):
    till = counter.till
    created = till.ask(**SALE)
    path = created.headers["Location"]
    assert (created.status_code, created.json()["outcome"]) == (201, None)
    assert {refusal(till.get(f"{path}/{file}")) for file in FILES} == {(409, "not-finished")}

    counter.sign(ACCEPT)

    request = till.get(path, params={"wait": 60}).json()
    assert request.items() >= {**SALE, "outcome": "accept", "has_signature": True}.items()
    png, svg, receipt = (till.get(f"{path}/{file}") for file in FILES)
    assert PIL.Image.open(io.BytesIO(png.content)).size == (512, 256)
    assert len(ElementTree.fromstring(svg.text)) == 2  # strokes
    claims = jwt.decode(receipt.text, till.get("/v1/public-key").text, algorithms=["EdDSA"])
    assert claims.items() >= {**SALE, "outcome": "accept", "till": "lane-1"}.items()
    found = till.get("/v1/requests", params={"reference": SALE["reference"]})
    assert found.json() == {"requests": [request]}


def test_a_till_hears_that_staff_are_needed_and_never_why(counter):
    request = counter.till.create(**SALE)
    counter.sign(REFER)
    referred = counter.till.until("referred", request)

    counter.service.visits.approve(request["id"], STAFF, "knows the manager")

    approved = counter.till.until("finished", referred)
    assert (referred["outcome"], approved["outcome"]) == (None, "staff-approved")
    claims = jwt.decode(approved["receipt"], options={"verify_signature": False})
    told = json.dumps([referred, approved, claims])
    assert not [word for word in ("score", 'scripted"', "close-call", "manager") if word in told]


def test_three_rejects_are_held_for_staff_and_a_late_approval_follows_the_reference(counter):
    request = counter.till.create(**SALE)
    counter.sign(REJECT, REJECT, REJECT)
    held = counter.till.until("held", request)
    assert (held["hold"], held["outcome"], held["tries"]) == ("reject", None, 3)
    counter.clear_screen()
    assert counter.till.outcome(held) == "reject"

    counter.service.visits.approve(request["id"], STAFF, "passport")

    found = counter.till.get("/v1/requests", params={"reference": SALE["reference"]}).json()
    assert [(one["outcome"], one["follows"]) for one in found["requests"]] == [
        ("staff-approved", request["id"]),
        ("reject", None),
    ]


def test_an_unattended_till_gets_a_reject_for_a_refer_and_the_wait_for_a_lockout(counter):
    request = counter.till.create(**SALE, unattended=True)
    counter.sign(REFER, REFER, REFER)
    assert counter.till.read(request)["outcome"] == "reject"
    counter.desk.once(REJECT)
    counter.desk.once(REJECT)

    locked = counter.till.create(**SALE, unattended=True)

    assert (locked["outcome"], locked["locked_for_s"]) == ("locked", 30)


def test_cancelling_clears_the_screen_and_never_changes_an_outcome(counter):
    cancelled = counter.till.create(**SALE)
    counter.stage.until(State.SIGN)
    assert counter.till.cancel(cancelled)["outcome"] == "cancelled"
    counter.stage.until(State.RESULT)
    image = counter.till.get(f"/v1/requests/{cancelled['id']}/signature.png")
    assert refusal(image) == (409, "no-signature")
    counter.clear_screen()

    paid = counter.till.create(**SALE)
    counter.sign(ACCEPT)
    assert counter.till.cancel(paid)["outcome"] == "accept"


def test_one_till_cannot_reach_anothers_requests(counter):
    other = counter.caller("lane-2")
    request = counter.till.create(key="sale-1", **SALE)
    path = f"/v1/requests/{request['id']}"
    assert refusal(other.post(f"{path}/cancel")) == (404, "unknown-visit")
    counter.sign(ACCEPT)
    walk_up = counter.desk.once(ACCEPT)

    for url in (path, *(f"{path}/{file}" for file in FILES), f"/v1/requests/{walk_up.id}"):
        assert refusal(other.get(url)) == (404, "unknown-visit")
    assert other.get("/v1/requests", params={"reference": SALE["reference"]}).json() == {
        "requests": []
    }
    assert other.create(key="sale-1", **SALE)["id"] != request["id"]


def test_retries_at_the_same_moment_make_one_request(counter):
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: counter.till.create(key="k", **SALE)["id"], range(8)))
    assert ids == {visit.id for visit in counter.service.visits.latest() if visit.request.till}
    assert len(ids) == 1


def test_a_key_keeps_its_one_outcome_across_a_restart_and_refuses_another_body(counter):
    paid = counter.till.create(key="paid", **SALE)
    counter.sign(ACCEPT)
    paid = counter.till.read(paid)
    counter.clear_screen()
    cut_short = counter.till.create(key="cut short", **SALE)
    counter.stage.until(State.SIGN)

    counter.start()

    assert counter.till.create(key="paid", **dict(reversed(SALE.items()))) == paid
    again = counter.till.create(key="cut short", **SALE)
    assert (again["id"], again["outcome"]) == (cut_short["id"], "failed")
    changed = counter.till.ask(key="paid", **SALE | {"amount": "425.00"})
    assert refusal(changed) == (409, "key-reused")


def test_after_an_erasure_a_retry_is_not_taken_for_a_new_request(counter):
    request = counter.till.create(key="k", **SALE)
    counter.sign(ACCEPT)
    counter.service.signers.erase("ana", STAFF)

    assert refusal(counter.till.ask(key="k", **SALE)) == (410, "erased")
    assert refusal(counter.till.get(f"/v1/requests/{request['id']}/signature.svg")) == (
        410,
        "erased",
    )


def test_busy_and_no_pad_record_nothing_and_spare_a_retry(counter):
    till, stage = counter.till, counter.stage
    first = till.create(key="first", **SALE)
    busy = till.ask(key="second", **SALE)
    assert (refusal(busy), busy.headers["Retry-After"]) == ((409, "busy"), "2")
    assert till.get("/v1/status").json()["busy"]

    stage.until(State.SIGN)
    stage.pad.unplug()
    stage.wait(lambda: stage.state is State.SIGN_NO_PAD)
    assert refusal(till.ask(key="second", **SALE)) == (503, "no-pad")
    assert till.create(key="first", **SALE)["id"] == first["id"]
    status = till.get("/v1/status").json()
    assert (status["ready"], status["pad"]["problem"]) == (False, "unplugged")

    stage.pad.plug_in()
    counter.sign(ACCEPT)
    assert till.create(key="second", **SALE | {"amount": "1"})["id"] != first["id"]


def test_an_enrolment_takes_nothing_that_its_screens_would_not_show(counter):
    for field, value in {"amount": "5", "text": "A loan", "document_sha256": "a" * 64}.items():
        answer = counter.till.ask(kind="enrol", **{field: value})
        assert refusal(answer) == (422, "bad-value")
        assert answer.json()["message"].startswith(field)


def test_a_value_in_the_wrong_form_is_explained_in_words(counter):
    answer = counter.till.ask(amount="42,50", currency="euro", document_sha256="abc")
    message = answer.json()["message"]
    assert refusal(answer) == (422, "bad-value")
    assert all(words in message for words in ('"42.50"', '"EUR"', "64 hex digits"))
    assert not set(message) & set("^$[]{}")


def test_a_refer_keeps_the_terminal_busy_until_its_customer_leaves(counter):
    till = counter.till
    till.create(**SALE)
    counter.sign(REFER)
    assert refusal(till.ask(**SALE)) == (409, "busy")
    assert till.get("/v1/status").json()["busy"]
    counter.stage.press(FlowEvent.CANCEL)
    assert not till.get("/v1/status").json()["busy"]
    till.until("active", till.create(**SALE))


def test_a_queue_takes_its_limit_in_order_and_a_request_expires_in_it(stopped_counter):
    counter = stopped_counter.start("queue = 2")
    till = counter.till
    first = till.until("active", till.create(**SALE))
    impatient, patient = till.create(**SALE, expires_in_s=5), till.create(**SALE)
    assert refusal(till.ask(**SALE)) == (409, "busy")
    assert till.get("/v1/status").json()["queue"] == {"waiting": 2, "active": 1, "referred": 0}

    counter.desk.clock.wait(5)
    assert till.outcome(impatient) == "expired"
    counter.stage.press(FlowEvent.CANCEL)
    assert till.outcome(first) == "declined"
    till.until("active", patient)


def test_a_full_disk_is_said_plainly_and_uses_up_no_key(counter):
    def allow_pages(count):
        with counter.service.store.connections.writing() as db:
            db.execute(f"PRAGMA max_page_count = {count}")

    long_sale = SALE | {"text": "咖" * 20_000}
    allow_pages(1)
    assert refusal(counter.till.ask(key="k", **long_sale)) == (503, "disk-full")
    status = counter.till.get("/v1/status").json()
    assert (status["ready"], status["store"]["problem"]) == (False, "disk-full")

    allow_pages(100_000)
    # A till that waits for `ready` makes no request that could show it.
    assert counter.till.get("/v1/status").json()["ready"]
    counter.till.create(key="k", **SALE)


def test_metrics_count_outcomes_and_name_nobody(counter):
    from prometheus_client.parser import text_string_to_metric_families

    def scrape():
        page = counter.till.get("/metrics").text
        assert not [word for word in ("ana", "lane-1", request["id"]) if word in page]
        return {
            (sample.name, *sample.labels.values()): sample.value
            for family in text_string_to_metric_families(page)
            for sample in family.samples
        }

    request = counter.till.create(**SALE)
    counter.sign(ACCEPT)
    counter.till.read(request)
    assert scrape()["sigkiosk_visits_total", "accept"] == 1
    counter.desk.once(ACCEPT)

    values = scrape()
    assert values["sigkiosk_visits_total", "accept"] == 2
    assert values["sigkiosk_visits_total", "reject"] == 0
    assert values["sigkiosk_api_calls_total", "create_request", "201"] == 1
    assert values[("sigkiosk_pad_connected",)] == 1


@pytest.mark.parametrize("sent_as", ["ascii", "utf-8", "utf-8-sig"])
def test_any_script_and_nulls_arrive_as_sent(counter, sent_as):
    body = {"kind": "capture", "text": "قهوة\n咖啡 ☕ <b>", "amount": "-3", "signer": None}
    content = json.dumps(body, ensure_ascii=sent_as == "ascii").encode(sent_as)
    headers = {"Idempotency-Key": "k", "Content-Type": "application/json; charset=utf-8"}
    answer = counter.till.post("/v1/requests", content=content, headers=headers)
    assert answer.json().items() >= body.items()


def test_a_request_can_make_its_check_stricter_and_never_less_strict(counter):
    assert counter.till.ask(signer="ana", tries=4).status_code == 422
    created = counter.till.ask(signer="ana", preset="far-5", tries=1, confirm=True)
    assert created.json()["check"] == {"preset": "far-2", "tries": 1, "confirm": True}
    counter.sign(ACCEPT)
    assert counter.till.get(created.headers["Location"]).json()["status"] == "referred"
