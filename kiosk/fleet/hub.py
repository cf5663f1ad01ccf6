"""The hub, a PostgreSQL database: its address, and the queries on its tables.

It keeps and orders what it cannot read. Nothing from it is trusted, and no message here quotes the
URL, which holds a password.
"""

import ipaddress
import os
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from psycopg import ProgrammingError, pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from kiosk.fleet.encryption import BATCH_BYTES, BATCH_EVENTS, EncryptedEvent, OutgoingBatch
from kiosk.fleet.errors import BadHubAddressError, HubError, WrongFleetError
from kiosk.store.log.log import ChainHead

HubAddress = dict[str, str]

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


def parse_address(url: str) -> HubAddress:
    """The connection settings in a URL, in a form that any process can use later."""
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


def connection_settings(address: HubAddress) -> HubAddress:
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


def _describe(address: HubAddress) -> str:
    host = address.get("host") or address.get("hostaddr") or "this machine"
    return f"{address.get('dbname', 'the database')} on {host}"


def _from_environment() -> HubAddress:
    options = (one for one in pq.Conninfo.get_defaults() if one.keyword != b"sslmode")
    variables = {one.keyword.decode(): one.envvar.decode() for one in options if one.envvar}
    return {name: value for name, one in variables.items() if (value := os.environ.get(one))}


def is_local(address: HubAddress) -> bool:
    hosts = f"{address.get('host', '')},{address.get('hostaddr', '')}".split(",")
    return "service" not in address and all(map(_is_local_host, hosts))


def _is_local_host(host: str) -> bool:
    if host.lower() in ("", "localhost") or host.startswith("/"):
        return True
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


FORMAT = 1
# Whatever the server's defaults. A writer must see what the one before it committed, and the
# connection of a terminal that lost its power must not keep its place for hours.
_SESSION = """SET statement_timeout = '60s'; SET synchronous_commit = on;
    SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_user_timeout = '90s'"""
_EVENT_COLUMNS = "position, terminal, sequence, epoch, header"
# By the hub's own clock, since no two terminals need agree on the time.
_AGE_S = "greatest(0, extract(epoch FROM now() - seen))::bigint"
# Made when it is first needed, and outside the format: terminals that do not know it sync as ever.
_STATES_TABLE = """CREATE TABLE IF NOT EXISTS sigkiosk.states (
    terminal text PRIMARY KEY, seen timestamptz NOT NULL, sealed bytea NOT NULL)"""


class HubState(NamedTuple):
    """The hub's last position, and the length of its roster.

    `copy` changes when the tables are restored or made again, even under an open connection.
    """

    copy: int
    position: int
    changes: int


class TerminalReport(NamedTuple):
    """What a terminal last said of itself: its log's length, and how far it has read."""

    version: str
    seen: datetime
    sequence: int
    position: int
    forked: bool
    age_s: int


class Hub:
    """One connection to the hub's database. Its errors never quote the password."""

    def __init__(self, address: HubAddress) -> None:
        self._address = address
        self.name = _describe(address)
        with self._explaining():
            self._db = psycopg.connect(
                make_conninfo(**connection_settings(address)), autocommit=True
            )
        self._run(_SESSION, binary=False)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
            raise WrongFleetError(f"there is no fleet in {self.name}") from None
        except psycopg.Error as error:
            cause = " ".join((error.diag.message_primary or str(error)).split())
            if password := self._address.get("password"):
                cause = cause.replace(password, "***")
            if "certificate verify failed" in cause:
                cause += ": check sslrootcert in the URL, and this terminal's date"
            raise HubError(f"cannot use the hub ({self.name}): {cause}") from None

    def _run(self, query: str, *values: object, binary: bool = True) -> list[Any]:
        with self._explaining():
            cursor = self._db.execute(query, values or None, binary=binary)
            return cursor.fetchall() if cursor.description else []

    def has_fleet(self) -> bool:
        return bool(self._run("SELECT to_regclass('sigkiosk.hub') IS NOT NULL")[0][0])

    @contextmanager
    def founding(self) -> Iterator[None]:
        """Makes the tables. They appear only if the block ends well."""
        if self._run("SELECT 1 FROM pg_stat_user_tables LIMIT 1"):
            raise WrongFleetError(f"{self.name} is not empty")
        with self._explaining(), self._db.transaction():
            self._run(files("kiosk.fleet").joinpath("hub.sql").read_text("utf-8"), binary=False)
            yield

    def state(self) -> HubState:
        rows = self._run("SELECT format, tableoid, position, decrees FROM sigkiosk.hub")
        if len(rows) != 1:
            raise HubError("the hub's tables are damaged, or are being restored")
        version, *state = rows[0]
        if version > FORMAT:
            raise HubError(f"the hub has format {version}, from a later sigkiosk: upgrade this one")
        return HubState(*state)

    def listen(self) -> None:
        self._run("LISTEN sigkiosk", binary=False)

    def was_written_to(self, wait_s: float) -> bool:
        """Whether anyone has written since `listen` or the last call."""
        with self._explaining():
            return bool(list(self._db.notifies(timeout=wait_s, stop_after=1)))

    def changes_from(self, number: int) -> list[bytes]:
        query = "SELECT signed FROM sigkiosk.decrees WHERE number >= %s ORDER BY number"
        return [signed for (signed,) in self._run(query, number)]

    def append_change(self, number: int, signed: bytes) -> bool:
        query = "SELECT sigkiosk.append_decree(%s::integer, %s)"
        return bool(self._run(query, number, signed)[0][0])

    def add_join_request(self, terminal: str, signed: bytes) -> None:
        query = """INSERT INTO sigkiosk.applications VALUES (%s, %s)
            ON CONFLICT (terminal) DO UPDATE SET signed = excluded.signed"""
        self._run(query, terminal, signed)

    def join_requests(self) -> dict[str, bytes]:
        return dict(self._run("SELECT terminal, signed FROM sigkiosk.applications"))

    def chains(self) -> dict[str, ChainHead]:
        rows = self._run("SELECT terminal, sequence, hash FROM sigkiosk.chains")
        return {terminal: ChainHead(sequence, end) for terminal, sequence, end in rows}

    def append(self, changes: int, batch: OutgoingBatch) -> bool:
        """False if the roster or the chain has moved on, and then nothing is written."""
        query = """SELECT sigkiosk.append_events(%s::integer, %s, %s::bigint, %s, %s, %s::integer,
            %s::text[], %b::bytea[], %b::bytea[], %s::text[], %s::text[])"""
        ((taken,),) = self._run(
            query,
            changes,
            batch.terminal,
            batch.after.sequence,
            batch.after.hash,
            batch.last.hash,
            batch.epoch,
            batch.subjects,
            batch.headers,
            batch.bodies,
            batch.tombstones,
            batch.deleted,
        )
        return bool(taken)

    def first_position(self, wanted: Mapping[str, int]) -> int | None:
        """Where to start, to get each of these terminals' events from that sequence number on."""
        query = """SELECT min((SELECT position FROM sigkiosk.events e
                WHERE e.terminal = w.terminal AND e.sequence >= w.sequence
                ORDER BY sequence LIMIT 1))
            FROM unnest(%s::text[], %s::bigint[]) AS w (terminal, sequence)"""
        position: int | None = self._run(query, list(wanted), list(wanted.values()))[0][0]
        return position

    def events(self, after: int, up_to: int, but_for: Sequence[str]) -> list[EncryptedEvent]:
        query = f"""SELECT {_EVENT_COLUMNS}, body FROM (
                SELECT *, sum(octet_length(body)) OVER earlier AS bytes FROM (
                    SELECT * FROM sigkiosk.events
                    WHERE position > %s AND position <= %s AND terminal <> ALL (%s::text[])
                    ORDER BY position LIMIT {BATCH_EVENTS}
                ) AS page
                WINDOW earlier AS (ORDER BY position ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW)
            ) AS sized WHERE coalesce(bytes, 0) < {BATCH_BYTES} ORDER BY position"""
        return [EncryptedEvent(*row) for row in self._run(query, after, up_to, list(but_for))]

    def chain(
        self, terminal: str, after: int = 0, *, bodies: bool = False
    ) -> Iterator[EncryptedEvent]:
        query = f"""SELECT {_EVENT_COLUMNS}, {"body" if bodies else "NULL"} FROM sigkiosk.events
            WHERE terminal = %s AND sequence > %s ORDER BY sequence LIMIT {BATCH_EVENTS}"""
        while page := [EncryptedEvent(*row) for row in self._run(query, terminal, after)]:
            yield from page
            after = page[-1].sequence

    def with_bodies(self, subjects: Sequence[str]) -> list[str]:
        query = """SELECT DISTINCT subject FROM sigkiosk.events
            WHERE subject = ANY (%s::text[]) AND body IS NOT NULL"""
        return [subject for (subject,) in self._run(query, list(subjects))]

    def report(self, terminal: str, version: str, own: int, position: int, forked: bool) -> None:
        query = """INSERT INTO sigkiosk.contacts VALUES (%s, %s, now(), %s, %s, %s)
            ON CONFLICT (terminal) DO UPDATE SET (version, seen, sequence, position, forked) = (
                excluded.version, now(), excluded.sequence, excluded.position, excluded.forked)"""
        self._run(query, terminal, version, own, position, forked)

    def reports(self) -> dict[str, TerminalReport]:
        query = f"""SELECT terminal, version, seen, sequence, position, forked, {_AGE_S}
            FROM sigkiosk.contacts"""
        return {terminal: TerminalReport(*report) for terminal, *report in self._run(query)}

    def tell_state(self, terminal: str, sealed: bytes) -> None:
        if not self._has_states():
            self._run(_STATES_TABLE)
        query = """INSERT INTO sigkiosk.states VALUES (%s, now(), %s)
            ON CONFLICT (terminal) DO UPDATE SET (seen, sealed) = (now(), excluded.sealed)"""
        self._run(query, terminal, sealed)

    def states(self) -> list[tuple[str, bytes, int]]:
        """Each terminal's sealed state, and its age in seconds."""
        query = f"SELECT terminal, sealed, {_AGE_S} FROM sigkiosk.states"
        return self._run(query) if self._has_states() else []

    def _has_states(self) -> bool:
        return bool(self._run("SELECT to_regclass('sigkiosk.states') IS NOT NULL")[0][0])
