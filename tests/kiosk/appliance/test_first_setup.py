import shutil

import pytest
from click.testing import CliRunner

from kiosk.appliance.preflight import require_lasting_store
from kiosk.cli.setup import setup
from kiosk.errors import CannotRunError
from kiosk.host import is_lost_at_reboot
from kiosk.service.service import Service
from kiosk.settings import load_settings
from tests.kiosk.records_support import command


@pytest.fixture
def sigkiosk(capsys, tmp_path):
    return lambda *words, data="data": command(capsys, *words, "--data", tmp_path / data)


def test_one_file_sets_up_many_boards_each_with_its_own_keys(sigkiosk, board, roll_out, tmp_path):
    boards = '[boards.a]\nname = "Quay \\"Café\\""\nscreen.language = "it"\n[boards.b]\n'
    roll_out.write_text(roll_out.read_text() + boards, "utf-8-sig", newline="\r\n")
    made = {}
    for serial in "ab":
        board.write_text(serial)
        status, made[serial] = sigkiosk("setup", "--from", roll_out, data=serial)
        assert (status, made[serial]["board"]) == (0, serial)
        with Service.open(tmp_path / serial) as service:
            assert service.operators.sign_in("robin", "0739")
        assert "0739" not in (tmp_path / serial / "settings.toml").read_text()
    a, b = (load_settings(tmp_path / serial) for serial in "ab")
    assert (a.name, a.screen.language, a.screen.rotation) == ('Quay "Café"', "it", 90)
    assert (b.name, b.screen.language, b.screen.rotation) == ("Any", "en", 90)
    assert all(made["a"][field] != made["b"][field] for field in ("terminal", "recovery_key"))

    board.write_text("c")
    status, said = sigkiosk("setup", "--from", roll_out, data="c")
    assert (status, "[boards.c]" in said["message"]) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("90", "45", "screen.rotation"),
        ('"0739"', "7390", "in quotes"),
        ("[operator]", "[operators]", "[operator]"),
        ('name = "Any"', 'nmae = "Any"', "nmae"),
        ('name = "Any"', "name = Any", "TOML"),
        ('name = "Any"', "boards = 3", "[boards."),
        ('name = "Any"', 'pad.device = "wacom"', "KIND:PATH"),
    ],
)
def test_a_wrong_file_is_explained_and_makes_nothing(sigkiosk, roll_out, tmp_path, old, new, cause):
    roll_out.write_text(roll_out.read_text().replace(old, new))
    status, said = sigkiosk("setup", "--from", roll_out)
    assert (status, cause in said["message"]) == (2, True)
    assert not (tmp_path / "data").exists()


def test_a_second_set_up_finishes_the_first_and_changes_nothing_else(sigkiosk, roll_out):
    good = roll_out.read_text()
    roll_out.write_text(good.replace("0739", "1234"))
    assert sigkiosk("setup", "--from", roll_out)[0] == 2
    roll_out.write_text(good)
    first = sigkiosk("setup", "--from", roll_out)[1]
    roll_out.write_text(good.replace("Any", "Other").replace("robin", "sam"))
    assert sigkiosk("setup", "--from", roll_out) == (0, {**first, "recovery_key": None})
    assert sigkiosk("settings")[1]["name"] == "Any"
    assert [one["name"] for one in sigkiosk("operators", "list")[1]["operators"]] == ["robin"]


def test_it_asks_and_asks_again_after_a_slip(tmp_path):
    slips = ["Shop", "wacom", "0"], ["robin", "1111", "1111"]
    answers = [*slips[0], "Shop", "topaz:/dev/ttyUSB0", "180", *slips[1], "robin", "7391", "7391"]
    done = CliRunner().invoke(setup, ["--data", str(tmp_path)], "\n".join(answers) + "\n")
    assert "AGE-SECRET-KEY-" in done.stdout
    chosen = load_settings(tmp_path).by_dotted_name(changed_only=True)
    assert chosen == {"name": "Shop", "pad.device": "topaz:/dev/ttyUSB0", "screen.rotation": 180}
    with Service.open(tmp_path) as service:
        assert service.operators.sign_in("robin", "7391")


def test_a_cloned_card_signs_nothing_until_it_is_a_new_terminal(
    sigkiosk, board, roll_out, tmp_path
):
    original = sigkiosk("setup", "--from", roll_out)[1]
    assert sigkiosk("setup", "--moved")[0] == 2
    shutil.copytree(tmp_path / "data", tmp_path / "clone")
    board.write_text("10000000bbbb0002\0")
    for words in (["audit", "checkpoint"], ["setup"]):
        status, said = sigkiosk(*words, data="clone")
        assert (status, said["error"]) == (3, "other-board")

    assert sigkiosk("setup", "--moved", data="clone")[1]["terminal"] != original["terminal"]
    assert sigkiosk("audit", "verify", data="clone")[1]["whole"]
    assert sigkiosk("operators", "list", data="clone")[1]["operators"]
    assert len({path.read_text() for path in tmp_path.glob("*/master.key")}) == 2

    board.unlink()  # an auditor's laptop
    assert sigkiosk("audit", "verify")[1]["whole"]


def test_an_installed_kiosk_never_starts_empty(tmp_path):
    with pytest.raises(CannotRunError, match="store is missing"):
        require_lasting_store(tmp_path)


def test_it_knows_which_mounts_forget(tmp_path):
    table = tmp_path / "mounts"
    table.write_text(
        "overlay / overlay rw 0 0\n/dev/sda1 /my\\040data ext4 rw 0 0\n"
        "/dev/sda2 /covered ext4 rw 0 0\noverlay /covered overlay rw 0 0\n"
    )
    root = tmp_path.parents[-1]
    folders = "my data/x", "my database", "covered/x"
    assert [is_lost_at_reboot(root / one, table) for one in folders] == [False, True, True]
