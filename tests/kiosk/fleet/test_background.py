"""Sync as a running kiosk does it."""

import logging
import threading

import pytest

from kiosk.appliance.doctor import records as doctor
from kiosk.appliance.doctor.result import DoctorContext
from kiosk.fleet import background
from kiosk.fleet.background import syncing
from kiosk.service.replication import templates
from kiosk.service.service import Service
from tests.kiosk.fleet.branch import sync
from tests.kiosk.fleet.postgres import PASSWORD
from tests.kiosk.records_support import ACCEPT, STAFF
from tests.kiosk.screens.x11 import until


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    for name in ("_IDLE_S", "_LONGEST_RETRY_S", "_REPORT_WHEN_IDLE_S"):
        monkeypatch.setattr(background, name, 0.1)
    monkeypatch.setattr(templates, "_DISK_RESERVE_BYTES", 0)


def diagnosis(desk):
    return doctor.fleet(DoctorContext(desk.data), desk.service).message


def test_a_running_desk_joins_and_rides_out_a_crash_of_the_hub(branch, caplog):
    a, b = branch.first, branch.lone_desk()
    caplog.set_level(logging.DEBUG)
    with syncing(a.service.replica, lambda: False), syncing(b.service.replica, lambda: False):
        branch.ask_to_join(b)
        until(lambda: "waits for an administrator" in caplog.text, "a word in the journal")
        branch.approve(b)
        a.enrol("ana")
        until(lambda: b.signers.exists("ana"), "the enrolment")
        branch.server.stop()
        try:
            until(lambda: "cannot use the hub" in caplog.text, "a word in the journal")
            until(lambda: "cannot use the hub" in diagnosis(b), "the doctor to know")
            assert b.once(ACCEPT).outcome == "accept"
            a.signers.erase("ana", STAFF)
        finally:
            branch.server.start()
        until(lambda: not b.signers.exists("ana"), "the erasure")
        until(lambda: a.log("try-accepted"), "the other desk's log")
        until(lambda: diagnosis(b) == "in step with its hub", "the doctor to know")
    assert PASSWORD not in caplog.text
    assert branch.faults() == []


def test_news_travels_without_waiting_for_the_next_report(branch, pair, monkeypatch):
    a, b = pair
    monkeypatch.setattr(background, "_REPORT_WHEN_BUSY_S", 3600)
    with (
        syncing(a.service.replica, lambda: False),
        syncing(b.service.replica, lambda: False),
        a.another() as cli,
    ):
        for change in (cli.signers.suspend, cli.signers.resume) * 2:
            before = b.signers.get("ana").state
            change("ana", STAFF)
            until(lambda before=before: b.signers.get("ana").state != before, "the change")
        branch.revoke(b)
        until(lambda: "revoked" in diagnosis(b), "the revocation")


def test_a_verdict_does_not_wait_for_a_hub_that_hangs(branch, pair):
    _, b = pair
    blocked = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with (
        syncing(b.service.replica, lambda: False),
        branch.server.connect(branch.database) as db,
        db.transaction(),
    ):
        db.execute("SELECT * FROM sigkiosk.hub FOR UPDATE")
        b.once(ACCEPT)
        until(lambda: branch.sql(blocked), "sync to hang")
        assert b.once(ACCEPT).outcome == "accept"
        assert branch.sql(blocked)


def test_templates_are_built_while_idle_and_a_named_signers_at_once(branch, pair):
    a, b = pair
    for name in ("bo", "cy", "dee"):
        a.enrol(name)
    sync(a)
    idle = threading.Event()

    def cached(what="template"):
        return b.sql(f"SELECT count(*) FROM derived WHERE name LIKE '{what} %'")[0][0]

    with syncing(b.service.replica, idle.is_set):
        until(lambda: b.signers.exists("dee"), "the enrolments")
        assert cached() == 0
        b.signers.prepare("dee")
        assert cached() == 1
        idle.set()
        until(lambda: cached() == 4, "the other templates")
        # The named signer has a template already, so their vector may be the last thing built.
        until(lambda: cached("vectors") == 4, "everyone's vectors")


def test_a_new_preset_takes_effect_without_a_restart(pair):
    a, b = pair
    with Service.open(b.data) as running:
        assert running.verifier.preset == "far-2"
        (a.data / "settings.toml").write_text('[verification]\npreset = "far-0.5"\n')
        with syncing(a.service.replica, lambda: False), syncing(running.replica, lambda: False):
            until(lambda: running.verifier.preset == "far-0.5", "the policy")
