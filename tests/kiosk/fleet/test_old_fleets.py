"""What each release stored about its fleet still works."""

import shutil
from pathlib import Path

import pytest

from kiosk.fleet import administration
from kiosk.fleet.hub import parse_address
from tests.kiosk.fleet.branch import settle
from tests.kiosk.records_support import STAFF

FIXTURES = sorted((Path(__file__).parent / "fixtures").iterdir())


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda folder: folder.name)
def test_an_old_administrator_rebuilds_its_hub_and_lets_a_new_desk_in(branch, fixture, tmp_path):
    shutil.copytree(fixture, tmp_path / "old")
    (tmp_path / "old" / "master.key").chmod(0o600)
    branch.first = branch.lone_desk(tmp_path / "old")
    branch.sql("DROP SCHEMA sigkiosk CASCADE")
    branch.fleet = administration.create(
        branch.first.service.replica, parse_address(branch.url), STAFF
    )
    settle(branch.first, new := branch.add())
    signer = new.signers.get("1001").signer
    assert (signer.name, signer.lockout.failures) == ("Zoë", 1)
    assert new.service.settings.verification.preset == "far-0.5"
    assert branch.faults() == []
