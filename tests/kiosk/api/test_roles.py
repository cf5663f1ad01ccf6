"""What each role can do through the staff API."""

import re
from urllib.parse import quote

import pytest

from kiosk.service.access.roles import Role
from kiosk.service.receipts import RECEIPT, verified_claims
from kiosk.service.visits.visit import Request, Source, VisitKind
from tests.kiosk.api.support import OPERATOR, PIN, Counter, refusal
from tests.kiosk.records_support import REFER, REJECT, STAFF, Desk

BOSS = "Zoë"
SUPERVISOR = {"Supervisor-Name": quote(BOSS), "Supervisor-Pin": PIN}
# Every other POST must refuse an auditor. Add a route here only if it changes nothing.
READING_POSTS = {
    "sign_in",
    "sign_out",
    "stay_signed_in",
    "look_up_signer",
    "search_signers",
    "search_visits",
    "count_other_records",
    "get_signer_details",
    "get_signer_history",
}


@pytest.fixture(scope="module")
def branch(tmp_path_factory):
    counter = Counter(Desk(tmp_path_factory.mktemp("roles") / "data")).start()
    roles = {BOSS: None, OPERATOR: None, "Audra": Role.AUDITOR}
    for name, role in roles.items():
        counter.service.operators.add(name, PIN, STAFF, role)
    counter.boss, counter.teller, counter.auditor = (
        counter.caller("desk", "staff").sign_in(name) for name in roles
    )
    yield counter
    counter.stop()
    counter.service.close()


@pytest.fixture(autouse=True)
def free_counter(branch):
    """Also after a test that failed, or the next to ask for the screen would get `busy`."""
    yield
    for visit in branch.service.visits.latest():
        branch.service.visits.cancel(visit.id)


@pytest.fixture
def signer(branch, request):
    return branch.desk.enrol(request.node.name).signer.id


def approve(caller, visit, headers=None, act="approve", **body):
    seen = caller.get(f"/v1/staff/visits/{visit.id}").json()["visit"]["seen"]
    body = {"seen": seen, "reason": "passport", **body}
    return caller.post(f"/v1/staff/visits/{visit.id}/{act}", json=body, headers=headers)


def causes(answer):
    assert refusal(answer) == (403, "supervisor-needed")
    return answer.json()["causes"]


def test_every_staff_route_checks_who_calls_it(branch):
    paths = branch.till.get("/openapi.json").json()["paths"]
    callers, walked = (
        (branch.caller("desk", "staff"), branch.auditor, branch.teller, branch.boss),
        0,
    )
    for path in (path for path in paths if path.startswith("/v1/staff/")):
        for method, operation in paths[path].items():
            name, url = operation["operationId"], re.sub("{.*?}", "unlock", path)
            if name in ("sign_in", "sign_out"):
                continue
            reads = method == "get" or name in READING_POSTS
            answers = [caller.request(method, url, json={}) for caller in callers]
            assert all(one.status_code < 500 for one in answers), name
            got = [
                refusal(answer)[1] if answer.status_code in (401, 403) else None
                for answer in answers
            ]
            assert got == ["not-signed-in", None if reads else "not-allowed", None, None], name
            walked += 1
    assert walked > 15


def test_a_teller_approves_a_small_close_call_and_nothing_is_learned(branch, signer):
    visit = branch.desk.once(REFER, signer, amount="1000.00", currency="EUR")
    assert not branch.teller.get(f"/v1/staff/visits/{visit.id}").json()["learns_by_default"]
    assert branch.boss.get(f"/v1/staff/visits/{visit.id}").json()["learns_by_default"]
    assert causes(approve(branch.teller, visit, learn=True)) == ["learn"]
    done = approve(branch.teller, visit, reason="ID").json()
    assert (done["decided_by"], done["supervisor"], done["learned"]) == (OPERATOR, None, False)


def test_a_forged_wire_takes_a_real_reason_and_a_supervisor_and_names_both(branch, signer):
    desk, teller = branch.desk, branch.teller
    visit = desk.once(REJECT, signer, amount="50000", currency="EUR")
    assert refusal(approve(branch.boss, visit, reason="x")) == (422, "reason-too-short")
    for act in ("approve", "overturn"):
        assert causes(approve(teller, visit, act=act)) == ["amount", "overturn", "rejected"]
    for headers, code in (
        ({**SUPERVISOR, "Supervisor-Pin": "9753"}, "wrong-pin"),
        ({**SUPERVISOR, "Supervisor-Name": OPERATOR}, "not-supervisor"),
        ({**SUPERVISOR, "Supervisor-Name": "Audra"}, "not-supervisor"),
    ):
        assert refusal(approve(teller, visit, headers)) == (403, code)
    assert refusal(approve(branch.auditor, visit, SUPERVISOR)) == (403, "not-allowed")
    assert desk.log("pin-failed")[-1]["facts"]["operator"] == BOSS

    done = approve(teller, visit, SUPERVISOR).json()

    facts = desk.log("visit-finished")[-1]["facts"]
    claims = verified_claims(facts["receipt"], desk.service.replica.identity().public_keys, RECEIPT)
    names = [
        (done["decided_by"], done["supervisor"]),
        (facts["by"], facts["supervisor"]),
        (claims["operator"], claims["supervisor"]),
    ]
    assert names == [(OPERATOR, BOSS)] * 3
    assert facts["overrides"] == ["amount", "overturn", "rejected"]
    assert causes(teller.post("/v1/staff/signers/erase", json={"signer": signer})) == ["erase"]


@pytest.mark.parametrize(
    ("path", "body", "cause", "kind"),
    [
        ("signers/erase", {}, "erase", "erasure-ordered"),
        ("signers/withdraw", {}, "withdraw", "biometrics-withdrawn"),
        ("signers/resume", {}, "resume", "resumed"),
        ("enrolments", {"mode": "replace"}, "change-signature", None),
        ("enrolments", {"mode": "add", "label": "initials"}, "change-signature", None),
    ],
)
def test_changing_a_signer_takes_a_supervisor(branch, signer, path, body, cause, kind):
    teller, url, body = branch.teller, f"/v1/staff/{path}", {"signer": signer, **body}
    assert causes(teller.post(url, json=body)) == [cause]
    teller.post(url, json=body, headers=SUPERVISOR).raise_for_status()
    if kind:
        facts = branch.desk.log(kind)[-1]["facts"]
        assert (facts["by"], facts["supervisor"]) == (OPERATOR, BOSS)


def test_a_teller_places_a_hold_which_stops_even_a_supervisor(branch, signer):
    url, named = "/v1/staff/legal-holds", {"signer": signer}
    hold = branch.teller.post(url, json={**named, "reason": "case 7"}).json()
    assert branch.auditor.get(url).json() == {"holds": [hold]}
    assert branch.auditor.post("/v1/staff/signers/look-up", json=named).json()["legal_holds"] == [
        hold
    ]
    for caller, act in ((branch.boss, "erase"), (branch.teller, "withdraw")):
        refused = caller.post(f"/v1/staff/signers/{act}", json=named)
        assert refusal(refused) == (409, "legal-hold")
        assert "case 7" in refused.json()["message"]
    assert causes(branch.teller.post(f"{url}/{hold['id']}/lift")) == ["lift-hold"]
    assert branch.boss.post(f"{url}/{hold['id']}/lift").status_code == 204
    assert refusal(branch.boss.post(f"{url}/{hold['id']}/lift")) == (404, "unknown-hold")
    assert branch.boss.post("/v1/staff/signers/withdraw", json=named).json()["withdrawn_at"]


def test_a_withdrawal_lists_ink_from_before_the_enrolment(branch):
    visits = branch.service.visits
    early = visits.open(Request(VisitKind.CAPTURE, "early", source=Source.FILE), claim=True)
    visits.submit(early.id, branch.desk.ink(), Source.FILE)
    branch.desk.enrol("early")
    answer = branch.boss.post("/v1/staff/signers/withdraw", json={"signer": "early"}).json()
    assert (answer["state"], answer["others"]["visits"]) == ("withdrawn", [early.id])


def test_an_open_session_follows_its_role_and_a_guessed_supervisor_is_locked(branch, signer):
    operators, named = branch.service.operators, {"signer": signer}
    operators.add("Max", PIN, STAFF, Role.SUPERVISOR)
    desk = branch.caller("desk", "staff").sign_in("Max")
    guess = {"Supervisor-Name": "Max", "Supervisor-Pin": "9753"}
    tries = [
        branch.teller.post("/v1/staff/signers/erase", json=named, headers=guess) for _ in range(6)
    ]
    assert [one.json()["error"] for one in tries] == ["wrong-pin"] * 5 + ["locked"]
    for role, code in ((Role.TELLER, "supervisor-needed"), (Role.AUDITOR, "not-allowed")):
        operators.change_role("Max", role, STAFF)
        assert desk.get("/v1/staff/desk").json()["role"] == role
        assert refusal(desk.post("/v1/staff/signers/erase", json=named)) == (403, code)
    operators.remove("Max", STAFF)
    assert refusal(desk.get("/v1/staff/desk")) == (401, "not-signed-in")
