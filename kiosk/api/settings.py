"""The `[till]` section of the settings."""

import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta
from msgspec.structs import force_setattr

from kiosk.settings_section import Section

DEFAULT_PORT = 8750

_USUAL_PORTS = {"http": 80, "https": 443}


def _address(text: str) -> str:
    return "127.0.0.1" if text == "localhost" else str(ip_address(text))


def _host(text: str) -> str:
    with suppress(ValueError):
        return str(ip_address(text))
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,63}(\.[a-zA-Z0-9_-]{1,63})*", text):
        raise ValueError(f"{text!r} must be a host name or an IP address, with no scheme or port")
    return text.lower()


def as_origin(text: str) -> str:
    """Spelt as a browser sends it, however it was copied from the address bar."""
    parts = urlsplit(text)
    if parts.scheme not in _USUAL_PORTS or not parts.hostname or parts.path.strip("/"):
        raise ValueError("an origin looks like https://till.example.com, with no path")
    port = "" if parts.port in (None, _USUAL_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{_bracketed(_host(parts.hostname))}{port}"


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


class TillSettings(Section, frozen=True):
    enabled: bool = True
    address: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = DEFAULT_PORT
    names: tuple[str, ...] = ()
    tls_on_loopback: bool = False
    origins: tuple[str, ...] = ()
    queue: Annotated[int, Meta(ge=0, le=20)] = 0
    staff_timeout_s: Annotated[int, Meta(ge=30, le=3600)] = 300

    def __post_init__(self) -> None:
        force_setattr(self, "address", _address(self.address))
        force_setattr(self, "names", tuple(map(_host, self.names)))
        force_setattr(self, "origins", tuple(map(as_origin, self.origins)))
        if ip_address(self.address).is_unspecified and not self.names:
            raise ValueError(
                f"with address {self.address}, `names` must list the host names or IP addresses"
                " that tills use, since the certificate is made out to them"
            )

    @property
    def tls(self) -> bool:
        return self.tls_on_loopback or not ip_address(self.address).is_loopback

    @property
    def hosts(self) -> list[str]:
        """All that a caller may know this terminal as, the best first."""
        bound = [] if ip_address(self.address).is_unspecified else [self.address]
        return list(dict.fromkeys([*self.names, *bound, "localhost", "127.0.0.1", "::1"]))

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{_bracketed(self.hosts[0])}:{self.port}"
