"""A serial port, through pyserial."""

import select
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial

from drivers.links.link import READ_WAIT_S, SerialLink, cannot_open, group_remedy, unplugged

# Waking costs more than decoding, so a fast line is read at most once a frame.
_FAST_BAUD, _LEAST_WAIT_S = 19200, 0.016

# pyserial lets termios's own error through when a port goes away.
if sys.platform == "win32":
    _PORT_ERRORS: tuple[type[Exception], ...] = (OSError,)
else:
    import termios

    _PORT_ERRORS = (OSError, termios.error)


class SerialPort(SerialLink):
    """A serial port, through pyserial."""

    def __init__(self, port: serial.Serial, path: str) -> None:
        self._port = port
        self.path = path
        self._read_s = 0.0

    def read(self) -> bytes:
        early_s = self._read_s + _LEAST_WAIT_S - time.monotonic()
        if early_s > 0 and self._port.baudrate >= _FAST_BAUD:
            time.sleep(early_s)
        with self._plugged_in():
            if waiting := self._port.in_waiting:
                data = self._port.read(waiting)
            elif data := self._port.read(1):
                data += self._port.read(self._port.in_waiting)
        if data:
            self._read_s = time.monotonic()
        return data

    def doze(self, seconds: float) -> None:
        if sys.platform != "win32":
            with self._plugged_in():
                select.select([self._port], [], [], seconds)

    def write(self, data: bytes) -> None:
        with self._plugged_in():
            self._port.write(data)

    def set_baud(self, baud: int) -> None:
        # pyserial's answers to an unusual speed that this port or system lacks. No pad replies.
        with self._plugged_in(), suppress(ValueError, NotImplementedError):
            self._port.baudrate = baud

    def discard_input(self) -> None:
        with self._plugged_in():
            self._port.reset_input_buffer()

    def close(self) -> None:
        with suppress(*_PORT_ERRORS):
            self._port.close()

    @contextmanager
    def _plugged_in(self) -> Iterator[None]:
        try:
            yield
        except _PORT_ERRORS as error:
            raise unplugged(self.path) from error


def open_port(path: str, baud: int, odd_parity: bool = False) -> serial.Serial:
    """Raw and without flow control, since any byte value may be part of a packet."""
    port = serial.Serial(None, baud, timeout=READ_WAIT_S, write_timeout=1, exclusive=True)
    port.port = path
    try:
        port.open()
        if odd_parity:
            # Apart from opening, because a pty refuses parity that it was already given.
            port.parity = serial.PARITY_ODD
            _drop_bytes_of_wrong_parity(port)
    except _PORT_ERRORS as error:
        port.close()
        raise cannot_open(
            path, getattr(error, "errno", None), group_remedy(path, "dialout")
        ) from error
    return port


def _drop_bytes_of_wrong_parity(port: serial.Serial) -> None:
    """pyserial turns the check off. A packet that lacks a byte is then known to be broken."""
    if sys.platform != "win32":
        settings = termios.tcgetattr(port)
        settings[0] |= termios.INPCK | termios.IGNPAR
        termios.tcsetattr(port, termios.TCSANOW, settings)


def open_serial(path: str, baud: int, odd_parity: bool = False) -> SerialPort:
    return SerialPort(open_port(path, baud, odd_parity), path)
