"""The framing of every serial pad: only a packet's first byte has its top bit set."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator

from drivers.pen import PadInfo
from drivers.protocols.decoder import Decoder

_PIECE = re.compile(rb"[\x80-\xff][\x00-\x7f]*|[\x00-\x7f]+")


class Framer:
    """Cuts a stream into packets, however it arrives.

    `lengths` gives the lengths, shortest first, that a packet with this start may have. The
    packet is handed over at the shortest. `skip` is told of bytes that fit no packet.
    """

    def __init__(
        self, lengths: Callable[[bytes], tuple[int, ...]], skip: Callable[[int], None]
    ) -> None:
        self._lengths_of = lengths
        self._skip = skip
        self._unfinished = b""
        self._lengths: tuple[int, ...] = (0,)
        self._surplus = 0

    def packets(self, data: bytes) -> Iterator[bytes]:
        for piece in _PIECE.findall(data):
            if piece[0] & 0x80:
                if self._unfinished:
                    self._skip(len(self._unfinished))
                elif self._lengths[0] + self._surplus not in self._lengths:
                    self._skip(self._surplus)
                self._unfinished = piece
            elif self._unfinished:
                self._unfinished += piece
            else:
                self._surplus += len(piece)
                continue
            self._lengths = self._lengths_of(self._unfinished)
            self._surplus = len(self._unfinished) - self._lengths[0]
            if self._surplus >= 0:
                packet, self._unfinished = self._unfinished[: self._lengths[0]], b""
                yield packet


class FramedDecoder(Decoder):
    def __init__(self, pad: PadInfo) -> None:
        super().__init__(pad)
        self._framer = Framer(self._lengths, self._skip)

    def _decode(self, data: bytes, arrival_s: float) -> None:
        for packet in self._framer.packets(data):
            self._time_s = arrival_s
            self._packet(packet)

    @abstractmethod
    def _lengths(self, start: bytes) -> tuple[int, ...]: ...

    @abstractmethod
    def _packet(self, b: bytes) -> None: ...
