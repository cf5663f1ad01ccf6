"""Loads the service and waits. When told, it checks the store and writes until the power goes."""

import fcntl
import json
import os
import pwd
import random
import traceback
from pathlib import Path

from kiosk import host
from kiosk.store import database
from tests.benchmarks import kills

RNDRESEEDCRNG = 0x5207


def _unsynced(path, connect=database.connect):
    db = connect(path)
    db.execute("PRAGMA synchronous=OFF")
    return db


def say(*said):
    os.write(acks, f"{json.dumps(said)}\n".encode())


acks = os.open("/dev/virtio-ports/acks", os.O_WRONLY)
try:
    kills.STEPS["document"] = 0  # Each would start a PDF worker, which is slow to emulate.
    kills.warm_up()
    say("loaded")
    order = json.loads(Path("/run/order").read_text())
    # Every resumed guest would otherwise draw the same random numbers, and so the same UUIDs.
    with Path("/dev/urandom").open("wb", buffering=0) as pool:
        pool.write(order["seed"].encode())
        fcntl.ioctl(pool, RNDRESEEDCRNG)
    user = pwd.getpwnam(host.USER)
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
    kills.check(host.DATA, order["acknowledged"])
    if order["unsynced"]:
        database.connect = _unsynced
    say("checked")
    kills.work(host.DATA, random.Random(order["seed"]), say)
except Exception:
    say("failed", traceback.format_exc())
