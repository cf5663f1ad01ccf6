"""A branch's archive, with its table as a spreadsheet saved it, from the dry run to the store."""

import re

import pytest

from kiosk.service.service import Service
from kiosk.service.signers.signatures import reference_inks
from models.synthetic.writer import Writer
from tests.kiosk.records_support import command
from tests.models.scans import designs
from tests.models.scans.paper import scan_file, sheet, stray_share

TABLE = """Harbour branch: signature cards

Customer No.;Surname;First name;Scan;Position
00417;Müller;Zoë;D:\\Cards\\north\\00417.TIF;
00502;Chen;<b>Bo;D:\\Cards\\Joint.png;2
00503;Łęcka;Li;D:\\Cards\\Joint.png;1
1,23E+11;Long;Number;D:\\Cards\\long.png;
"""
ZOE, BO, LI = (Writer(number).genuine(0) for number in (11, 12, 13))


@pytest.fixture
def sigkiosk(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SIGKIOSK_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    Service.open(tmp_path / "data", create=True).close()
    return lambda *arguments: command(capsys, *arguments)


def test_every_owner_gets_their_name_and_their_own_signature(sigkiosk, tmp_path):
    cards = tmp_path / "cards"
    scan_file(cards / "North" / "00417.tif", ZOE)
    left, right = (designs.cropped(sheet(ink, pen_mm=0.6)) for ink in (LI, BO))
    (cards / "joint.png").write_bytes(designs.card(4, left, right).scanned())
    (cards / "$RECYCLE.BIN").mkdir()
    (cards / "list.csv").write_text(TABLE, "utf-8-sig")

    status, answer = sigkiosk("import", "cards/list.csv", "--dry-run", "--preview", "page.html")
    assert (status, answer["enrolled"], answer["failed"]) == (2, 3, 1)
    assert answer["passed_over"] == [{"what": "cards/$RECYCLE.BIN", "why": "the system made it"}]
    page = (tmp_path / "page.html").read_text()
    assert re.findall(r'src="([^;]*)', page) == ["data:image/webp"] * 3
    assert "&lt;b&gt;Bo Chen" in page
    assert "Would enrol: 3." in page
    assert (tmp_path / "page.html").stat().st_mode & 0o077 == 0

    assert sigkiosk("import", "cards/list.csv")[1]["enrolled"] == 3
    owners = {"00417": ("Zoë Müller", ZOE), "00502": ("<b>Bo Chen", BO), "00503": ("Li Łęcka", LI)}
    with Service.open(tmp_path / "data") as service:
        for signer_id, (name, _) in owners.items():
            signer = service.signers.get(signer_id).signer
            with service.store.reading() as tx:
                (kept,) = reference_inks(tx, signer.signatures[0].references)
            likest = min(owners, key=lambda one: stray_share(kept, owners[one][1]))
            assert (signer.name, likest) == (name, signer_id)

    (cards / "list.csv").write_text(TABLE.replace("Müller", "Other"), "utf-16")
    first, second, *_ = sigkiosk("import", "cards/list.csv")[1]["signers"]
    assert "enrolled as 'Zoë Müller'" in first["why"]
    assert second["result"] == "skipped"


def test_someone_enrolled_or_erased_under_a_whole_name_is_not_enrolled_again(sigkiosk, tmp_path):
    card = scan_file(tmp_path / "cards" / "1001 - Zoe Miller.png", ZOE)
    sigkiosk("enroll", card.stem, card)
    assert sigkiosk("import", "cards")[1]["skipped"] == 1
    sigkiosk("erase", card.stem, "--yes")
    assert "was erased" in sigkiosk("import", "cards")[1]["signers"][0]["why"]
