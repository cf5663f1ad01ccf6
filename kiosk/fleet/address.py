"""A hub's URL, turned into connection settings. No message here quotes any of it."""

import ipaddress
import os
import ssl
from pathlib import Path

from psycopg import ProgrammingError, pq
from psycopg.conninfo import conninfo_to_dict

from kiosk.fleet.errors import BadHubAddressError

Address = dict[str, str]

_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl", "passfile")
_DEFAULTS = {
    "application_name": "sigkiosk",
    # Of several hosts, the one that is not a standby.
    "target_session_attrs": "read-write",
    # A line that dies in silence is given up within a minute.
    "connect_timeout": "10",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "50000",
}


def parse_address(url: str) -> Address:
    malformed = BadHubAddressError(
        "that is not a URL such as postgresql://USER:PASSWORD@HOST/DATABASE"
        " (in a password, write a space as %20, @ as %40, / as %2F and % as %25)"
    )
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(url.strip()).items()}
    except (ProgrammingError, UnicodeError):
        raise malformed from None
    # These mean that part of the password has spilled into something that errors would quote.
    spilled = "@" in given.get("host", "") + given.get("dbname", "")
    if not given or spilled or given.get("port", "").strip("0123456789,"):
        raise malformed
    # libpq would read these at each connection, and the kiosk's environment is not this one.
    address = _from_environment() | given
    for name in _FILES:
        if address.get(name, "system") != "system":
            address[name] = str(Path(address[name]).expanduser().absolute())
    if not is_local(address) and address.get("sslmode", "verify-full") != "verify-full":
        raise BadHubAddressError(
            "a hub on another machine needs verified TLS: leave sslmode out, and name your"
            " certificate authority's file with ?sslrootcert=FILE"
        )
    authority = address.get("sslrootcert", "system")
    if authority != "system" and not os.access(authority, os.R_OK):
        raise BadHubAddressError("the file that sslrootcert names cannot be read")
    return address


def connection_settings(address: Address) -> Address:
    # From a server that was set up with no locale, psycopg would give text as bytes.
    settings = _DEFAULTS | address | {"client_encoding": "UTF8"}
    if is_local(_from_environment() | address):
        return settings
    # GSS encryption, if offered, would take the place of TLS and its check.
    settings |= {"sslmode": "verify-full", "gssencmode": "disable"}
    if settings.get("sslrootcert", "system") == "system":
        # The wheel's own OpenSSL does not know where this system keeps its authorities.
        settings["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
    return settings


def describe(address: Address) -> str:
    host = address.get("host") or address.get("hostaddr") or "this machine"
    return f"{address.get('dbname', 'the database')} on {host}"


def _from_environment() -> Address:
    options = (one for one in pq.Conninfo.get_defaults() if one.keyword != b"sslmode")
    variables = {one.keyword.decode(): one.envvar.decode() for one in options if one.envvar}
    return {name: value for name, one in variables.items() if (value := os.environ.get(one))}


def is_local(address: Address) -> bool:
    hosts = f"{address.get('host', '')},{address.get('hostaddr', '')}".split(",")
    return "service" not in address and all(map(_is_local_host, hosts))


def _is_local_host(host: str) -> bool:
    if host.lower() in ("", "localhost") or host.startswith("/"):
        return True
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
