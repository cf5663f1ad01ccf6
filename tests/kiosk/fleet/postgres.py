"""A PostgreSQL of the tests' own, on loopback, in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg

PASSWORD = "Hunter2-of-the-hub"


def find_programs():
    """Debian keeps them off the PATH. None if there are none."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).resolve().parent if found else None


class Postgres:
    """Without `durable` it skips fsync, which still survives any kill of the server."""

    def __init__(self, folder, durable):
        self.folder, self._programs = folder, find_programs()
        self._numbers = count()
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self.give(folder)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        # With no locale its encoding is SQL_ASCII, as on a minimal Debian.
        initdb = [self._programs / "initdb", "-N", "-U", "postgres", "--no-locale"]
        methods = ["--auth-local=trust", "--auth-host=scram-sha-256"]
        subprocess.run([*initdb, *methods, "data"], check=True, **self._how(subprocess.DEVNULL))
        self.settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": folder,
            "fsync": "on" if durable else "off",
            "max_connections": 250,
        }
        self.start()
        self.sql(f"CREATE ROLE branch LOGIN PASSWORD '{PASSWORD}'")

    def give(self, path):
        if self._user:
            shutil.chown(path, self._user)

    def _how(self, output):
        return {"user": self._user, "cwd": self.folder, "stdout": output, "stderr": output}

    def start(self):
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        with (self.folder / "log").open("ab") as log:
            command = [self._programs / "postgres", "-D", "data", *settings]
            self.process = subprocess.Popen(command, **self._how(log))
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.sql("SELECT 1")
            except psycopg.OperationalError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()) from None
                time.sleep(0.05)

    def stop(self):
        """As in a crash: there is no checkpoint, and the next start replays the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def connect(self, database="postgres"):
        where = {"host": str(self.folder), "port": self.port, "dbname": database}
        return psycopg.connect(**where, user="postgres", client_encoding="UTF8", autocommit=True)

    def sql(self, query, *values, database="postgres"):
        with self.connect(database) as db:
            cursor = db.execute(query, values or None)
            return cursor.fetchall() if cursor.description else []

    def new_database(self, like="template1"):
        name = f"hub{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} OWNER branch TEMPLATE {like}")
        return name

    def url(self, database):
        return f"postgresql://branch:{PASSWORD}@127.0.0.1:{self.port}/{database}"


@contextmanager
def running_postgres(durable=False):
    # Not under pytest's folder, which the user postgres may not enter.
    with tempfile.TemporaryDirectory(prefix="hub-") as folder:
        server = Postgres(Path(folder), durable)
        try:
            yield server
        finally:
            server.stop()
