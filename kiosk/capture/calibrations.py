"""Each pad's calibration, kept in the data folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from drivers.calibration import Calibration
from kiosk.errors import CannotRunError
from models.formats.atomic import write_atomically

FILE_NAME = "pad-calibration.json"


class _File(BaseModel):
    version: Literal[1] = 1
    pads: dict[str, Calibration]


def load_calibrations(data: Path) -> dict[str, Calibration]:
    """By `PadInfo.identity`."""
    path = data / FILE_NAME
    try:
        return _File.model_validate_json(path.read_text(encoding="utf-8-sig")).pads
    except FileNotFoundError:
        return {}
    except (ValidationError, UnicodeError) as error:
        why = error.errors()[0]["msg"] if isinstance(error, ValidationError) else "not UTF-8"
        remedy = "Delete it and run `sigkiosk pad calibrate`"
        raise CannotRunError(f"{path} is damaged ({why}). {remedy}.") from error


def save_calibrations(data: Path, pads: Mapping[str, Calibration]) -> None:
    text = _File(pads=dict(pads)).model_dump_json(indent=2) + "\n"
    write_atomically(data / FILE_NAME, text.encode())
