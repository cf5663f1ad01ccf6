"""The pad's end of a serial cable: a pty, or a pair of sockets on a system that has none."""

import os
import select
import socket
from contextlib import suppress
from pathlib import Path
from typing import cast

import serial

from drivers.links.link import READ_WAIT_S
from drivers.links.serial_port import open_port

_CHUNK_BYTES = 4096


class PtyWire:
    """A serial cable made of a pty."""

    def __init__(self, path: Path) -> None:
        import tty

        # Holding the host's end open too keeps ours readable while no host has it.
        self._ours, self._hosts = os.openpty()
        tty.setraw(self._hosts)
        os.set_blocking(self._ours, False)
        self._path = path
        path.symlink_to(os.ttyname(self._hosts))

    def open_port(self, baud: int) -> serial.Serial:
        return open_port(str(self._path), baud)

    def fileno(self) -> int:
        return self._ours

    def is_at(self, baud: int) -> bool:
        import termios

        speed = termios.tcgetattr(self._ours)[5]
        return bool(speed == getattr(termios, f"B{baud}", speed))

    def read(self) -> bytes:
        return os.read(self._ours, _CHUNK_BYTES)

    def write(self, data: bytes) -> int:
        return os.write(self._ours, data)

    def close(self) -> None:
        self._path.unlink()
        os.close(self._ours)
        os.close(self._hosts)


class SocketWire:
    """A serial cable made of two sockets."""

    def __init__(self) -> None:
        self._ours, self._hosts = socket.socketpair()
        self._ours.setblocking(False)
        self._port: _SocketPort | None = None

    def open_port(self, baud: int) -> serial.Serial:
        self._port = _SocketPort(self._hosts.dup(), baud)
        return cast(serial.Serial, self._port)

    def fileno(self) -> int:
        return self._ours.fileno()

    def is_at(self, baud: int) -> bool:
        return self._port is not None and self._port.baudrate == baud

    def read(self) -> bytes:
        return self._ours.recv(_CHUNK_BYTES)

    def write(self, data: bytes) -> int:
        return self._ours.send(data)

    def close(self) -> None:
        self._ours.close()
        self._hosts.close()


class _SocketPort:
    """As much of pyserial's port as our link uses."""

    def __init__(self, end: socket.socket, baud: int) -> None:
        self._end = end
        self.baudrate = baud

    @property
    def in_waiting(self) -> int:
        ready = select.select([self._end], [], [], 0)[0]
        return len(self._end.recv(_CHUNK_BYTES, socket.MSG_PEEK)) if ready else 0

    def read(self, size: int) -> bytes:
        if not size or not select.select([self._end], [], [], READ_WAIT_S)[0]:
            return b""
        if not (data := self._end.recv(size)):
            raise serial.SerialException("the pad hung up")
        return data

    def write(self, data: bytes) -> None:
        self._end.sendall(data)

    def reset_input_buffer(self) -> None:
        while waiting := self.in_waiting:
            self._end.recv(waiting)

    def close(self) -> None:
        with suppress(OSError):
            self._end.close()
