"""The settings: one TOML file in the data folder, in which everything is optional."""

import json
import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from kiosk.api.settings import TillSettings
from kiosk.capture.settings import PadSettings
from kiosk.errors import RefusedError
from kiosk.screens.settings import ScreenSettings
from kiosk.settings_section import Section, SettingsPath
from models.verification.decision import DEFAULT_PRESET, Preset, VerifierKind

SETTINGS_FILE = "settings.toml"
CALIBRATION_FILE = "calibration.json"
# Written by sync. What it names overrides the settings file.
POLICY_FILE = "fleet-policy.json"


class SettingsError(RefusedError):
    code = "bad-settings"


class VerificationSettings(Section):
    verifier: VerifierKind = Field(VerifierKind.FUSED, description="fused or papers.")
    preset: Preset = Field(DEFAULT_PRESET, description="far-5, far-2 or far-0.5.")
    calibration: SettingsPath | None = Field(
        None, description=f"A file from `calibrate`. Default: {CALIBRATION_FILE}, if it is there."
    )


class RetentionSettings(Section):
    signer_idle_days: int | None = Field(
        None, ge=1, le=36_500, strict=True, description="Erase signers not seen for this long."
    )
    visit_days: int | None = Field(
        None, ge=1, le=36_500, strict=True, description="Erase visits that ended this long ago."
    )
    many_signers: int = Field(10, ge=0, description="A run that would erase more waits for staff.")
    many_visits: int = Field(5000, ge=0, description="The same, for visits.")


class Settings(Section):
    name: str = Field(
        "",
        max_length=100,
        pattern=r"^\P{Cc}*$",
        description="The shop or branch, as customers see it.",
    )
    consent_text: str = Field(
        "", max_length=20_000, description="What a customer agrees to at enrolment."
    )
    verification: VerificationSettings = Field(default_factory=VerificationSettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
    screen: ScreenSettings = Field(default_factory=ScreenSettings)
    pad: PadSettings = Field(default_factory=PadSettings)
    till: TillSettings = Field(default_factory=TillSettings)

    def by_dotted_name(self, *, changed_only: bool = False) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, value in self.model_dump(mode="json", exclude_defaults=changed_only).items():
            is_section = isinstance(value, dict)
            flat |= {f"{name}.{k}": v for k, v in value.items()} if is_section else {name: value}
        return flat

    def calibration_file(self, data: Path) -> Path | None:
        """None means the calibration that ships."""
        usual = data / CALIBRATION_FILE
        return self.verification.calibration or (usual if usual.exists() else None)


def load_settings(data: Path) -> Settings:
    own, path = load_own_settings(data), data / POLICY_FILE
    try:
        return under_policy(own, json.loads(path.read_bytes()))
    except FileNotFoundError:
        return own
    except (ValueError, TypeError, AttributeError):
        raise SettingsError(f"{path} is damaged: delete it, and sync writes it again") from None


def under_policy(own: Settings, policy: dict[str, Any]) -> Settings:
    merged = own.model_dump(exclude_unset=True)
    for name, value in policy.items():
        merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    checked = Settings.model_validate(merged)
    return own.model_copy(update={name: getattr(checked, name) for name in policy})


def load_own_settings(data: Path) -> Settings:
    path = data / SETTINGS_FILE
    try:
        return Settings.model_validate(tomllib.loads(path.read_text("utf-8-sig")), context=data)
    except FileNotFoundError:
        return Settings()
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        faults = (
            ".".join(map(str, fault["loc"]))
            + (" is not a setting" if fault["type"] == "extra_forbidden" else f": {fault['msg']}")
            for fault in error.errors()
        )
        raise SettingsError(f"{path}: {'; '.join(faults)}") from None
