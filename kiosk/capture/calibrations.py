"""Each pad's calibration, kept in the data folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec

from drivers.calibration import PadCalibration
from kiosk.errors import CannotRunError
from models.formats.atomic import write_atomically

FILE_NAME = "pad-calibration.json"


class _File(msgspec.Struct, kw_only=True):
    version: Literal[1] = 1
    pads: dict[str, PadCalibration]


def load_calibrations(data: Path) -> dict[str, PadCalibration]:
    """By `PadInfo.identity`."""
    path = data / FILE_NAME
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_File).pads
    except FileNotFoundError:
        return {}
    except ValueError as error:
        why = "not UTF-8" if isinstance(error, UnicodeError) else error
        remedy = "Delete it and run `sigkiosk pad calibrate`"
        raise CannotRunError(f"{path} is damaged ({why}). {remedy}.") from error


def save_calibrations(data: Path, pads: Mapping[str, PadCalibration]) -> None:
    content = msgspec.json.format(msgspec.json.encode(_File(pads=dict(pads))))
    write_atomically(data / FILE_NAME, content + b"\n")
