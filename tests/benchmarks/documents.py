"""Times the sealing of PDFs against pyHanko's own, and measures the memory that it takes.

    python tests/benchmarks/documents.py [FILE.pdf ...]

Each file, and three made here, is signed by two people. Our time runs from their raw ink to the
finished update, in a worker that was started and prepared while they read. pyHanko's is one visible
seal of the same file, made in place on a file in memory, with its imports and caches warm.
"""

import io
import re
import statistics
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import signers
from pyhanko.sign.fields import SigFieldSpec, SigSeedSubFilter

from kiosk.errors import RefusedError
from kiosk.pdf.document import Document, memory_file
from kiosk.pdf.pages import AskedPlace
from kiosk.pdf.worker.sealing import Sealer
from kiosk.process import give_back_memory
from tests.kiosk.pdf import support

ROUNDS = 9
PAGES_SHOWN = 200
# As long as two signers' receipts and the request's.
RECEIPTS = ["r" * 1500] * 3


def text(pages):
    lines = (support.text_at(60, y, "The borrower shall pay. " * 4) for y in range(99, 799, 14))
    return support.agreement([""] * pages, content="".join(lines))


def scan(pages):
    """Each page is its own JPEG of about 490 kB."""
    grain = np.random.default_rng(0).normal(235, 13, (1754, 1240)).clip(0, 255).astype(np.uint8)
    Image.fromarray(grain).save(jpeg := io.BytesIO(), "JPEG", quality=75)
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {pages}/MediaBox[0 0 595 842]>>",
        ("", b"595 0 0 842 0 0 cm /I Do"),
    ]
    image = "/Subtype/Image/Width 1240/Height 1754/ColorSpace/DeviceGray/BitsPerComponent 8"
    for n in range(pages):
        resources = f"/Resources<</XObject<</I {5 + 2 * n} 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents 3 0 R{resources}>>")
        objects.append((f"{image}/Filter/DCTDecode", jpeg.getvalue()))
    return support.pdf_of(objects)


def mib(pid, name):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def ms(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def pyhanko_seal(file):
    key, length = support.key(), file.seek(0, io.SEEK_END)
    writer = IncrementalPdfFileWriter(file, strict=False)
    if writer.prev.encrypted:
        writer.encrypt("")
    metadata = signers.PdfSignatureMetadata("Peer", subfilter=SigSeedSubFilter.PADES)
    spec = SigFieldSpec("Peer", box=(50, 50, 220, 120))
    sealer = Sealer(key.chain_der, key.sign, support.NOON_MS)
    signers.PdfSigner(metadata, sealer, new_field_spec=spec).sign_pdf(writer, in_place=True)
    file.truncate(length)


def measure(name, make):
    with memory_file() as file:
        size = file.write(make())
        give_back_memory()
        Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
        before = mib("self", "VmRSS")
        with Document(file) as document:
            contents = document.inspect()
            free = [AskedPlace(field=one.name) for one in contents.fields if not one.signed]
            boxes = support.box(20, 130), support.box(100, 160, page=len(contents.pages))
            places = document.resolve(free[:2] if len(free) > 1 else boxes)
            pages = range(1, min(len(contents.pages), PAGES_SHOWN) + 1)
            scale = 800 / contents.pages[0].height
            drawing = statistics.median(ms(partial(document.render, n, scale)) for n in pages)
            signatures = support.signatures_in(places)
            seal = partial(document.seal, signatures, support.key(), RECEIPTS, support.NOON_MS)
            seal()
            kiosk = mib("self", "VmHWM") - before
            ours, theirs = [], []
            for number in range(ROUNDS):
                # New captions, since the worker keeps the letters of those that it has drawn.
                signatures[:] = (
                    replace(one, caption=[f"{line[:-1]}{number}" for line in one.caption])
                    for one in signatures
                )
                document.prepare(places)
                ours.append(ms(seal))
                theirs.append(ms(partial(pyhanko_seal, file)))
            worker = mib(document._worker._process.pid, "VmHWM")
    ours, theirs = statistics.median(ours), statistics.median(theirs)
    print(
        f"{name:24}{size / 1e6:7.2f}{drawing:9.0f}{ours:9.0f}{theirs:12.0f}{ours / theirs:7.2f}"
        f"{worker:12.0f}{kiosk:11.1f}"
    )


def main():
    support.signatures_in([None, None]), support.key()
    print(f"{'':24}     MB  page ms  seal ms  pyHanko ms  ratio  worker MiB  kiosk MiB")
    made = {
        "200 scans": partial(scan, 200),
        "1 page of text": partial(text, 1),
        "500 pages of text": partial(text, 500),
    }
    for name, make in (
        made | {one.name: one.read_bytes for one in map(Path, sys.argv[1:])}
    ).items():
        try:
            measure(name, make)
        except RefusedError as error:
            print(f"{name:24}refused: {error}")


if __name__ == "__main__":
    main()
