"""The fleet page's call, and what status and metrics say of the hub."""

from kiosk.fleet import background
from kiosk.fleet.background import syncing
from kiosk.service.replication.membership import terminal_names
from tests.kiosk.api.support import Counter, eventually
from tests.kiosk.records_support import REFER


def test_a_desk_sees_every_terminal_and_says_when_the_hub_is_down(branch, monkeypatch):
    for name in ("_IDLE_S", "_LONGEST_RETRY_S", "_REPORT_WHEN_IDLE_S", "_REPORT_WHEN_BUSY_S"):
        monkeypatch.setattr(background, name, 0.1)
    counter = Counter(branch.first).start()
    other = branch.add()
    other.restart('name = "Mill Road"')
    other.sign(other.start(), REFER)
    staff = counter.staff()

    def page():
        return staff.get("/v1/staff/fleet").json()

    def sync():
        return staff.get("/v1/status").json()["sync"]

    try:
        with (
            syncing(counter.service.replica, lambda: False),
            syncing(other.service.replica, lambda: False, lambda: "Wacom STU-540"),
        ):
            eventually(lambda: [one["has_state"] for one in page()["terminals"]] == [True, True])
            own, row = page()["terminals"]
            assert (own["this"], own["role"], own["referred"]) == (True, "administrator", 0)
            assert (row["branch"], row["pad"], row["referred"]) == ("Mill Road", "Wacom STU-540", 1)
            assert (row["version"], row["last_backup_age_s"]) == (own["version"], None)
            assert row["in_touch"]
            assert all(
                b"Mill" not in one for (one,) in branch.sql("SELECT sealed FROM sigkiosk.states")
            )
            with counter.service.store.reading() as tx:
                assert terminal_names(tx)[other.service.terminal] == row["name"]
            eventually(lambda: sync()["ok"])

            branch.server.stop()
            try:
                eventually(lambda: not sync()["ok"])
                counter.desk.clock.wait(600)
                assert sync()["age_s"] >= 600
                metrics = staff.get("/metrics").text
                assert "sigkiosk_sync_ok 0.0" in metrics
                assert "sigkiosk_backup_age_seconds +Inf" in metrics
                assert f'sigkiosk_build_info{{version="{own["version"]}"}}' in metrics
                assert not page()["hub_reached"]
                assert [one["has_state"] for one in page()["terminals"]] == [True, False]
            finally:
                branch.server.start()
            eventually(lambda: sync()["ok"])
    finally:
        counter.stop()
