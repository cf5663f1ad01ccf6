"""Searching visits, their files and the report, through the staff API."""

from tests.kiosk.api.support import refusal
from tests.kiosk.records_support import ACCEPT, REFER, command

DAYS = {"from": "2027-01-01", "to": "2027-01-31"}


def test_from_a_search_to_a_visits_files(counter):
    staff = counter.staff()
    referred, paid = counter.desk.once(REFER), counter.desk.once(ACCEPT, reference="r-1")

    def search(**body):
        return staff.post("/v1/staff/visits/search", json=body)

    first = search(signer="ana", limit=1, **DAYS).json()
    second = search(reference="r-1", limit=1, after=first["next"], **DAYS).json()
    listed = [one["visit"]["request"]["id"] for one in first["visits"] + second["visits"]]
    assert (listed, second["next"]) == ([referred.id, paid.id], None)
    for bad in ({"from": "2027-02-01", "to": "2027-01-01"}, {"from": 0}, {"after": "x"}):
        assert refusal(search(**bad)) == (422, "bad-value")
    assert staff.get(f"/v1/staff/visits/{paid.id}/receipt.jws").text == paid.receipt
    assert refusal(staff.get(f"/v1/staff/visits/{referred.id}/receipt.jws"))[1] == "not-finished"
    assert paid.receipt in staff.get(f"/v1/staff/visits/{paid.id}/dispute.html").text
    assert counter.desk.log("disclosed")[0]["facts"]["by"] == "Tess"
    assert counter.till.get("/v1/staff/report", params=DAYS).status_code == 403


def test_the_report_is_that_of_the_command(counter, capsys, tmp_path):
    staff = counter.staff()
    counter.desk.once(ACCEPT, amount="12.50", currency="EUR")
    days = ("--from", DAYS["from"], "--to", DAYS["to"])
    _, printed = command(
        capsys, "--data", counter.desk.data, "report", *days, "-o", tmp_path / "r.csv"
    )
    served = staff.get("/v1/staff/report", params=DAYS).json()
    assert served["total"] == printed["total"]
    assert served["total"]["signed"] == {"EUR": "12.50"}
    rows = staff.get("/v1/staff/report.csv", params=DAYS)
    assert rows.content == (tmp_path / "r.csv").read_bytes()
    assert "12.50 EUR" in staff.get("/v1/staff/report.html", params=DAYS).text
