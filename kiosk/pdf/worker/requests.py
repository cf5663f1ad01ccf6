"""The worker's loop: it answers the kiosk's requests about one PDF until the socket closes."""

import socket
from collections.abc import Callable
from functools import cached_property

import msgspec

from kiosk.errors import RefusedError
from kiosk.pdf import messages
from kiosk.pdf.errors import BadPlaceError, UnusablePdfError
from kiosk.pdf.pages import Contents
from kiosk.pdf.worker import limits
from kiosk.pdf.worker.original import Original
from kiosk.pdf.worker.places import resolve
from kiosk.pdf.worker.sealing import Sealer, seal
from kiosk.pdf.worker.seals import find_seals
from kiosk.pdf.worker.trial import TrialSeals

_MAX_CAUSE = 200


def serve(connection: socket.socket, descriptor: int) -> None:
    def have_signed(data: bytes) -> bytes:
        messages.send(connection, messages.ToSign(data))
        signature: bytes = messages.receive(connection, bytes)
        return signature

    handler = Handler(descriptor, have_signed)
    while True:
        limits.start_waiting()
        try:
            request = messages.receive(connection, messages.Request)
        except EOFError:
            return
        limits.start_request()
        messages.send(connection, handler.reply_to(request))


class Handler:
    """The file, and what has been learnt about it so far."""

    def __init__(self, descriptor: int, sign: Callable[[bytes], bytes]) -> None:
        self._descriptor = descriptor
        self._sign = sign

    @cached_property
    def _original(self) -> Original:
        return Original(self._descriptor)

    @cached_property
    def _trials(self) -> TrialSeals:
        return TrialSeals(self._original)

    def reply_to(self, request: messages.Request) -> messages.Reply:
        try:
            return messages.Done(msgspec.Raw(msgspec.msgpack.encode(self._answer(request))))
        except BadPlaceError as error:
            return messages.WorkerRefusal(error.code, str(error), error.place)
        except RefusedError as error:
            return messages.WorkerRefusal(error.code, str(error))
        except MemoryError:
            return messages.WorkerRefusal(
                UnusablePdfError.code, "the PDF needs too much memory to read"
            )
        except Exception as error:  # The libraries raise every kind of error for a damaged file.
            cause = f"{type(error).__name__}: {ascii(str(error))[1:-1]}"[:_MAX_CAUSE]
            return messages.WorkerRefusal(UnusablePdfError.code, f"the PDF is damaged ({cause})")

    def _answer(self, request: messages.Request) -> object:
        match request:
            case messages.Inspect():
                self._trials.try_any_place()
                original = self._original
                return Contents(original.sha256(), original.page_sizes(), original.fields)
            case messages.Resolve(asked):
                places = resolve(self._original, asked)
                self._trials.method_for(places)
                return places
            case messages.Render(page, pixels_per_mm, part):
                return self._original.viewer.render(page, pixels_per_mm, part)
            case messages.Prepare(places):
                self._trials.method_for(places)
                self._original.read_copy_ahead()
                return None
            case messages.Seal(drawings, enclosures, chain_der, utc_ms):
                method = self._trials.method_for([at for one in drawings for at in one.places])
                sealer = Sealer(chain_der, self._sign, utc_ms)
                return seal(self._original, drawings, enclosures, sealer, method)
            case messages.FindSeals():
                return find_seals(self._descriptor)
