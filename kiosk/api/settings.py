"""The `[till]` section of the settings."""

import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from kiosk.settings_section import Section

DEFAULT_PORT = 8750

_USUAL_PORTS = {"http": 80, "https": 443}


def _address(text: str) -> str:
    return "127.0.0.1" if text == "localhost" else str(ip_address(text))


def _host(text: str) -> str:
    with suppress(ValueError):
        return str(ip_address(text))
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,63}(\.[a-zA-Z0-9_-]{1,63})*", text):
        raise ValueError("it must be a host name or an IP address, with no scheme or port")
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


class TillSettings(Section):
    enabled: bool = Field(True, description="Whether the till API and the staff page are served.")
    address: Annotated[str, AfterValidator(_address)] = Field(
        "127.0.0.1", description="The IP address to listen on. Any but loopback turns TLS on."
    )
    port: int = Field(DEFAULT_PORT, ge=0, le=65_535, description="0 takes any free port.")
    names: tuple[Annotated[str, AfterValidator(_host)], ...] = Field(
        (), description="The host names and IP addresses by which tills reach this terminal."
    )
    tls_on_loopback: bool = Field(False, description="Use TLS on a loopback address too.")
    origins: tuple[Annotated[str, AfterValidator(as_origin)], ...] = Field(
        (), description="The web pages that may call the API, as https://till.example.com."
    )
    queue: int = Field(
        0, ge=0, le=20, description="How many requests may wait behind the one on the screen."
    )
    staff_timeout_s: int = Field(
        300, ge=30, le=3600, description="The staff page asks for the PIN again after this long."
    )

    @model_validator(mode="after")
    def _has_a_name(self) -> Self:
        if ip_address(self.address).is_unspecified and not self.names:
            raise ValueError(
                f"with address {self.address}, `names` must list the host names or IP addresses"
                " that tills use, since the certificate is made out to them"
            )
        return self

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
