"""The settings: one TOML file in the data folder, in which everything is optional."""

import json
import re
import tomllib
from collections.abc import Mapping
from enum import EnumType
from pathlib import Path
from typing import Annotated, Any, get_args, get_type_hints

import msgspec
from msgspec import Meta

from kiosk.api.settings import TillSettings
from kiosk.capture.settings import PadSettings
from kiosk.errors import RefusedError
from kiosk.screens.settings import ScreenSettings
from kiosk.settings_section import Section
from models.verification.decision import DEFAULT_PRESET, Preset, VerifierKind

SETTINGS_FILE = "settings.toml"
CALIBRATION_FILE = "calibration.json"
# Written by sync. What it names overrides the settings file, and it alone sets retention.
POLICY_FILE = "fleet-policy.json"

_MAX_FILE_BYTES = 250_000
# tomllib's memory grows with the square of the number of parts in a key. Ours have two.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"^[ \t\[]*+(?:{_KEY_PART}[ \t]*\.[ \t]*){{20}}", re.MULTILINE)

Table = Mapping[str, Any]
_Days = Annotated[int, Meta(ge=1, le=36_500)]
_Count = Annotated[int, Meta(ge=0)]


class SettingsError(RefusedError):
    code = "bad-settings"


class VerificationSettings(Section, frozen=True):
    verifier: VerifierKind = VerifierKind.FUSED
    preset: Preset = DEFAULT_PRESET
    calibration: Path | None = None


class RetentionSettings(Section, frozen=True):
    signer_idle_days: _Days | None = None
    visit_days: _Days | None = None
    many_signers: _Count = 10
    many_visits: _Count = 5000


class Settings(Section, frozen=True):
    name: Annotated[str, Meta(max_length=100)] = ""
    consent_text: Annotated[str, Meta(max_length=20_000)] = ""
    verification: VerificationSettings = VerificationSettings()
    retention: RetentionSettings = RetentionSettings()
    screen: ScreenSettings = ScreenSettings()
    pad: PadSettings = PadSettings()
    till: TillSettings = TillSettings()

    def __post_init__(self) -> None:
        if re.search("[\x00-\x1f\x7f-\x9f]", self.name):
            raise ValueError("name: it must be one line, with no control character")

    def as_table(self) -> dict[str, Any]:
        """As JSON would hold them."""
        return dict(json.loads(msgspec.json.encode(self, enc_hook=str)))

    def by_dotted_name(self, *, changed_only: bool = False) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, value in self.as_table().items():
            is_section = isinstance(value, dict)
            flat |= {f"{name}.{k}": v for k, v in value.items()} if is_section else {name: value}
        usual = Settings().by_dotted_name() if changed_only else {}
        return {name: value for name, value in flat.items() if (name, value) not in usual.items()}

    def calibration_file(self, data: Path) -> Path | None:
        """None means the calibration that ships."""
        usual = data / CALIBRATION_FILE
        return self.verification.calibration or (usual if usual.exists() else None)


def load_settings(data: Path) -> Settings:
    return _under_policy_file(read_settings_file(data), data)


def fleet_retention(data: Path) -> RetentionSettings:
    """The limits that the fleet's administrators have set. None, until the policy has arrived."""
    return _under_policy_file({}, data).retention


def overridden_by_fleet(data: Path) -> list[str]:
    """The settings to which this terminal's file gives a value that is not the one in force."""
    own = settings_from(read_settings_file(data), data).by_dotted_name(changed_only=True)
    in_force = load_settings(data).by_dotted_name()
    return [name for name, value in own.items() if in_force[name] != value]


def _under_policy_file(own: Table, data: Path) -> Settings:
    path = data / POLICY_FILE
    try:
        return under_policy(own, json.loads(_read_bounded(path)), data)
    except FileNotFoundError:
        return settings_from(own, data)
    except (SettingsError, ValueError, TypeError, AttributeError, RecursionError):
        raise SettingsError(f"{path} is damaged: delete it, and sync writes it again") from None


def checked_settings(data: Path) -> Settings:
    """Also looks for the files that they name, without which the kiosk would not start."""
    chosen = load_settings(data)
    for path in filter(None, [chosen.screen.logo, chosen.verification.calibration]):
        if not path.is_file():
            raise SettingsError(f"{data / SETTINGS_FILE} names {path}, and there is no such file")
    return chosen


def under_policy(own: Table, policy: Table, data: Path) -> Settings:
    # What one terminal erases is gone from all, so its own file has no say in that.
    merged = {**own, "retention": {}}
    for name, value in policy.items():
        merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    return settings_from(merged, data)


def read_settings_file(data: Path) -> Table:
    """Just what the file names, once it is known to be valid."""
    path = data / SETTINGS_FILE
    try:
        table = parse_toml(_read_bounded(path).decode("utf-8-sig"))
        settings_from(table, data)
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None
    return table


def _read_bounded(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise SettingsError(f"it is larger than {_MAX_FILE_BYTES:,} bytes")
    return content


def parse_toml(text: str) -> dict[str, Any]:
    """Raises SettingsError, whatever is wrong with the text."""
    try:
        if not _DEEP_KEY.search(text):
            return tomllib.loads(text)
    except ValueError as error:  # Also for a number with thousands of digits.
        raise SettingsError(f"it is not valid TOML: {error}") from None
    except RecursionError:
        pass
    raise SettingsError("it is nested too deeply")


def settings_from(table: Table, data: Path) -> Settings:
    """A relative path starts from the data folder, not from wherever the command was typed."""

    def in_data_folder(_kind: type, name: object) -> Path:
        if not isinstance(name, str):
            raise ValueError("it must be a file's name, in quotes")
        return data / Path(name).expanduser()

    try:
        return msgspec.convert(table, Settings, strict=False, dec_hook=in_data_folder)
    except msgspec.ValidationError as error:
        raise SettingsError(_in_the_files_terms(str(error))) from None


def _in_the_files_terms(complaint: str) -> str:
    fault, _, place = complaint.removesuffix("`").partition(" - at `$.")
    if not place:
        fault = complaint
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", fault):
        return f"{place}.{unknown[1]} is not a setting".lstrip(".")
    if fault.startswith("Invalid enum value"):
        kind: Any = Settings
        for name in place.split("."):
            kind = get_type_hints(kind)[name]
        choices: Any = kind if isinstance(kind, EnumType) else get_args(kind)
        fault = f"it must be one of {', '.join(map(str, choices))}"
    return f"{place}: {fault}" if place else fault
