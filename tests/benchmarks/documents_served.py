"""Times PDFs through the till API of `demo --serve`, and measures what they add to the kiosk.

    python -m tests.benchmarks.documents_served [FILE.pdf ...]

The demo's two customers read each file to its end and sign it. "Seal" runs from the answer that
has the outcome to the first byte of the signed file. "Added" is the kiosk's peak over its memory
before the upload, once it has served one small document.
"""

import statistics
import sys
import time
from functools import partial
from pathlib import Path

from kiosk.pdf.document import memory_file
from tests.benchmarks.documents import mib, ms, pyhanko_seal, scan, text
from tests.kiosk.api.support import Caller, eventually, served_demo


def sign(till, pdf):
    """Gives the ms that the upload, the request, the seal and the download took."""
    at = [time.perf_counter()]
    sent = till.post("/v1/documents", content=pdf, headers={"Content-Type": "application/pdf"})
    document = sent.raise_for_status().json()
    at.append(time.perf_counter())
    fields = [{"field": one["name"]} for one in document["fields"] if not one["signed"]]
    boxes = [{"page": 1, "box_mm": [left, 130, 60, 25]} for left in (20, 100)]
    places = fields if len(fields) > 1 else boxes
    signers = [{"signer": str(1001 + n), "places": [places[n]]} for n in range(2)]
    request = till.create(document=document["id"], signers=signers)
    at.append(time.perf_counter())
    while not request["outcome"]:
        request = till.read(request, wait=60)
    at.append(time.perf_counter())
    with till.stream("GET", f"/v1/requests/{request['id']}/document.pdf") as answer:
        at.append(time.perf_counter())
        signed = answer.raise_for_status().read()
    at.append(time.perf_counter())
    assert signed.startswith(pdf)
    return [(at[step + 1] - at[step]) * 1000 for step in (0, 1, 3, 4)]


def measure(till, pid, name, pdf):
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # Starts the peak afresh.
    before = mib(pid, "VmRSS")
    upload, request, seal, download = sign(till, pdf)
    added = mib(pid, "VmHWM") - before
    with memory_file() as file:
        file.write(pdf)
        theirs = statistics.median(ms(partial(pyhanko_seal, file)) for _ in range(5))
    times = "".join(f"{one:10.0f}" for one in (upload, request, download, seal, theirs))
    print(f"{name:20}{len(pdf) / 1e6:7.2f}{times}{seal / theirs:7.2f}{added:7.1f}", flush=True)


def main():
    files = {
        "1 page of text": partial(text, 1),
        "200 scans": partial(scan, 200),
        **{one.name: one.read_bytes for one in map(Path, sys.argv[1:])},
    }
    with served_demo() as demo, Caller(demo["address"], demo["token"]) as till:
        eventually(lambda: till.get("/v1/status").json()["ready"])
        sign(till, text(2))
        steps = "".join(f"{one:>10}" for one in ("upload", "request", "fetch", "seal", "pyHanko"))
        print(f"{'Times in ms':20}{'MB':>7}{steps}  ratio  added MiB")
        for name, make in files.items():
            measure(till, demo["pid"], name, make())


if __name__ == "__main__":
    main()
