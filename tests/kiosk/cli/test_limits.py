"""Files and values far past real use get a clear refusal, and never `unexpected`."""

import pytest

from kiosk.lines import MAX_LINE_CHARACTERS
from kiosk.store.errors import StoreError
from tests.kiosk.records_support import ACCEPT, command


@pytest.fixture
def sigkiosk(desk, capsys):
    return lambda *arguments: command(capsys, "--data", desk.data, *arguments)


@pytest.mark.parametrize("name", ["settings.toml", "fleet-policy.json"])
@pytest.mark.parametrize(
    "text",
    ["#" * 300_000, "a=" + "[" * 100_000, "[" * 100_000, "a=" + "9" * 10_000, "a." * 10**5 + "a=1"],
    ids=["large", "deep value", "deep start", "long number", "deep key"],
)
def test_an_oversized_settings_file(sigkiosk, tmp_path, name, text):
    (tmp_path / "data" / name).write_text(text)
    status, answer = sigkiosk("settings")
    assert (status, answer["error"]) == (2, "bad-settings")
    assert name in answer["message"]


@pytest.mark.parametrize("arguments", [["score"], ["audit", "verify", "--file"]])
def test_a_line_that_never_ends(sigkiosk, tmp_path, arguments):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(1000 * MAX_LINE_CHARACTERS)
    status, answer = sigkiosk(*arguments, tmp_path / "big")
    assert status == 2
    assert "line 1 has over 10,000,000 characters" in answer["message"]


@pytest.mark.parametrize(
    "when",
    ["9999-12-31 23:59", "9999-01-01 10:00", "9999-12-31T23:59-12:00", "0001-01-01 00:00"],
)
def test_a_year_that_cannot_be_right(sigkiosk, when):
    assert sigkiosk("time", "set", when)[1]["error"] == "bad-value"


def test_a_broken_constraint_is_not_called_damage(desk):
    desk.enrol()
    desk.sql("CREATE TRIGGER no BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'no'); END")
    with pytest.raises(StoreError, match="nothing was recorded") as raised:
        desk.once(ACCEPT)
    assert raised.value.code == "store-failed"
    assert "restore" not in str(raised.value)
    desk.sql("DROP TRIGGER no")
    assert desk.once(ACCEPT).outcome == "accept"
