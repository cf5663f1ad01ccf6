"""Our emulated pads behind real device nodes, through the kernel's uhid and uinput."""

import errno
import fcntl
import os
import select
import struct
import threading

from drivers.evdev_device import EV_ABS, EV_KEY

_GET_REPORT, _GET_REPLY, _CREATE, _INPUT, _SET_REPORT, _SET_REPLY = range(9, 15)
_BUS_USB = 3
_SET_EVENT, _SET_KEY, _SET_PROPERTY = 0x40045564, 0x40045565, 0x4004556E
_SET_UP_AXIS, _SET_UP_DEVICE, _CREATE_DEVICE = 0x401C5504, 0x405C5503, 0x5501


class Uhid:
    """Its descriptor is made up: one vendor-defined input report."""

    def __init__(self, device, vendor, product, report_bytes):
        self.device, self._report_bytes = device, report_bytes
        self._fd, self._plugged = os.open("/dev/uhid", os.O_RDWR), True
        descriptor = bytes.fromhex(
            f"0600ff 0901 a101 1500 26ff00 7508 95{report_bytes:02x} 0901 8102 c0"
        )
        ids = len(descriptor), _BUS_USB, vendor, product, 0, 0
        os.write(self._fd, struct.pack("<I128s128x2H4I", _CREATE, b"pad", *ids) + descriptor)
        self._thread = threading.Thread(target=self._answer, daemon=True)
        self._thread.start()

    def _answer(self):
        while self._plugged:
            if not select.select([self._fd], [], [], 0.2)[0]:
                continue
            event = os.read(self._fd, 4380).ljust(12, b"\0")
            kind, asked, report_id, size = struct.unpack_from("<IIBxH", event)
            if kind == _GET_REPORT:
                report = self.device.get_feature(report_id) or b""
                status = 0 if report else errno.EIO
                os.write(
                    self._fd, struct.pack("<IIHH", _GET_REPLY, asked, status, len(report)) + report
                )
            elif kind == _SET_REPORT:
                status = 0 if self.device.set_feature(event[12 : 12 + size]) else errno.EIO
                os.write(self._fd, struct.pack("<IIH", _SET_REPLY, asked, status))

    def send(self, data):
        for start in range(0, len(data), self._report_bytes):
            report = data[start : start + self._report_bytes]
            os.write(self._fd, struct.pack("<IH", _INPUT, len(report)) + report)

    def close(self):
        self._plugged = False
        self._thread.join()
        os.close(self._fd)


class Uinput:
    def __init__(self, device):
        self.device, described = device, device.input_device
        self._fd = fd = os.open("/dev/uinput", os.O_RDWR)
        for request, codes in (
            (_SET_EVENT, (EV_KEY, EV_ABS)),
            (_SET_KEY, described.keys),
            (_SET_PROPERTY, described.properties),
        ):
            for code in codes:
                fcntl.ioctl(fd, request, code)
        for code, axis in described.axes.items():
            limits = 0, axis.minimum, axis.maximum, 0, 0, int(axis.per_mm)
            fcntl.ioctl(fd, _SET_UP_AXIS, struct.pack("<Hxx6i", code, *limits))
        fcntl.ioctl(
            fd, _SET_UP_DEVICE, struct.pack("<4H80s4x", *described.ids, described.name.encode())
        )
        fcntl.ioctl(fd, _CREATE_DEVICE)

    def send(self, data):
        if data:
            os.write(self._fd, data)

    def close(self):
        os.close(self._fd)
