"""An open PDF, and the process that reads it for the kiosk.

A PDF is someone else's input, so only `worker` parses it, with bounded time and memory. The worker
gets a descriptor and never the bytes, and the kiosk never imports a PDF library.
"""

import hashlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, BinaryIO, Self

import msgspec

from kiosk.pdf import messages
from kiosk.pdf.errors import BadPlaceError, PdfTooLargeError, PdfWorkerError, UnusablePdfError
from kiosk.pdf.file_view import FileView
from kiosk.pdf.pages import MAX_BYTES, AskedPlace, Box, Contents, Picture, Place
from kiosk.pdf.verdict import FoundSeal

if TYPE_CHECKING:
    from kiosk.pdf.seal_key import SealKey
    from kiosk.pdf.signature import PlacedSignature

# The worker stops itself sooner. This is for one that no longer does as it is told.
_ANSWER_WITHIN_S = 90
_REFUSALS = {error.code: error for error in (BadPlaceError, PdfTooLargeError, UnusablePdfError)}


def memory_file() -> BinaryIO:
    """An empty file that has no name and is on no disk. Other systems than Linux have none."""
    if sys.platform != "linux":
        return tempfile.TemporaryFile()
    return os.fdopen(os.memfd_create("document"), "w+b")


class Document:
    """A PDF in a file, which is only read. The caller may close its own handle.

    Calls block, and threads take turns. A worker that has ended is replaced at the next call.
    """

    def __init__(self, file: IO[bytes]) -> None:
        file.flush()
        self._file = os.fdopen(os.dup(file.fileno()), "rb", buffering=0)
        self._turn = threading.Lock()
        self._closing = threading.Lock()
        try:
            self._worker = _Worker(self._file.fileno())
        except PdfWorkerError:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the worker. A call that another thread is in fails at once."""
        with self._closing:
            self._file.close()
            self._worker.kill()
        with self._turn:
            self._worker.close()

    def inspect(self) -> Contents:
        """The pages and signature fields. Refuses a file that cannot be signed soundly."""
        if (size := os.fstat(self._descriptor).st_size) > MAX_BYTES:
            raise PdfTooLargeError(
                f"the PDF has {size:,} bytes, and the limit is {MAX_BYTES // 2**20} MiB"
            )
        contents: Contents = self._ask(messages.Inspect(), Contents)
        return contents

    def resolve(self, asked: Sequence[AskedPlace]) -> tuple[Place, ...]:
        """Finds the places of all signers, in the order asked, and proves that they can be used."""
        try:
            places: tuple[Place, ...] = self._ask(messages.Resolve(tuple(asked)), tuple[Place, ...])
        except (OverflowError, UnicodeEncodeError):
            raise BadPlaceError("a place has a number or a character that no PDF has") from None
        return places

    def render(self, page: int, pixels_per_mm: float, part: Box | None = None) -> Picture:
        """A page, or a part of it, with the values of its form."""
        picture: Picture = self._ask(messages.Render(page, pixels_per_mm, part), Picture)
        return picture

    def prepare(self, places: Sequence[Place]) -> None:
        """Does ahead of time the part of `seal` that needs no ink."""
        self._ask(messages.Prepare(tuple(places)), None)

    def seal(
        self,
        signatures: Sequence["PlacedSignature"],
        key: "SealKey",
        receipts: Sequence[str],
        utc_ms: int | None,
        pen_data_key: str | None = None,
    ) -> bytes:
        """The bytes that make this file the signed PDF, when they are added to its end.

        Give no `utc_ms` unless the clock is trusted. `verdict.judge` says what receipts must claim.
        """
        pen_data: tuple[bytes, ...] = ()
        if pen_data_key:
            sha256 = hashlib.file_digest(FileView(self._descriptor), "sha256").hexdigest()
            pen_data = tuple(one.pen_data(pen_data_key, sha256) for one in signatures)
        drawings = tuple(one.drawing() for one in signatures)
        enclosures = messages.Enclosures(tuple(receipts), pen_data)
        request = messages.Seal(drawings, enclosures, key.chain_der, utc_ms)
        update: bytes = self._ask(request, bytes, key)
        return update

    def seals(self) -> tuple[FoundSeal, ...]:
        """The seals that carry receipts, oldest first, for `verdict.judge`."""
        seals: tuple[FoundSeal, ...] = self._ask(messages.FindSeals(), tuple[FoundSeal, ...])
        return seals

    @property
    def _descriptor(self) -> int:
        if self._file.closed:
            raise PdfWorkerError("the document has been closed")
        return self._file.fileno()

    def _ask(self, request: messages.Request, kind: Any, key: "SealKey | None" = None) -> Any:
        with self._turn:
            worker = self._running_worker()
            try:
                reply = worker.exchange(request)
                while key and isinstance(reply, messages.ToSign):
                    reply = worker.exchange(key.sign(reply.data))
                if isinstance(reply, messages.Done):
                    return msgspec.msgpack.decode(reply.result, type=kind)
            except (OSError, EOFError, msgspec.DecodeError) as error:
                raise worker.failure(error) from None
            if isinstance(reply, messages.WorkerRefusal):
                refusal = _REFUSALS.get(reply.code, UnusablePdfError)(reply.message)
                if isinstance(refusal, BadPlaceError):
                    refusal.place = reply.place
                raise refusal
            raise worker.failure(None)

    def _running_worker(self) -> "_Worker":
        with self._closing:
            descriptor = self._descriptor
            if self._worker.has_ended:
                self._worker.close()
                self._worker = _Worker(descriptor)
            return self._worker


class _Worker:
    """One worker process, and the kiosk's end of its socket."""

    def __init__(self, descriptor: int) -> None:
        self._connection, theirs = socket.socketpair()
        self._connection.settimeout(_ANSWER_WITHIN_S)
        descriptors = theirs.fileno(), descriptor
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "kiosk.pdf.worker", *map(str, descriptors)],
                pass_fds=descriptors,
                # It gets none of the kiosk's variables, and what it prints could quote the file.
                env={"PYTHONPATH": str(Path(__file__).parents[2]), "PATH": os.defpath},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            self._connection.close()
            raise PdfWorkerError(f"the PDF reader could not be started: {error}") from None
        finally:
            theirs.close()

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def exchange(self, message: object) -> messages.Reply:
        messages.send(self._connection, message)
        reply: messages.Reply = messages.receive(self._connection, messages.Reply)
        return reply

    def failure(self, error: Exception | None) -> Exception:
        """Ends a worker that gave no proper answer, and says whether the file is to blame."""
        if isinstance(error, EOFError | ConnectionError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
        self.close()
        status = self._process.returncode
        if isinstance(error, TimeoutError) or -status in (signal.SIGALRM, signal.SIGPROF):
            return UnusablePdfError("the PDF takes too long to read or to draw")
        # PDFium ends with one of these both when it crashes and when it runs out of memory.
        if -status in (
            signal.SIGABRT,
            signal.SIGBUS,
            signal.SIGILL,
            signal.SIGSEGV,
            signal.SIGTRAP,
        ):
            return UnusablePdfError("the PDF is damaged, or needs too much memory to draw")
        return PdfWorkerError(f"the PDF reader stopped with status {status}")

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._connection.close()
