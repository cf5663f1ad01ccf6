"""A Linux device node, read without blocking."""

import os
import select
import stat

from drivers.links.link import READ_WAIT_S, Link, cannot_open, unplugged

_READ_BYTES = 24 * 512  # whole evdev records


class DeviceNode(Link):
    def __init__(self, path: str, access_remedy: str, writable: bool = False) -> None:
        self.path = path
        try:
            self._fd = os.open(path, (os.O_RDWR if writable else os.O_RDONLY) | os.O_NONBLOCK)
        except OSError as error:
            raise cannot_open(path, error.errno, access_remedy) from error
        if stat.S_IFMT(os.fstat(self._fd).st_mode) in (stat.S_IFREG, stat.S_IFDIR):
            self.close()
            raise cannot_open(path, None, access_remedy)
        self._poll = select.poll()
        self._poll.register(self._fd, select.POLLIN)

    def read(self) -> bytes:
        return self._read_within(READ_WAIT_S)

    def doze(self, seconds: float) -> None:
        self._poll.poll(seconds * 1000)

    def close(self) -> None:
        os.close(self._fd)

    def _read_within(self, wait_s: float) -> bytes:
        if not self._poll.poll(wait_s * 1000):
            return b""
        try:
            data = os.read(self._fd, _READ_BYTES)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise unplugged(self.path) from error
        if not data:
            raise unplugged(self.path)
        return data

    def _ioctl(self, request: int, buffer: bytearray | int) -> int:
        import fcntl

        return fcntl.ioctl(self._fd, request, buffer)
