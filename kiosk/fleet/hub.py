"""The PostgreSQL side: it keeps and orders what it cannot read. Nothing from here is trusted."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.resources import files
from typing import Any, NamedTuple

import psycopg
from psycopg.conninfo import make_conninfo

from kiosk.fleet.address import Address, connection_settings, describe
from kiosk.fleet.errors import HubError, WrongFleetError
from kiosk.fleet.parcels import BATCH_BYTES, BATCH_EVENTS, Parcel, Shipment
from kiosk.store.log.log import ChainHead

FORMAT = 1
# Each retry follows someone else's write, so this many in a row mean that the hub is lying.
MAX_RETRIES = 50
# Whatever the server's defaults. A writer must see what the one before it committed, and the
# connection of a terminal that lost its power must not keep its place for hours.
_SESSION = """SET statement_timeout = '60s'; SET synchronous_commit = on;
    SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_user_timeout = '90s'"""
_PARCEL = "position, terminal, sequence, epoch, header"


class HubState(NamedTuple):
    """`copy` changes when the tables are restored or made again, even under an open connection."""

    copy: int
    position: int
    decrees: int


class Contact(NamedTuple):
    """What a terminal last said of itself: its log's length, and how far it has read."""

    version: str
    seen: datetime
    sequence: int
    position: int
    forked: bool


class Hub:
    def __init__(self, address: Address) -> None:
        self.address = address
        with self._explaining():
            self._db = psycopg.connect(
                make_conninfo(**connection_settings(address)), autocommit=True
            )
        self._run(_SESSION, binary=False)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        where = describe(self.address)
        try:
            yield
        except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
            raise WrongFleetError(f"there is no fleet in {where}") from None
        except psycopg.Error as error:
            cause = " ".join((error.diag.message_primary or str(error)).split())
            if password := self.address.get("password"):
                cause = cause.replace(password, "***")
            if "certificate verify failed" in cause:
                cause += ": check sslrootcert in the URL, and this terminal's date"
            raise HubError(f"cannot use the hub ({where}): {cause}") from None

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
            raise WrongFleetError(f"{describe(self.address)} is not empty")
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

    def has_news(self, wait_s: float) -> bool:
        """Whether anyone has written since `listen` or the last call."""
        with self._explaining():
            return bool(list(self._db.notifies(timeout=wait_s, stop_after=1)))

    def decrees_from(self, number: int) -> list[bytes]:
        query = "SELECT signed FROM sigkiosk.decrees WHERE number >= %s ORDER BY number"
        return [signed for (signed,) in self._run(query, number)]

    def append_decree(self, number: int, signed: bytes) -> bool:
        query = "SELECT sigkiosk.append_decree(%s::integer, %s)"
        return bool(self._run(query, number, signed)[0][0])

    def apply(self, terminal: str, signed: bytes) -> None:
        query = """INSERT INTO sigkiosk.applications VALUES (%s, %s)
            ON CONFLICT (terminal) DO UPDATE SET signed = excluded.signed"""
        self._run(query, terminal, signed)

    def applications(self) -> dict[str, bytes]:
        return dict(self._run("SELECT terminal, signed FROM sigkiosk.applications"))

    def chains(self) -> dict[str, ChainHead]:
        rows = self._run("SELECT terminal, sequence, hash FROM sigkiosk.chains")
        return {terminal: ChainHead(sequence, end) for terminal, sequence, end in rows}

    def append(self, decrees: int, shipment: Shipment) -> bool:
        """False if the roster or the chain has moved on, and then nothing is written."""
        query = """SELECT sigkiosk.append_events(%s::integer, %s, %s::bigint, %s, %s, %s::integer,
            %s::text[], %b::bytea[], %b::bytea[], %s::text[], %s::text[])"""
        ((taken,),) = self._run(
            query,
            decrees,
            shipment.terminal,
            shipment.after.sequence,
            shipment.after.hash,
            shipment.last.hash,
            shipment.epoch,
            shipment.subjects,
            shipment.headers,
            shipment.bodies,
            shipment.tombstones,
            shipment.deleted,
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

    def parcels(self, after: int, up_to: int, but_for: Sequence[str]) -> list[Parcel]:
        query = f"""SELECT {_PARCEL}, body FROM (
                SELECT *, sum(octet_length(body)) OVER earlier AS bytes FROM (
                    SELECT * FROM sigkiosk.events
                    WHERE position > %s AND position <= %s AND terminal <> ALL (%s::text[])
                    ORDER BY position LIMIT {BATCH_EVENTS}
                ) AS page
                WINDOW earlier AS (ORDER BY position ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW)
            ) AS sized WHERE coalesce(bytes, 0) < {BATCH_BYTES} ORDER BY position"""
        return [Parcel(*row) for row in self._run(query, after, up_to, list(but_for))]

    def chain(self, terminal: str, after: int = 0, *, bodies: bool = False) -> Iterator[Parcel]:
        query = f"""SELECT {_PARCEL}, {"body" if bodies else "NULL"} FROM sigkiosk.events
            WHERE terminal = %s AND sequence > %s ORDER BY sequence LIMIT {BATCH_EVENTS}"""
        while page := [Parcel(*row) for row in self._run(query, terminal, after)]:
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

    def contacts(self) -> dict[str, Contact]:
        query = "SELECT terminal, version, seen, sequence, position, forked FROM sigkiosk.contacts"
        return {terminal: Contact(*contact) for terminal, *contact in self._run(query)}
