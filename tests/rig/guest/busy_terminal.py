"""Loads the service and waits. When told, it checks the store and writes until the power goes."""

import json
import os
import pwd
import random
import traceback
from pathlib import Path

from kiosk.appliance import layout
from kiosk.store import database
from tests.benchmarks import kills


def _unsynced(path, connect=database.connect):
    db = connect(path)
    db.execute("PRAGMA synchronous=OFF")
    return db


def say(*said):
    os.write(acks, f"{json.dumps(said)}\n".encode())


acks = os.open("/dev/virtio-ports/acks", os.O_WRONLY)
user = pwd.getpwnam(layout.USER)
os.setgid(user.pw_gid)
os.setuid(user.pw_uid)
try:
    kills.warm_up()
    say("loaded")
    order = json.loads(Path("/run/order").read_text())
    kills.check(layout.DATA, order["acknowledged"])
    if order["unsynced"]:
        database.connect = _unsynced
    say("checked")
    kills.work(layout.DATA, random.Random(order["seed"]), say)
except Exception:
    say("failed", traceback.format_exc())
