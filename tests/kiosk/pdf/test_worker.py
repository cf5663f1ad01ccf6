"""The worker is a process of its own, and nothing that happens to it harms the kiosk."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from kiosk.pdf.document import Document, memory_file
from kiosk.pdf.errors import PdfTooLargeError, PdfWorkerError, UnusablePdfError
from kiosk.pdf.pages import MAX_BYTES
from tests.kiosk.pdf.support import (
    NOON_MS,
    agreement,
    assert_others_accept,
    box,
    key,
    needs_poppler,
    opened,
    signatures_in,
)


def worker_of(document):
    return document._worker._process


@needs_poppler
def test_it_is_bounded_and_is_replaced_when_it_ends(tmp_path):
    with opened(data := agreement(), own_process=True) as document:
        places = document.resolve([box()])
        first = worker_of(document)
        limits = " ".join(Path(f"/proc/{first.pid}/limits").read_text().split())
        assert "Max file size 0 0" in limits
        assert f"Max address space {768 * 2**20}" in limits
        first.kill()
        first.wait()
        update = document.seal(signatures_in(places), key(), ["receipt"], NOON_MS)
        second = worker_of(document)
    assert second.poll() is not None
    assert_others_accept(data + update, tmp_path)
    with pytest.raises(PdfWorkerError, match="closed"):
        document.inspect()


@pytest.mark.parametrize(
    ("ending", "cause"),
    [(signal.SIGPROF, "takes too long"), (signal.SIGTRAP, "too much memory")],
)
def test_the_way_it_ended_names_the_cause(ending, cause):
    with opened(agreement(), own_process=True) as document:
        pid = worker_of(document).pid
        os.kill(pid, signal.SIGSTOP)
        threading.Timer(
            0.3, lambda: [os.kill(pid, one) for one in (ending, signal.SIGCONT)]
        ).start()
        with pytest.raises(UnusablePdfError, match=cause):
            document.inspect()


def test_closing_ends_a_call_that_is_waiting():
    with opened(agreement(), own_process=True) as document:
        os.kill(worker_of(document).pid, signal.SIGSTOP)
        threading.Timer(0.1, document.close).start()
        with pytest.raises(PdfWorkerError):
            document.inspect()


def test_a_file_past_the_limit_is_refused_unread():
    with memory_file() as file:
        file.truncate(MAX_BYTES + 1)
        with Document(file) as document, pytest.raises(PdfTooLargeError, match="100 MiB"):
            document.inspect()


def test_the_kiosks_side_imports_no_pdf_library():
    program = (
        "import sys, kiosk.pdf.document, kiosk.pdf.signature, kiosk.pdf.seal_key;"
        "sys.exit(any(name.startswith(('pyhanko', 'pypdfium2')) for name in sys.modules))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
