"""A period's figures, its files and its part of the log, through the commands."""

import csv
import json
import random
import time
from collections import Counter
from datetime import datetime
from decimal import Decimal

import pytest

from kiosk.cli.main import run
from kiosk.service.access.staff import Staff
from kiosk.service.retention import apply_retention
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Outcome, Request, VisitKind
from tests.kiosk.records_support import ACCEPT, DAY_S, REFER, REJECT, STAFF, Desk, command
from tests.kiosk.report_support import assert_report_matches_log, day_of, exported

# Madrid's rules, written out so that no zone file is needed. The 28th of March has 23 hours.
ZONE = "CET-1CEST,M3.5.0,M10.5.0/3"
DAYS = ("--from", "2027-03-27", "--to", "2027-03-29")
REASON = "I saw their passport"
HOSTILE = '=HYPERLINK("x");+1<script>'


@pytest.fixture(scope="module", autouse=True)
def _zone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", ZONE)
        time.tzset()
        yield
    time.tzset()


def go_to(desk, local):
    desk.clock.wait(datetime.fromisoformat(local).timestamp() - desk.clock().wall_ms / 1000)


def some_visit(desk, rng):
    """One of the ways in which a request can go."""
    signer = rng.choice(["ana", "bob", "cyd"])
    staff = rng.choice([Staff("Tess"), Staff("Uri", supervisor=Staff("Sue"))])
    request = {
        "amount": rng.choice(["0.10", "19.99", "-5", "999999999999999.9999", ""]),
        "currency": rng.choice(["EUR", "KWD", ""]),
        "till": rng.choice(["lane 1", "lane 2"]),
    }
    match rng.randrange(7):
        case 0:
            desk.sign(desk.start(signer, **request, operator=staff.name), REJECT, ACCEPT)
        case 1:
            desk.visits.approve(desk.once(REFER, signer, **request).id, staff, REASON)
        case 2:
            refused = desk.visits.refuse(desk.once(REFER, signer, **request).id, staff)
            desk.visits.approve(refused.id, staff, REASON, overturn=True)
        case 3:
            desk.visits.open_group(Request(**request), [Party("ana"), Party("bob")])
            desk.sign(desk.visits.claim_next(), ACCEPT)
            desk.visits.approve(desk.sign(desk.visits.claim_next(), REFER).id, staff, REASON)
        case 4:
            desk.visits.leave(desk.start(signer, **request).id, Outcome.DECLINED)
        case 5:
            desk.visits.approve(
                desk.once(ACCEPT, signer, **request, confirm=True).id, staff, REASON
            )
        case _:
            desk.once(ACCEPT, signer, **request)


@pytest.fixture(scope="module")
def busy(_zone, tmp_path_factory):
    """Five days' visits, some on either side of each midnight. Then cyd is erased."""
    desk, rng = Desk(tmp_path_factory.mktemp("report") / "data"), random.Random(5)
    for signer in ("ana", "bob", "cyd"):
        desk.enrol(signer)
    for day in range(26, 31):
        for moment in ("00:00:00", "12:00:00", "23:59:59.999"):
            go_to(desk, f"2027-03-{day}T{moment}")
            some_visit(desk, rng)
            some_visit(desk, rng)
        if day == 27:
            odd = desk.start("007", kind=VisitKind.CAPTURE, till=HOSTILE, reference="-1+1")
            desk.visits.approve(odd.id, STAFF, HOSTILE)
    desk.signers.erase("cyd", STAFF)
    yield desk
    desk.service.close()


@pytest.fixture
def ask(busy, capsys):
    return lambda *arguments: command(capsys, "--data", busy.data, *arguments)[1]


def test_the_figures_equal_a_count_of_the_exported_log(ask, tmp_path):
    ask("audit", "export", tmp_path / "log.jsonl")
    report = ask("report", *DAYS)
    assert_report_matches_log(report, exported(tmp_path / "log.jsonl"))
    assert [row["key"] for row in report["by_day"]] == ["2027-03-27", "2027-03-28", "2027-03-29"]
    assert all([report["entries"]["turns"], report["entries"]["erased"], report["follow_ups"]])
    assert "Sue" in {one["supervisor"] for one in report["overrides"]}


def test_the_rows_add_up_to_the_report_and_text_stays_text(ask, tmp_path):
    report = ask("report", *DAYS, "-o", tmp_path / "r.csv", "-o", tmp_path / "r.html")
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert Counter(row["outcome"] for row in rows) == report["total"]["outcomes"]
    asked = [row for row in rows if row["currency"] == "EUR" and not row["follows"]]
    assert str(sum(Decimal(row["amount"] or 0) for row in asked)) == report["total"]["asked"]["EUR"]
    groups = [row for row in rows if not row["signer"]]
    assert {(row["operator"], row["supervisor"], row["reason"]) for row in groups} == {
        (one["operator"], one["supervisor"] or "", REASON)
        for one in report["overrides"]
        if one["part_of"]
    }
    (odd,) = (row for row in rows if row["signer"] == "'007")
    assert (odd["reference"], odd["date"], odd["time"]) == ("'-1+1", "2027-03-27", "23:59:59")
    assert odd["till"] == odd["reason"] == """'=HYPERLINK("x");'+1<script>"""
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page
    assert all(one["visit"] in page for one in report["overrides"])


def test_it_is_also_said_in_words(busy, capsys):
    assert run(["--data", str(busy.data), "report", *DAYS]) == 0
    assert "passport" in capsys.readouterr().out


@pytest.mark.parametrize(
    "days",
    [("2027-03-02", "2027-03-01"), ("2027-02-30", "2027-03-01"), ("0027-03-01", "9999-12-31")],
)
def test_impossible_days_are_refused(busy, capsys, days):
    status, _ = command(capsys, "--data", busy.data, "report", "--from", days[0], "--to", days[1])
    assert status == 2


def test_an_export_of_a_period_checks_and_any_cut_or_edit_shows(ask, tmp_path):
    path = tmp_path / "march.jsonl"

    def is_whole(rows):
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return ask("audit", "verify", "--file", path)["whole"]

    ask("audit", "export", path)
    everything = exported(path)
    ask("audit", "export", path, *DAYS)
    assert ask("audit", "verify", "--file", path)["period"] == "2027-03-27 to 2027-03-29"
    rows = exported(path)
    wanted = [row for row in everything if DAYS[1] <= day_of(row) <= DAYS[3]]
    assert [row["hash"] for row in rows] == [row["hash"] for row in wanted]
    period = rows[0]["period"]
    assert is_whole(rows)
    assert not is_whole(rows[1:])
    assert not is_whole(rows[:-1])
    assert not is_whole(rows[:4] + rows[5:])
    assert not is_whole([{**rows[1], "period": period}, *rows[2:]])
    assert not is_whole([{**rows[0], "period": {**period, "to": "2027-03-31"}}, *rows[1:]])
    assert not is_whole([{**everything[9], "period": period}, *everything[10:]])
    assert not is_whole([{"period": period, "seal": rows[-1]["seal"]}])

    assert ask("audit", "export", path, "--to", "2020-01-01")["entries"] == 0
    assert ask("audit", "verify", "--file", path)["whole"]


@pytest.fixture
def report(desk, capsys):
    days = ("--from", "2027-01-01", "--to", "2027-12-31")
    return lambda: command(capsys, "--data", desk.data, "report", *days)[1]


def test_who_often_needs_staff(desk, report):
    for signer in ("ana", "bob", "cyd", "dee"):
        desk.enrol(signer, name=signer.title())
    for _ in range(2):
        desk.visits.approve(desk.once(REFER, "ana").id, STAFF, REASON)
        desk.visits.approve(desk.once(REFER, "dee").id, STAFF, REASON)
        desk.visits.approve(desk.once(ACCEPT, "bob", confirm=True).id, STAFF, "a large sum")
    refused = desk.visits.refuse(desk.once(REFER, "cyd").id, STAFF)
    desk.visits.approve(refused.id, STAFF, REASON, overturn=True)
    for _ in range(7):
        desk.once(ACCEPT, "dee")
    assert report()["often_need_staff"] == [
        {"signer": "ana", "name": "Ana", "visits": 2, "needed_staff": 2}
    ]


def test_what_is_gone_or_damaged_is_counted_apart(desk, report):
    desk.enrol()
    desk.restart("[retention]\nvisit_days = 30\n")
    desk.once(ACCEPT, amount="1")
    desk.clock.wait(40 * DAY_S)
    desk.once(ACCEPT, amount="20")
    apply_retention(desk.service, STAFF)
    desk.once(ACCEPT, amount="300")
    desk.sql("UPDATE payloads SET sealed = x'00' WHERE position = ?", desk.service.revision())
    made = report()
    assert made["total"]["signed"] == {"": "20"}
    assert (made["entries"]["erased"], made["entries"]["unreadable"]) == (2, 1)  # One enrolled.
    assert any("audit verify" in note for note in made["notes"])
