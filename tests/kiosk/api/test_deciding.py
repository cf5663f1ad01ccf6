"""The calls behind the desk's decision and a signer's page."""

import zipfile
from dataclasses import replace
from io import BytesIO

from kiosk.evidence.dispute import dispute_page
from kiosk.service.access.roles import Role
from tests.kiosk.api.support import OPERATOR, PIN, refusal
from tests.kiosk.records_support import CONFIDENT, REFER, STAFF, command

SLOW = "Took longer than usual: 4.2 s, against 2.1 s."


def test_the_desk_the_command_and_the_dispute_page_say_the_same(counter, capsys):
    desk, staff = counter.desk, counter.staff()
    desk.verifier.otherwise = replace(REFER, reject_below=-2.0, accept_from=3.0)
    ink = desk.ink()
    visit = desk.visits.submit(desk.start().id, desk.ink())
    desk.visits.submit(visit.id, replace(ink, time_ms=ink.time_ms * 2))

    path = f"/v1/staff/visits/{visit.id}/explanation"
    answer = staff.get(path).json()
    shown = answer["shown"]
    assert [one["deciding"] for one in answer["tries"]] == [False, True]
    assert shown["sentences"][0] == SLOW
    assert list(shown["gauge"].values()) == [0.5, -2, 3, -5, 6]
    assert [one["duration_ms"] for one in (shown["attempt"], *shown["references"])] == [
        *[4180, 2090, 2090, 2090]
    ]
    assert answer["signer"]["failures"] == 2
    in_german = staff.get(path, headers={"Accept-Language": "de-AT,en;q=0.5"}).json()
    assert in_german["shown"]["sentences"][0] == "Dauerte länger als sonst: 4,2 s statt 2,1 s."
    assert "No single" in staff.get(path, params={"try": 1}).json()["shown"]["sentences"][0]
    assert staff.get(path, params={"try": 3}).status_code == 422

    printed = command(capsys, "visits", "show", visit.id, "--data", desk.data)[1]["explanation"]
    assert printed == {name: shown[name] for name in ("headline", "sentences", "gauge")}
    page = dispute_page(desk.service, visit.id, STAFF)
    assert all(words in page for words in (SLOW, shown["headline"], "Accept from +3.00"))


def test_a_teller_reads_a_signers_page_and_a_supervisor_changes_it(counter):
    counter.desk.once(CONFIDENT)
    supervisor, teller = counter.staff(), counter.caller("desk-2", "staff")
    counter.service.operators.add("Tom", "1470", STAFF, Role.TELLER)
    teller.sign_in("Tom", "1470")
    beside = {"Supervisor-Name": OPERATOR, "Supervisor-Pin": PIN}

    page = teller.post("/v1/staff/signer/details", json={"signer": "ana"}).json()
    (signature,) = page["signatures"]
    assert (len(signature["samples"]), signature["removable"]) == (3, False)
    for action, more in (
        ("remove-reference", {"reference": signature["learned"][0]["id"]}),
        ("rename", {"name": "Ana Gil"}),
        ("cannot-sign", {"reason": "a cast"}),
        ("can-sign", {}),
    ):
        path, body = (
            f"/v1/staff/signer/{action}",
            {"signer": "ana", "seen": page["version"], **more},
        )
        assert refusal(teller.post(path, json=body)) == (403, "supervisor-needed")
        page = teller.post(path, json=body, headers=beside).json()
        assert supervisor.post(path, json=body).status_code == 409
    events = teller.post("/v1/staff/signer/history", json={"signer": "ana"}).json()["events"]
    assert {(one["by"], one["supervisor"]) for one in events[:4]} == {("Tom", OPERATOR)}

    visit = counter.service.visits.latest(1)[0]
    disputes = [
        one.get(f"/v1/staff/visits/{visit.id}/dispute.html") for one in (teller, supervisor)
    ]
    assert ["Speed over time" in one.text for one in disputes] == [False, True]
    export = {"url": "/v1/staff/signer/export", "json": {"signer": "ana"}}
    assert refusal(teller.post(**export)) == (403, "supervisor-needed")
    assert "events.json" in zipfile.ZipFile(BytesIO(supervisor.post(**export).content)).namelist()
