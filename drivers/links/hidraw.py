"""A HID device through Linux's hidraw, where one read is one report."""

import errno

from drivers.links.device_node import DeviceNode
from drivers.links.link import HidLink, unplugged

RULES_REMEDY = (
    "Copy sigkiosk's systemd/85-sigkiosk-pads.rules to /etc/udev/rules.d, "
    "join the group input, and plug the pad in again"
)

_SET_FEATURE, _GET_FEATURE = 0xC0004806, 0xC0004807


class Hidraw(DeviceNode, HidLink):
    def __init__(self, path: str, writable: bool = False) -> None:
        super().__init__(path, RULES_REMEDY, writable)

    def get_feature(self, report_id: int, length: int) -> bytes | None:
        report = bytearray([report_id]).ljust(length, b"\0")
        return bytes(report[: self._feature(_GET_FEATURE, report)]) or None

    def set_feature(self, report: bytes) -> bool:
        return self._feature(_SET_FEATURE, bytearray(report)) > 0

    def _feature(self, request: int, report: bytearray) -> int:
        """How many bytes went or came: none if the pad refused."""
        try:
            return self._ioctl(request | len(report) << 16, report)
        except OSError as error:
            if error.errno == errno.ENODEV:
                raise unplugged(self.path) from error
            return 0
