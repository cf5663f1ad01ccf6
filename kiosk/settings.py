"""The settings: a type for each section of `settings.toml`, and the reading of that file.

The file lies in the data folder, and everything in it is optional. In a fleet, the policy that
sync writes beside it overrides what it says.
"""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from enum import EnumType
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_type_hints
from urllib.parse import urlsplit

import msgspec
import webencodings
from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from kiosk.errors import RefusedError
from kiosk.locale.phrases import Language
from models.verification.decision import DEFAULT_PRESET, Preset, VerifierKind

SETTINGS_FILE = "settings.toml"
CALIBRATION_FILE = "calibration.json"
# Written by sync. What it names overrides the settings file, and it alone sets retention.
POLICY_FILE = "fleet-policy.json"

DEFAULT_PORT = 8750
# The most signatures that one visit may compare.
TRIES = 3

_USUAL_PORTS = {"http": 80, "https": 443}
_MAX_FILE_BYTES = 250_000
# tomllib's memory grows with the square of the number of parts in a key. Ours have two.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"^[ \t\[]*+(?:{_KEY_PART}[ \t]*\.[ \t]*){{20}}", re.MULTILINE)

Table = Mapping[str, Any]
_Days = Annotated[int, Meta(ge=1, le=36_500)]
_Count = Annotated[int, Meta(ge=0)]
_ConsentText = Annotated[str, Meta(max_length=20_000)]
_IdName = Annotated[str, Meta(max_length=30)]


class SettingsError(RefusedError):
    code = "bad-settings"


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the file. An unknown name is an error, since that setting would do nothing."""


class ScreenSettings(Section, frozen=True):
    """`[screen]`: how the terminal looks, and how long it waits for a customer."""

    language: Language = "en"
    languages: tuple[Language, ...] = get_args(Language)
    logo: Path | None = None
    colour: str = "#1d5fa8"
    rotation: Literal[0, 90, 180, 270] = 0
    timeout_s: Annotated[int, Meta(ge=20, le=3600)] = 60
    walk_up: bool = True
    sounds: bool = False
    id_name: _IdName = ""
    id_name_translations: dict[Language, _IdName] = {}

    def __post_init__(self) -> None:
        if not re.fullmatch("#[0-9a-fA-F]{6}", self.colour):
            raise ValueError("`colour` must look like #1d5fa8")

    @property
    def offered_languages(self) -> tuple[Language, ...]:
        """Those that a customer can choose, the terminal's own first."""
        return tuple(dict.fromkeys((self.language, *self.languages)))

    def id_name_in(self, language: Language) -> str:
        return (self.id_name_translations.get(language) or self.id_name).strip()


class PadSettings(Section, frozen=True):
    """`[pad]`: which pad to use. With no `device`, it is the best one found."""

    device: str | None = None

    def __post_init__(self) -> None:
        if self.device is not None:
            # Deferred, since only a file that names a pad needs the drivers to check the name.
            from drivers.sources import source

            source(self.device)


class TillSettings(Section, frozen=True):
    """`[till]`: where the HTTP API listens, and who may call it."""

    enabled: bool = True
    address: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = DEFAULT_PORT
    names: tuple[str, ...] = ()
    tls_on_loopback: bool = False
    certificate: Path | None = None
    key: Path | None = None
    origins: tuple[str, ...] = ()
    queue: Annotated[int, Meta(ge=0, le=20)] = 0
    staff_timeout_s: Annotated[int, Meta(ge=30, le=3600)] = 300

    def __post_init__(self) -> None:
        force_setattr(self, "address", _address(self.address))
        force_setattr(self, "names", tuple(map(_host, self.names)))
        force_setattr(self, "origins", tuple(map(as_origin, self.origins)))
        if self.key and not self.certificate:
            raise ValueError("`key` needs its `certificate`")
        if ip_address(self.address).is_unspecified and not self.names:
            raise ValueError(
                f"with address {self.address}, `names` must list the host names or IP addresses"
                " that tills use, since the certificate is made out to them"
            )

    @property
    def tls(self) -> bool:
        is_asked_for = self.tls_on_loopback or self.certificate is not None
        return is_asked_for or not ip_address(self.address).is_loopback

    @property
    def own_hosts(self) -> list[str]:
        """The names and the address that these settings give the terminal."""
        bound = [] if ip_address(self.address).is_unspecified else [self.address]
        return list(dict.fromkeys([*self.names, *bound]))

    @property
    def hosts(self) -> list[str]:
        """All that a caller may know this terminal as, the best first."""
        return list(dict.fromkeys([*self.own_hosts, "localhost", "127.0.0.1", "::1"]))

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{_bracketed(self.hosts[0])}:{self.port}"


def _address(text: str) -> str:
    return "127.0.0.1" if text == "localhost" else str(ip_address(text))


def _host(text: str) -> str:
    with suppress(ValueError):
        return str(ip_address(text))
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,63}(\.[a-zA-Z0-9_-]{1,63})*", text):
        raise ValueError(f"{text!r} must be a host name or an IP address, with no scheme or port")
    return text.lower()


def as_origin(text: str) -> str:
    """A web page's origin as a browser sends it, however it was copied from the address bar."""
    parts = urlsplit(text)
    if parts.scheme not in _USUAL_PORTS or not parts.hostname or parts.path.strip("/"):
        raise ValueError("an origin looks like https://till.example.com, with no path")
    port = "" if parts.port in (None, _USUAL_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{_bracketed(_host(parts.hostname))}{port}"


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


class AmountRule(Section, frozen=True, omit_defaults=True):
    """`[[verification.rules]]`: a stricter check for requests of this amount or more."""

    from_amount: Decimal
    currency: str | None = None
    preset: Preset | None = None
    tries: Annotated[int, Meta(ge=1, le=TRIES)] | None = None
    confirm: bool = False

    def __post_init__(self) -> None:
        if not self.from_amount.is_finite() or self.from_amount < 0:
            raise ValueError("`from_amount` must be a number, and not below 0")
        if not (self.preset or self.tries or self.confirm):
            raise ValueError("a rule must set `preset`, `tries` or `confirm`")
        if self.currency is not None:
            force_setattr(self, "currency", _currency("`currency`", self.currency))


def _currency(what: str, text: str) -> str:
    from iso4217 import Currency  # Deferred: few files name a currency.

    if (code := text.strip().upper()) not in {currency.code for currency in Currency}:
        raise ValueError(f"{what} must be an ISO 4217 code, such as EUR")
    return code


class TellerSettings(Section, frozen=True):
    """`[tellers]`: the most that a teller may approve without a supervisor.

    `limit` is for any currency. `limits` replaces it with one for each, and then no other currency
    is theirs to approve. With `no_amount`, so is a text or a document of unknown value.
    """

    limit: Decimal = Decimal(1000)
    limits: dict[str, Decimal] = msgspec.field(default_factory=dict)
    no_amount: bool = False

    def __post_init__(self) -> None:
        if not all(one.is_finite() and one >= 0 for one in (self.limit, *self.limits.values())):
            raise ValueError("a limit must be a number, and not below 0")
        limits = {_currency("each name in `limits`", k): v for k, v in self.limits.items()}
        force_setattr(self, "limits", limits)


class VerificationSettings(Section, frozen=True):
    """`[verification]`: which verifier judges, and how strictly."""

    verifier: VerifierKind = VerifierKind.FUSED
    preset: Preset = DEFAULT_PRESET
    calibration: Path | None = None
    rules: Annotated[tuple[AmountRule, ...], Meta(max_length=200)] = ()


class RetentionSettings(Section, frozen=True):
    """`[retention]`: when old records are erased, and how many at once need confirming."""

    signer_idle_days: _Days | None = None
    visit_days: _Days | None = None
    many_signers: _Count = 10
    many_visits: _Count = 5000


class DocumentSettings(Section, frozen=True):
    """`[documents]`: with a `pen_data_key`, a signed PDF holds the pen's data, encrypted to it."""

    pen_data_key: str | None = None

    def __post_init__(self) -> None:
        if self.pen_data_key is not None:
            import pyrage  # Deferred: few owners set one.

            try:
                pyrage.x25519.Recipient.from_str(self.pen_data_key)
            except pyrage.RecipientError:
                raise ValueError(
                    "`pen_data_key` must be an age public key, which begins with age1"
                ) from None


class Settings(Section, frozen=True):
    """The whole settings file."""

    name: Annotated[str, Meta(max_length=100)] = ""
    consent_text: _ConsentText = ""
    consent_translations: dict[Language, _ConsentText] = {}
    verification: VerificationSettings = VerificationSettings()
    retention: RetentionSettings = RetentionSettings()
    tellers: TellerSettings = TellerSettings()
    screen: ScreenSettings = ScreenSettings()
    pad: PadSettings = PadSettings()
    till: TillSettings = TillSettings()
    documents: DocumentSettings = DocumentSettings()

    def __post_init__(self) -> None:
        if re.search("[\x00-\x1f\x7f-\x9f]", self.name):
            raise ValueError("name: it must be one line, with no control character")

    def consent_text_in(self, language: Language) -> str:
        """The owner's words, translated or not: ours must never stand in for theirs."""
        return self.consent_translations.get(language) or self.consent_text

    def as_table(self) -> dict[str, Any]:
        """The settings as nested dictionaries of JSON's types."""
        return dict(json.loads(msgspec.json.encode(self, enc_hook=str)))

    def by_dotted_name(self, *, changed_only: bool = False) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, value in self.as_table().items():
            is_section = isinstance(value, dict)
            flat |= {f"{name}.{k}": v for k, v in value.items()} if is_section else {name: value}
        usual = Settings().by_dotted_name() if changed_only else {}
        return {name: value for name, value in flat.items() if (name, value) not in usual.items()}

    def calibration_file(self, data: Path) -> Path | None:
        """The owner's calibration, or None for the one that ships."""
        usual = data / CALIBRATION_FILE
        return self.verification.calibration or (usual if usual.exists() else None)


def load_settings(data: Path) -> Settings:
    """The settings in force: the fleet's policy, then the file, then the defaults."""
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
    """The settings in force, once the files that they name are known to exist."""
    chosen = load_settings(data)
    for path in filter(None, [chosen.screen.logo, chosen.verification.calibration]):
        if not path.is_file():
            raise SettingsError(f"{data / SETTINGS_FILE} names {path}, and there is no such file")
    return chosen


def under_policy(own: Table, policy: Table, data: Path) -> Settings:
    # What one terminal erases is gone from all, so its own file has no say in that.
    merged = {**own, "retention": {}}
    if "consent_text" in policy:  # Its own would be translations of another text.
        merged["consent_translations"] = {}
    for name, value in policy.items():
        merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    return settings_from(merged, data)


def read_settings_file(data: Path) -> Table:
    """Just what the file names, once it is known to be valid."""
    path = data / SETTINGS_FILE
    try:
        # Strictly, since a customer must not be shown a consent text with letters missing.
        table = parse_toml(webencodings.decode(_read_bounded(path), "utf-8", "strict")[0])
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
    """The table in a TOML text. Whatever is wrong with the text, it raises SettingsError."""
    try:
        if not _DEEP_KEY.search(text):
            return tomllib.loads(text)
    except ValueError as error:  # Also for a number with thousands of digits.
        raise SettingsError(f"it is not valid TOML: {error}") from None
    except RecursionError:
        pass
    raise SettingsError("it is nested too deeply")


def settings_from(table: Table, data: Path) -> Settings:
    """Checked settings from a table. A relative path starts from the data folder."""

    def in_data_folder(_kind: type, name: object) -> Path:
        if not isinstance(name, str):
            raise ValueError("it must be a file's name, in quotes")
        return data / Path(name).expanduser()

    try:
        return msgspec.convert(table, Settings, strict=False, dec_hook=in_data_folder)
    except msgspec.ValidationError as error:
        raise SettingsError(_in_the_files_terms(str(error))) from None


def _in_the_files_terms(complaint: str) -> str:
    complaint = complaint.replace(" - at `key` in `", " - at `")
    fault, _, place = complaint.removesuffix("`").partition(" - at `$.")
    if not place:
        fault = complaint
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", fault):
        return f"{place}.{unknown[1]} is not a setting".lstrip(".")
    if fault.startswith("Invalid enum value"):
        fault = f"it must be one of {', '.join(map(str, _choices_at(place)))}"
    if fault.startswith("Invalid decimal"):
        fault = "it must be digits with at most one point, such as 10000.00"
    return f"{place}: {fault}" if place else fault


def _choices_at(place: str) -> Any:
    # A rule has one setting with choices.
    if place.startswith("verification.rules"):
        return Preset
    if re.search(r"languages|_translations", place):
        return get_args(Language)
    kind: Any = Settings
    for name in place.split("."):
        kind = get_type_hints(kind)[name]
    return kind if isinstance(kind, EnumType) else get_args(kind)
