"""Reads recordings: our own, and those of evemu, hid-recorder and the ePad's Python driver."""

import json
import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import webencodings

from drivers.discovery import HID_PADS
from drivers.evdev_device import EV_SYN, RECORD, SYN_REPORT
from drivers.protocols import epad, intuos_pro
from drivers.recordings.recording import FORMAT, Recording, from_json

MAX_FILE_BYTES = 24_000_000

_EPAD_FORMAT = "epad-pen-samples-v1"
_SUFFIXES = (".evemu", ".events", ".desc", ".hid")
_SIGNS = re.compile(rf'"({FORMAT}|{_EPAD_FORMAT})"|^# EVEMU|^[NIRE]: \S'.encode(), re.MULTILINE)
_LATEST_S = 1 << 33

_Parsed = TypeVar("_Parsed")


def is_recording(path: Path) -> bool:
    if path.suffix.lower() in _SUFFIXES:
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_SIGNS.search(file.read(16_384)))


def load_recording(path: Path) -> Recording:
    """Raises ValueError, with the file's name and the cause."""
    try:
        text = _read(path)
        if text.lstrip().startswith("{"):
            recording = _from_json(text)
        elif re.search(r"^[ \t]*R:\s", text, re.MULTILINE):
            recording = _from_hid_recorder(text)
        else:
            recording = _from_evemu(text, path)
        if not all(0 <= time_s < _LATEST_S for time_s, _ in recording.received):
            raise ValueError("it holds a time that is negative, NaN or out of range")
        recording.decoder()
    except OSError as error:
        raise ValueError(f"{error.filename}: {error.strerror}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return recording


def _read(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"it is over {MAX_FILE_BYTES // 10**6} MB")
    return "\n".join(webencodings.decode(data, "utf-8")[0].splitlines())


def _from_json(text: str) -> Recording:
    try:
        document = json.loads(text)
        if document.get("format") == FORMAT:
            return from_json(document)
        if document.get("format") == _EPAD_FORMAT:
            return Recording("epad", {}, [_epad_report(sample) for sample in document["samples"]])
    except json.JSONDecodeError as error:
        raise ValueError(f"it is cut off or damaged at line {error.lineno}") from error
    except KeyError as error:
        raise ValueError(f"it lacks the field {error}") from error
    except (TypeError, AttributeError, OverflowError, RecursionError, struct.error) as error:
        raise ValueError(f"a field holds the wrong kind of value ({error})") from error
    raise ValueError("it is not a pad recording")


def _epad_report(sample: dict[str, Any]) -> tuple[float, bytes]:
    flags = epad.CONTACT * sample["touch"]
    return float(sample["t"]), epad.REPORT.pack(flags, sample["x"], sample["y"], sample["pressure"])


def _lines(text: str, tag: str, parse: Callable[[list[str]], _Parsed]) -> Iterator[_Parsed]:
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.partition("#")[0].split()
        if fields[:1] == [tag]:
            try:
                yield parse(fields[1:])
            except (ValueError, OverflowError, struct.error):
                raise ValueError(f"line {number} is cut off or damaged: {line[:60]!r}") from None


def _from_evemu(text: str, path: Path) -> Recording:
    def event(fields: list[str]) -> tuple[float, bytes]:
        time, event_type, code, value = fields
        stamp = divmod(round(float(time) * 1e6), 1_000_000)
        return float(time), RECORD.pack(*stamp, int(event_type, 16), int(code, 16), int(value))

    frames, frame = [], bytearray()
    for time_s, record in _lines(text, "E:", event):
        frame += record
        if RECORD.unpack(record)[2:4] == (EV_SYN, SYN_REPORT):
            frames.append((time_s, bytes(frame)))
            frame.clear()
    if frame:
        raise ValueError("it is cut off in the middle of a frame")
    if not frames:
        raise ValueError("it holds no events (lines that start with E:), and is not JSON")
    if not re.search(r"^[ \t]*A:", text, re.MULTILINE):
        text = _read(_description_beside(path))
    description = "\n".join(re.findall(r"^[ \t]*[NIPBA]:.*", text, re.MULTILINE))
    return Recording("evdev", {"description": description}, frames)


def _description_beside(events: Path) -> Path:
    """pad.desc describes pad.events, pad-drag.events and pad.tap.events."""
    fitting = [path for path in events.parent.glob("*.desc") if events.name.startswith(path.stem)]
    if not fitting:
        raise ValueError(f"it does not describe its device: put {events.stem}.desc beside it")
    return max(fitting, key=lambda path: len(path.name))


def _from_hid_recorder(text: str) -> Recording:
    def usb_id(fields: list[str]) -> tuple[int, int]:
        _bus, vendor, product = (int(field, 16) for field in fields)
        return vendor, product

    def report(fields: list[str]) -> tuple[float, bytes]:
        time, length, *data = fields
        if len(report := bytes.fromhex("".join(data))) != int(length):
            raise ValueError
        return float(time), report

    kinds = {ids: kind for ids, (kind, _) in HID_PADS.items()} | {intuos_pro.USB_ID: "intuos-pro"}
    if (ids := next(_lines(text, "I:", usb_id), (0, 0))) not in kinds:
        raise ValueError(
            f"the reports of device {ids[0]:04x}:{ids[1]:04x} are unknown; "
            "record it with `sigkiosk pad record` or evemu-record"
        )
    return Recording(kinds[ids], {}, list(_lines(text, "E:", report)))
