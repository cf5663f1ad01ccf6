"""`demo --serve`: the real verifier, flow and emulated pad, with a customer who plays along."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jwt
import pytest

from kiosk.api.messages.till import Stage
from kiosk.demo import sample_signers
from kiosk.demo.agreement import BOXES_MM, agreement_pdf
from kiosk.demo.scripted_customer import ScriptedSigner, enrol_scripted_signers
from kiosk.demo.serve import kiosk_with_scripted_customer, running_in_background
from kiosk.service.visits.visit import Outcome, Request
from tests.kiosk.api.support import eventually, refusal
from tests.kiosk.records_support import REFER, STAFF

DOCS = Path(__file__).parents[3] / "docs" / "till.md"

JOURNEYS = [
    ({"signer": "test-accept"}, "accept"),
    ({"signer": "TEST-ACCEPT", "text": "A long contract.\n" * 50}, "accept"),
    ({}, "accept"),
    ({"signer": "test-reject"}, "reject"),
    ({"signer": "test-refer", "unattended": True}, "reject"),
    ({"signer": "test-staff-approved"}, "staff-approved"),
    ({"signer": "test-declined"}, "declined"),
    ({"signer": "test-expired"}, "expired"),
    ({"signer": "test-locked"}, "locked"),
    ({"signer": "test-locked", "allow_capture": True}, "locked"),
    ({"signer": "test-suspended"}, "suspended"),
    ({"signer": "test-failed"}, "failed"),
    ({"signer": "a-stranger"}, "unknown-signer"),
    ({"signer": "a-stranger", "allow_capture": True}, "captured"),
    ({"allow_capture": True}, "captured"),
    ({"kind": "capture", "signer": "test-accept"}, "captured"),
    ({"kind": "enrol"}, "enrolled"),
    ({"kind": "enrol", "signer": "test-enrolment-failed"}, "enrolment-failed"),
]


@pytest.mark.parametrize(("body", "outcome"), JOURNEYS, ids=lambda case: str(case)[:60])
def test_a_request_ends_as_its_test_signer_promises(demo_till, body, outcome):
    price = {} if body.get("kind") == "enrol" else {"amount": "9.90", "currency": "EUR"}
    request = demo_till.until("finished", demo_till.create(**price, **body))
    assert request["outcome"] == outcome
    signed = outcome in ("accept", "reject", "staff-approved", "captured")
    image = demo_till.get(f"/v1/requests/{request['id']}/signature.png")
    assert (request["has_signature"], image.status_code) == (signed, 200 if signed else 409)


def test_the_journeys_leave_out_no_outcome():
    assert {outcome for _, outcome in JOURNEYS} | {"cancelled"} == set(Outcome)


def test_someone_enrolled_by_a_till_is_then_accepted(demo_till):
    assert demo_till.outcome(demo_till.create(kind="enrol", signer="Nia")) == "enrolled"
    assert demo_till.outcome(demo_till.create(signer="nia")) == "accept"


def test_test_signers_do_not_wear_out(demo_till):
    for _ in range(7):
        demo_till.cancel(demo_till.until("referred", demo_till.create(signer="test-refer")))
    for _ in range(3):
        assert demo_till.outcome(demo_till.create(signer="test-reject")) == "reject"


def test_a_close_call_does_not_spoil_a_test_signers_promise(stopped_counter):
    service, verifier = stopped_counter.service, stopped_counter.desk.verifier
    service.operators.add(sample_signers.OPERATOR, sample_signers.PIN, STAFF)
    enrol_scripted_signers(service)
    with running_in_background(*kiosk_with_scripted_customer(service)):
        for signer, outcome in [("test-accept", "accept"), ("test-reject", "reject")]:
            verifier.script.append(REFER)
            visit_id = service.visits.open(Request(signer=signer)).id
            assert eventually(lambda at=visit_id: service.visits.get(at).outcome) == outcome


def test_stopping_while_it_starts_is_no_error(stopped_counter):
    stage, customer = kiosk_with_scripted_customer(stopped_counter.service)
    stage.terminal.stop()
    with running_in_background(stage, customer):
        assert not stage.terminal.status.ready


def test_the_terminal_can_be_made_busy_and_then_to_lose_its_pad(demo_till):
    dawdler = demo_till.until("active", demo_till.create(signer="test-busy"))
    assert refusal(demo_till.ask()) == (409, "busy")
    assert demo_till.cancel(dawdler)["outcome"] == "cancelled"

    assert demo_till.outcome(demo_till.create(signer="test-no-pad")) == "expired"
    assert refusal(demo_till.ask(signer="a-stranger")) == (503, "no-pad")
    eventually(lambda: demo_till.get("/v1/status").json()["ready"])


def run_recipe(page, heading, demo, tmp_path):
    if not shutil.which("curl"):
        pytest.skip("no curl on the PATH")
    section = page.read_text().partition(heading)[2].partition("\n## ")[0]
    script = "\n".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env={"URL": demo["address"], "TOKEN": demo["token"], "PATH": path},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_two_signers_in_the_docs_run_as_written(demo, tmp_path):
    (tmp_path / "loan.pdf").write_bytes(agreement_pdf())
    printed = run_recipe(DOCS.with_name("documents.md"), "## Two signers in curl", demo, tmp_path)
    assert "The PDF is genuine" in printed
    assert "1002 on behalf of 1003: accept" in printed
    assert "1-3 of 3" in printed


def test_the_payment_in_the_docs_runs_as_written(demo, tmp_path):
    printed = run_recipe(DOCS, "## A payment in curl", demo, tmp_path)
    assert printed.count('"outcome":"accept"') == 2
    assert (tmp_path / "signature.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "signature.svg").read_text().startswith("<svg")


def test_the_docs_name_every_outcome_status_and_test_signer():
    docs = DOCS.read_text()
    table = docs.partition("## Outcomes")[2].partition("\n## ")[0]
    rows = set(re.findall(r"^\| `([a-z-]+)`", table, re.MULTILINE))
    assert rows == {*Outcome, *Stage, "busy", "no-pad"} - {"finished"}
    assert [part for part in ScriptedSigner if f"`{part}`" not in docs] == []


def test_the_sample_signers_read_a_document_to_its_end_and_sign_it_again_and_again(demo_till):
    signers = [
        {"signer": one, "places": [{"page": 1, "box_mm": box}]} for one, box in BOXES_MM.items()
    ]
    for _ in range(2):
        pdf = {"Content-Type": "application/pdf"}
        document = demo_till.post("/v1/documents", content=agreement_pdf(), headers=pdf).json()
        asked = demo_till.create(document=document["id"], signers=signers)
        request = demo_till.until("finished", asked)
        assert request["outcome"] == "accept"
        for part in jwt.decode(request["receipt"], options={"verify_signature": False})["parts"]:
            receipt = demo_till.get(f"/v1/requests/{part['id']}/receipt").text
            claims = jwt.decode(receipt, options={"verify_signature": False})
            assert claims["pages_shown"] == [1, 2, 3]
