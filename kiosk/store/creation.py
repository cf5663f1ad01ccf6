"""Making a store, but never in place of one that was lost."""

import os
from contextlib import suppress
from pathlib import Path

from kiosk.store import database, files, schema
from kiosk.store.clock import Clock, Timeline
from kiosk.store.connections import Connections
from kiosk.store.errors import StoreDamagedError, StoreMissingError
from kiosk.store.keys.identity import Identity
from kiosk.store.keys.keyring import Keyring
from kiosk.store.keys.master_key import KeyFile
from kiosk.store.log.facts import StoreCreatedFacts
from kiosk.store.log.log import ChainHead
from kiosk.store.tables.local import LocalValues
from kiosk.store.tables.subjects import SubjectKind
from kiosk.store.transaction import NOTES, Transaction
from models.formats.atomic import give_to_folder_owner


def missing(folder: Path) -> StoreMissingError:
    return StoreMissingError(
        f"there is no store in {folder}: `sigkiosk setup`, `enroll`, `run` or `serve` makes one,"
        " and --data names another folder"
    )


def require_database(folder: Path, create: bool) -> None:
    """Raises unless the folder has a database. With `create`, it makes an empty one if need be."""
    path = folder / files.DATABASE
    was_made = (folder / files.PUBLIC_KEY).exists()
    if path.exists():
        # SQLite would take an emptied file for a new database, and delete its write-ahead log.
        if was_made and not path.stat().st_size:
            raise StoreDamagedError("the database is empty")
    elif was_made:
        raise StoreMissingError(
            f"{path} is gone: `sigkiosk restore` brings back a backup. To start afresh,"
            " use an empty folder"
        )
    elif not create:
        raise missing(folder)
    else:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Never opened if it exists: closing a descriptor would drop this process's SQLite locks.
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            give_to_folder_owner(path, folder)


def initialise(connections: Connections, key_file: KeyFile, clock: Clock) -> None:
    """Gives an empty database its tables, its keys and its first event."""
    database.use_write_ahead_log(connections.writer, key_file.folder)
    with connections.writing() as db:
        if schema.schema_version(db):  # Another process was first.
            return
        schema.migrate(db)
        identity = Identity.new()
        keyring = Keyring(db, key_file.key_for_new_store(identity.terminal))
        local = LocalValues(db, keyring, keyring.add(SubjectKind.TERMINAL))
        local.put("identity", identity)
        local.put(NOTES, keyring.add(SubjectKind.TERMINAL))
        local.put("head", ChainHead())
        local.put("timeline", Timeline())
        tx = Transaction(db, keyring, local, identity, clock)
        tx.note(StoreCreatedFacts())
        tx.log.save()
