"""Runs the rig's commands in the guest, which has no network: a JSON line each way."""

import json
import subprocess
import time
from pathlib import Path


def port():
    for name in Path("/sys/class/virtio-ports").glob("*/name"):
        if name.read_text().strip() == "agent":
            return Path("/dev", name.parent.name)
    return None


while not port():
    time.sleep(0.5)
with port().open("r+b", buffering=0) as wire:
    heard = b""
    while True:
        if not (more := wire.read(65536)):
            heard = b""  # the host has hung up
            time.sleep(0.5)
        *lines, heard = (heard + more).split(b"\n")
        for order in map(json.loads, lines):
            done = subprocess.run(
                ["sh", "-ec", order["command"]],
                input=order["input"].encode(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            said = done.stdout.decode(errors="replace")
            answer = json.dumps({"id": order["id"], "status": done.returncode, "output": said})
            unsent = f"\n{answer}\n".encode()
            while unsent:
                unsent = unsent[wire.write(unsent) :]
