"""A worker's process. It answers calls from its standard input, until that closes."""

import os
import pickle
import resource
import select
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO

from pydantic import BaseModel

from kiosk.api.messages.remote import (
    EnrolmentForm,
    RemoteEnrolment,
    RemoteVerification,
    VerificationForm,
)
from kiosk.api.remote.forms import read_form
from kiosk.api.remote.protocol import LENGTH, RemoteCall, WorkerReply, WorkerStart
from kiosk.errors import KioskError
from kiosk.host import become_worker
from kiosk.kernels import prepare_numba
from kiosk.process import freeze_gc_after
from kiosk.service.errors import BadValueError, UnusableFileError, UnusablePictureError
from kiosk.service.service import Service
from kiosk.service.visits.visit import VisitKind
from models.formats.files import read_ink, read_signature
from models.formats.picking import SignaturePicker
from models.ink.ink import UnusableInkError

_MEMORY_BYTES = 3 * 2**30
_READING_CPU_S = 40
# Loading a signer is a quarter of a verdict's work, and a batch has many files from the same few.
_SIGNERS_KEPT_READY = 128
# It does not hear of an erasure or of a learned reference, so it keeps no template for longer.
_FORGET_EVERY_S = 60


def main(calls: BinaryIO, replies: BinaryIO) -> None:
    def reply(work: Callable[[], bytes]) -> None:
        content = pickle.dumps(_reply_from(work))
        replies.write(LENGTH.pack(len(content)) + content)
        replies.flush()

    start: WorkerStart = pickle.load(calls)
    become_worker(start.niceness)
    with suppress(ValueError):  # It is lower already.
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    with start.open_service(settings=start.settings) as service:
        reply(partial(_warm_up, service))
        while True:
            until_s = time.monotonic() + _FORGET_EVERY_S
            while (left_s := until_s - time.monotonic()) > 0:
                if select.select([calls], [], [], left_s)[0]:
                    call: RemoteCall = pickle.load(calls)
                    reply(partial(_answer, service, call, calls.read(call.form_bytes)))
            service.signers.forget()


def _warm_up(service: Service) -> bytes:
    with freeze_gc_after():
        prepare_numba()
        service.warm_up()
    service.signers.keep_ready(_SIGNERS_KEPT_READY)
    return b""


def _reply_from(work: Callable[[], bytes]) -> WorkerReply:
    try:
        return WorkerReply(work())
    except KioskError as error:
        return WorkerReply(error=(type(error), error.args))
    except UnusableInkError as error:
        return WorkerReply(error=(UnusableFileError, (str(error),)))
    except Exception as error:
        # Not its text, which may quote a name.
        where = "".join(traceback.format_tb(error.__traceback__))
        return WorkerReply(traceback=f"{type(error).__name__}\n{where}")


def _answer(service: Service, call: RemoteCall, body: bytes) -> bytes:
    if call.settings:
        service.change_settings(call.settings)
    work = _enrol if call.kind is VisitKind.ENROL else _verify
    answer: BaseModel = work(service, call, body)
    return answer.model_dump_json().encode()


def _verify(service: Service, call: RemoteCall, body: bytes) -> RemoteVerification:
    with _reading():
        form, (file, *more) = read_form(body, call.boundary, VerificationForm)
        if more:
            raise BadValueError("file: a verification takes one")
        with _showing_a_refusal(or_unclear=True) as picker:
            ink = read_signature(file.name, form.parsed_region(), data=file.data, picker=picker)
    visit = service.back_office.verify(call.token, form.for_service(call.key), ink, picker.preview)
    return RemoteVerification.of(visit)


def _enrol(service: Service, call: RemoteCall, body: bytes) -> RemoteEnrolment:
    with _reading():
        form, files = read_form(body, call.boundary, EnrolmentForm)
        inks = []
        for file in files:
            with _showing_a_refusal() as picker:
                inks.append(
                    read_ink(file.name, form.parsed_region(), data=file.data, picker=picker)
                )
    names = [file.name for file in files]
    visit, review = service.back_office.enrol(
        call.token, form.signer, inks, name=form.name, file_names=names, key=call.key
    )
    with suppress(Exception):  # The enrolment stands, and the first verdict can build it.
        service.signers.prepare(form.signer)
    return RemoteEnrolment.of(visit, review, names)


@contextmanager
def _showing_a_refusal(*, or_unclear: bool = False) -> Iterator[SignaturePicker]:
    """Shows the caller what was found in their own picture, so that they can give a region."""
    picker = SignaturePicker(or_unclear=or_unclear)
    try:
        yield picker
    except UnusableInkError as error:
        if preview := picker.preview():
            raise UnusablePictureError(str(error), preview) from None
        raise


@contextmanager
def _reading() -> Iterator[None]:
    """Bounds the reading of a form. Past its time, the kernel ends the process."""
    signal.setitimer(signal.ITIMER_PROF, _READING_CPU_S)
    try:
        yield
    except MemoryError:
        raise UnusableFileError("a file needs too much memory to read") from None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    # The replies get a descriptor of their own, so that a library which prints cannot spoil one.
    with os.fdopen(os.dup(1), "wb") as own_output, suppress(EOFError):
        os.dup2(2, 1)
        main(sys.stdin.buffer, own_output)
