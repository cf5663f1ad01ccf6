"""An emulated serial pad that runs in real time, and its cable: a pty, or a pair of sockets."""

import os
import select
import socket
import tempfile
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, cast

import serial

from drivers.emulators.device import Device, ticks
from drivers.emulators.wacom import Wacom4Device
from drivers.families import FAMILIES, Connection
from drivers.links.link import READ_WAIT_S, unplugged
from drivers.links.serial_port import SerialPort, open_port
from drivers.pen import PenSample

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


class _PromptPort(SerialPort):
    def pause(self, seconds: float) -> None:
        """An emulator needs no time to reset."""


class EmulatedPad:
    """An emulated serial pad that runs in real time.

    Plugged in and running from the start. Any thread may call it.

    A reader takes `connect`. Another process opens `name`, which needs a pty.
    """

    def __init__(self, device: Device | None = None, use_pty: bool = hasattr(os, "openpty")):
        self.device = device or Wacom4Device()
        self._use_pty = use_pty
        self._folder = tempfile.TemporaryDirectory(prefix="sigkiosk-pad-")
        self.path = Path(self._folder.name, "tty")
        self.name = f"{self.device.kind}:{self.path}"
        self._changed = threading.Condition()
        self._script: deque[PenSample | None] = deque()
        self._playing = 0  # how many of the script's first ticks come from `play`
        self._pen: PenSample | None = None
        self._unsent = bytearray()
        self._tick_s = 0.0
        self._wire: PtyWire | SocketWire | None = None
        self.plug_in()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.unplug()
        self._folder.cleanup()

    def connect(self) -> Connection:
        """Through the real driver and its whole greeting."""
        with self._changed:
            if self._wire is None:
                raise unplugged(str(self.path))
            link = _PromptPort(self._wire.open_port(self.device.baud), str(self.path))
        connection = Connection(FAMILIES[self.device.kind], link)
        with self._changed:
            self._listen()  # so that what is played next finds the pad set up
        return connection

    def plug_in(self) -> None:
        with self._changed:
            if self._wire is None:
                self._wire = PtyWire(self.path) if self._use_pty else SocketWire()
                self._bell, woken = socket.socketpair()
                self._bell.setblocking(False)
                self._thread = threading.Thread(
                    target=self._run, args=(self._wire, woken), name="emulated pad", daemon=True
                )
                self._thread.start()

    def unplug(self) -> None:
        with self._changed:
            if (wire := self._wire) is None:
                return
            self._wire, self._pen, self._playing = None, None, 0
            self._script.clear()
            self._unsent.clear()
            self._wake()
        self._thread.join()
        self._bell.close()
        wire.close()

    def set_pen(self, x_mm: float, y_mm: float, touching: bool, pressure: float = 0.5) -> None:
        """Holds the pen there. No touch or lift is missed, however brief."""
        self._hold(PenSample(0, x_mm, y_mm, touching, pressure if touching else 0.0))

    def remove_pen(self) -> None:
        self._hold(None)

    def play(self, movement: Sequence[PenSample], real_time: bool = True) -> None:
        """Starts a movement and returns. `set_pen` and `remove_pen` are ignored until it ends.

        Otherwise than in real time, its packets all go at once. The driver then spaces them at
        the rate that it asked for, which is the rate at which they were made.
        """
        with self._changed:
            if self._wire is None:
                return
            self._listen()
            self._script.extend(ticks(movement, self.device.period_s))
            while self._script and not real_time:
                self._tick()
            self._playing = len(self._script)
            self._wake()

    def send(self, data: bytes) -> None:
        """Puts bytes on the line as they are: noise, or reports that were made earlier."""
        with self._changed:
            if self._wire is not None:
                self._unsent += data
                self._wake()

    @property
    def busy(self) -> bool:
        return bool(self._script or self._unsent)

    def wait(self, timeout_s: float = 60) -> bool:
        """Waits until all that was played or set has been sent."""
        with self._changed:
            return self._changed.wait_for(lambda: not self.busy, timeout_s)

    def _hold(self, pen: PenSample | None) -> None:
        with self._changed:
            if self._wire is None or self._playing:
                return
            recent = [self._pen, *self._script][-2:]
            if self._script and len({p and p.touching for p in (*recent, pen)}) == 1:
                self._script.pop()  # a mouse may move many times in one tick
            self._script.append(pen)
            self._wake()

    def _wake(self) -> None:
        self._changed.notify_all()
        with suppress(BlockingIOError):
            self._bell.send(b".")

    def _tick(self) -> None:
        if self._script:
            self._pen = self._script.popleft()
            self._playing = max(0, self._playing - 1)
        self._tick_s += self.device.period_s
        self._unsent += self.device.report(self._tick_s, self._pen)

    def _listen(self) -> None:
        with suppress(BlockingIOError):
            while self._wire and (heard := self._wire.read()):
                if self._wire.is_at(self.device.baud):
                    self._unsent += self.device.hear(heard)

    def _run(self, wire: PtyWire | SocketWire, woken: socket.socket) -> None:
        due_s: float | None = None
        with woken:
            while True:
                wait_s = None if due_s is None else max(0, due_s - time.monotonic())
                ready = select.select([wire, woken], [wire] if self._unsent else [], [], wait_s)
                if woken in ready[0]:
                    woken.recv(4096)
                with self._changed:
                    if self._wire is not wire:
                        return
                    if wire in ready[0]:
                        self._listen()
                    due_s = self._catch_up(due_s)
                    with suppress(BlockingIOError):
                        if self._unsent:
                            del self._unsent[: wire.write(bytes(self._unsent[:65536]))]
                    self._changed.notify_all()

    def _catch_up(self, due_s: float | None) -> float | None:
        """Makes the reports that are due. Gives the next one's time, or None with no pen about."""
        now_s = time.monotonic()
        if due_s is None:
            due_s, self._tick_s = now_s, max(self._tick_s, now_s)
        while self._pen or self._script:
            if due_s > now_s:
                return due_s
            self._tick()
            due_s += self.device.period_s
        return None
