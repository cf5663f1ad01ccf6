"""The calls behind the staff page."""

import base64
import io

import PIL.Image
import pytest

from kiosk.flow.states import FlowEvent, State
from kiosk.service.access.operators import StaffSessions
from kiosk.service.errors import NotSignedInError
from tests.kiosk.api.support import OPERATOR, PIN, refusal
from tests.kiosk.records_support import REFER, REJECT, STAFF


def test_wrong_pins_lock_the_operator_out(counter):
    def attempt(pin):
        return browser.post("/v1/staff/session", json={"operator": OPERATOR, "pin": pin})

    browser = counter.caller("desk-1", "staff")
    assert refusal(attempt(PIN)) == (409, "no-operators")
    counter.service.operators.add(OPERATOR, PIN, STAFF)
    assert [refusal(attempt("9999")) for _ in range(5)] == [(403, "wrong-pin")] * 5
    locked = attempt(PIN)
    assert (refusal(locked), locked.headers["Retry-After"]) == ((429, "locked"), "30")


@pytest.mark.parametrize("cause", ["signed out", "new PIN", "removed", "another browser"])
def test_a_session_ends(counter, cause):
    staff = counter.staff()
    assert staff.get("/v1/staff/desk").status_code == 200
    match cause:
        case "signed out":
            staff.post("/v1/staff/session/end")
        case "new PIN":
            counter.service.operators.reset_pin(OPERATOR, "1470", STAFF)
        case "removed":
            counter.service.operators.remove(OPERATOR, STAFF)
        case "another browser":
            staff.headers["Authorization"] = f"Bearer {counter.token('desk-2', 'staff')}"
    assert refusal(staff.get("/v1/staff/desk")) == (401, "not-signed-in")


def test_work_keeps_a_session_alive_and_watching_does_not(stopped_counter):
    service, now_s = stopped_counter.service, 0
    service.operators.add(OPERATOR, PIN, STAFF)
    token = service.tokens.check(stopped_counter.token("desk-1", "staff"))
    sessions = StaffSessions(service.operators, 300, lambda: now_s)
    secret, staff = sessions.begin(token, OPERATOR, PIN)
    now_s = 299
    assert sessions.staff(token, secret, renew=True) == staff
    now_s = 598
    assert sessions.staff(token, secret, renew=False) == staff
    now_s = 599
    with pytest.raises(NotSignedInError):
        sessions.staff(token, secret, renew=True)


APPROVAL = {"reason": "passport", "seen": {"status": "referred", "tries": 1}}


@pytest.mark.parametrize(
    ("verb", "body", "outcome"), [("approve", APPROVAL, "staff-approved"), ("refuse", {}, "reject")]
)
def test_staff_see_a_refer_and_decide_it_under_their_own_name(counter, verb, body, outcome):
    staff, request = counter.staff(), counter.till.create(signer="ana")
    counter.sign(REFER)
    [listed] = staff.get("/v1/staff/desk").json()["open"]
    assert (listed["signer_name"], listed["request"]["status"]) == ("Ana Lima", "referred")
    path = f"/v1/staff/visits/{request['id']}"
    review = staff.get(path).json()
    assert review["finding"].items() >= {"score": REFER.score, "experts": REFER.experts}.items()
    assert len({review["attempt"], *review["references"]}) == 4
    blobs = PIL.Image.open(io.BytesIO(base64.b64decode(review["blobs"].partition(",")[2])))
    assert blobs.size == (1024, 512)

    decided = staff.post(f"{path}/{verb}", json=body).json()

    assert (decided["decided_by"], counter.till.outcome(request)) == (OPERATOR, outcome)
    counter.stage.until(State.RESULT)
    assert refusal(staff.post(f"{path}/refuse", json={})) == (409, "wrong-step")


def test_staff_cannot_approve_a_signature_that_they_have_not_seen(counter):
    staff, request = counter.staff(), counter.till.create(signer="ana")
    counter.sign(REFER)
    counter.stage.press(FlowEvent.NEXT)
    counter.sign(REFER)
    late = staff.post(f"/v1/staff/visits/{request['id']}/approve", json=APPROVAL)
    assert (refusal(late), counter.till.read(request)["outcome"]) == ((409, "wrong-step"), None)


def test_an_enrolment_from_the_browser_needs_consent_and_no_second_pin(counter):
    staff, stage = counter.staff(), counter.stage
    taken = staff.post("/v1/staff/enrolments", json={"signer": "ANA"})
    assert refusal(taken) == (409, "signer-exists")

    staff.post("/v1/staff/enrolments", json={"signer": "bo", "name": "Bo Chen"}).raise_for_status()
    stage.until(State.CONSENT, State.ENROL_REQUEST)
    assert stage.state is State.CONSENT
    stage.press(FlowEvent.NEXT)
    while stage.state is State.SAMPLE:
        stage.sign(counter.desk.ink(writer=2))

    [visit, *_] = staff.get("/v1/staff/desk").json()["recent"]
    assert (visit["request"]["outcome"], visit["decided_by"]) == ("enrolled", OPERATOR)
    assert counter.service.signers.get("bo").signer.name == "Bo Chen"


def test_an_id_is_text_whatever_it_holds(counter):
    odd = "../a b/?#%2F"
    counter.desk.enrol(odd, writer=2)
    staff = counter.staff()
    suspended = staff.post("/v1/staff/signers/suspend", json={"signer": odd}).json()
    assert (suspended["id"], suspended["state"]) == (odd, "suspended")
    found = staff.post("/v1/staff/signers/search", json={"words": "?#"}).json()
    assert found == {"signers": [suspended], "more": False}
    assert staff.post("/v1/staff/signers/erase", json={"signer": odd}).status_code == 204
    assert counter.service.signers.count() == 1


def test_an_approval_that_races_a_refusal_makes_no_second_receipt(counter, monkeypatch):
    """The refusal lands after the route has read the visit, and before its write."""

    def refused_first(*arguments, **how):
        visits.refuse(visit.id, STAFF)
        return approve(*arguments, **how)

    staff, visits = counter.staff(), counter.service.visits
    visit, approve = counter.desk.once(REFER, reference="sale"), visits.approve
    monkeypatch.setattr(visits, "approve", refused_first)
    late = staff.post(f"/v1/staff/visits/{visit.id}/approve", json=APPROVAL)
    assert (refusal(late), len(visits.with_reference("", "sale"))) == ((409, "wrong-step"), 1)


def test_a_failed_visit_can_be_approved_but_a_refused_one_only_overturned(counter):
    staff, failed, refused = counter.staff(), counter.desk.once(REJECT), counter.desk.once(REFER)
    counter.service.visits.refuse(refused.id, STAFF)
    body = {"reason": "passport", "seen": {"status": "finished", "tries": 1}}
    late = staff.post(f"/v1/staff/visits/{refused.id}/approve", json=body)
    assert refusal(late) == (409, "wrong-step")
    for visit, verb in [(failed, "approve"), (refused, "overturn")]:
        follow_up = staff.post(f"/v1/staff/visits/{visit.id}/{verb}", json=body).json()["request"]
        assert (follow_up["outcome"], follow_up["follows"]) == ("staff-approved", visit.id)


def test_a_request_that_was_never_shown_takes_staffs_word_that_they_told_the_customer(counter):
    staff, path = counter.staff(), f"/v1/staff/visits/{counter.till.create(signer='nobody')['id']}"
    visit = staff.get(path).json()["visit"]
    assert visit["never_shown"]
    body = {"reason": "passport", "seen": visit["seen"], "was_told": False}
    for verb in ("approve", "overturn"):
        assert refusal(staff.post(f"{path}/{verb}", json=body)) == (422, "not-told")
    assert staff.post(f"{path}/overturn", json=body | {"was_told": True}).status_code == 200


def test_an_approval_that_does_not_mention_learning_keeps_a_close_call(counter):
    staff, path = counter.staff(), f"/v1/staff/visits/{counter.desk.once(REFER).id}"
    assert staff.get(path).json()["learns_by_default"]
    assert staff.post(f"{path}/approve", json=APPROVAL).json()["learned"]
