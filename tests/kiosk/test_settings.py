from pathlib import Path

import pytest

from kiosk.settings import Settings, SettingsError, load_settings, under_policy


def saved(folder, content):
    (folder / "settings.toml").write_bytes(content)
    return load_settings(folder)


def test_no_file_means_the_defaults(tmp_path):
    assert load_settings(tmp_path) == Settings()
    assert Settings().calibration_file(tmp_path) is None


def test_a_file_saved_on_windows_reads_the_same_and_paths_start_in_the_data_folder(tmp_path):
    text = 'name = "Café"\r\n[verification]\r\ncalibration = "ours.json"\r\n'
    settings = saved(tmp_path, text.encode("utf-8-sig"))
    assert (settings.name, settings.calibration_file(tmp_path)) == ("Café", tmp_path / "ours.json")


def test_numbers_and_truth_may_stand_in_quotes(tmp_path):
    screen = saved(tmp_path, b'[screen]\nrotation = "90"\nwalk_up = "false"').screen
    assert (screen.rotation, screen.walk_up) == (90, False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[retention]\nvisit_day = 5", "retention.visit_day is not a setting"),
        (b"[retention]\nvisit_days = 0", "retention.visit_days: .* >= 1"),
        (b"[retention]\nvisit_days = true", "retention.visit_days: .*int"),
        (b'[verification]\npreset = "far-9"', "verification.preset: .*far-0.5"),
        (b'name = "a\\u0007"', "name: "),
        (b"nam = 1", ": nam is not a setting"),
        (b"[screen]\nrotation = 45", "screen.rotation: .*0, 90, 180, 270"),
        (b"[screen]\nlogo = 1", "screen.logo: .*file"),
        (b'[screen]\ncolour = "red"', "screen: `colour` .*#1d5fa8"),
        (b"name = Shop", "not valid TOML.* line 1"),
        ('name = "Café"'.encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, message):
    with pytest.raises(SettingsError, match=message):
        saved(tmp_path, content)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    assert [name for name in Settings().by_dotted_name() if f"`{name}`" not in manual] == []


def test_a_fleets_consent_text_is_never_shown_with_a_terminals_own_translations(tmp_path):
    own = {"consent_text": "Ours", "consent_translations": {"fr": "Le nôtre"}}
    assert under_policy(own, {}, tmp_path).consent_text_in("fr") == "Le nôtre"
    assert under_policy(own, {"consent_text": "Theirs"}, tmp_path).consent_text_in("fr") == "Theirs"


@pytest.mark.parametrize("line", ['screen.languages = ["xx"]', 'consent_translations.xx = "a"'])
def test_an_unknown_language_is_refused_with_those_that_there_are(tmp_path, line):
    with pytest.raises(SettingsError, match="one of en, es, fr"):
        saved(tmp_path, line.encode())
