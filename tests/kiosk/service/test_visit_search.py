"""Finding visits by signer, date, reference and outcome."""

import shutil
from datetime import datetime
from pathlib import Path

import pytest

from kiosk.service.errors import BadValueError
from kiosk.service.period import Period
from kiosk.service.visit_search import VisitQuery, find_visits
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Outcome, Request
from tests.kiosk.records_support import ACCEPT, DAY_S, REFER, REJECT, STAFF, Desk, command, snapshot


def found(desk, limit=50, after=None, **wanted):
    page = find_visits(desk.service, VisitQuery(**wanted), limit, after)
    return [case.visit.id for case in page.cases], page.next


def test_filters_combine_and_open_visits_come_first(desk, capsys):
    desk.enrol("ana")
    desk.enrol("bob")
    bobs, anas = desk.visits.latest()
    old = desk.once(ACCEPT, till="a", reference="r-1")
    referred = desk.once(REFER, "bob", reference="r-1")
    desk.clock.wait(3 * DAY_S)
    rejected = desk.once(REJECT, till="b", reference="r-1")
    unknown = desk.start("nobody")
    day = datetime.fromtimestamp(desk.clock().wall_ms / 1000).date()
    for wanted, visits in [
        ({}, [referred, unknown, rejected, old, bobs, anas]),
        ({"signer": " ANA"}, [rejected, old, anas]),
        ({"signer": "nobody"}, [unknown]),
        ({"signer": "cyd"}, []),
        ({"reference": "r-1"}, [referred, rejected, old]),
        ({"reference": "r-1", "till": "a"}, [old]),
        ({"outcome": Outcome.REJECT}, [rejected]),
        ({"referred": True}, [referred]),
        ({"period": Period(day, day)}, [unknown, rejected]),
        ({"period": Period(day, day), "signer": "ana", "outcome": Outcome.ACCEPT}, []),
    ]:
        assert found(desk, **wanted) == ([one.id for one in visits], None), wanted
    listing = ("--data", desk.data, "visits", "list", "--from", day, "--limit", 1)
    first = command(capsys, *listing)[1]
    second = command(capsys, *listing, "--after", first["next"])[1]
    assert [page["visits"][0]["visit"] for page in (first, second)] == [unknown.id, rejected.id]


def test_pages_neither_skip_nor_repeat_while_visits_go_on(desk):
    desk.enrol()
    for decision in (ACCEPT, REFER, ACCEPT, REFER, REFER, ACCEPT, ACCEPT):
        desk.once(decision)
    everything, _ = found(desk)
    seen, after = found(desk, 4)
    desk.once(ACCEPT)
    while after:
        more, after = found(desk, 2, after)
        seen += more
    assert seen == everything
    assert found(desk, 2, found(desk, 2)[1])[0][0] == everything[2]
    with pytest.raises(BadValueError):
        found(desk, after="7; DROP")


def test_the_index_is_not_in_the_clear_and_goes_with_an_erasure(desk):
    for signer in ("ana", "bob"):
        desk.enrol(signer)
    desk.once(ACCEPT, reference="mortgage-77")
    loan = desk.visits.open_group(Request(reference="loan"), [Party("ana"), Party("bob")])
    for _ in range(2):
        desk.sign(desk.visits.claim_next(), ACCEPT)
    assert not any(b"mortgage" in content for content in snapshot(desk.data).values())
    desk.signers.erase("ana", STAFF)
    assert found(desk, reference="mortgage-77")[0] == found(desk, signer="ana")[0] == []
    assert found(desk, reference="loan")[0] == [loan.id]  # It is still bob's contract.
    desk.signers.erase("bob", STAFF)
    assert desk.sql("SELECT * FROM finished_visits") == []


def test_the_first_releases_visits_are_found(tmp_path):
    fixture = Path(__file__).parents[1] / "store" / "fixtures" / "format-1" / "data"
    (shutil.copytree(fixture, tmp_path / "data") / "master.key").chmod(0o600)
    desk = Desk(tmp_path / "data")
    assert sorted(found(desk)[0]) == sorted(one.id for one in desk.visits.latest(100))
    assert len(found(desk, reference="order-7", outcome=Outcome.ACCEPT)[0]) == 1
    desk.service.close()
