"""Reads a multipart form, in memory alone: on a disk, its files would outlive an erasure."""

import math
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser

from kiosk.service import text
from kiosk.service.errors import BadValueError
from kiosk.service.signers.enrolment_request import require_sample_limit

_Fields = TypeVar("_Fields", bound=BaseModel)
_MAX_FIELDS = 50
_MAX_NAME_QUOTED = 100
# UTF-8 takes at most four bytes for a character.
_MAX_FIELD_BYTES = 4 * text.MAX_TEXT


@dataclass(frozen=True)
class SentFile:
    """One `file` of a form. Its name is only ever quoted, and looked at for its extension."""

    name: str
    data: bytes = field(repr=False)


def read_form(body: bytes, boundary: bytes, shape: type[_Fields]) -> tuple[_Fields, list[SentFile]]:
    """A whole form's fields, checked, and its files, of which there is at least one."""
    values: dict[str, str] = {}
    files: list[SentFile] = []
    ends: list[bool] = []

    def on_field(part: Field) -> None:
        name = _name(part.field_name)
        if name == "file":
            raise BadValueError("file: send it as a file with a name, such as signature.png")
        if name in values:
            raise BadValueError(f"{name}: it is given twice")
        try:
            values[name] = (part.value or b"").decode()
        except UnicodeDecodeError:
            raise BadValueError(f"{name}: it is not UTF-8 text") from None

    def on_file(part: File) -> None:
        if (name := _name(part.field_name)) != "file":
            raise BadValueError(f"{name}: only `file` takes a file")
        part.file_object.seek(0)
        files.append(SentFile(_name(part.file_name), part.file_object.read()))
        require_sample_limit(len(files))

    limits = {
        "MAX_FIELDS": _MAX_FIELDS,
        "MAX_FIELD_SIZE": _MAX_FIELD_BYTES,
        "MAX_MEMORY_FILE_SIZE": math.inf,
    }
    try:
        parser = FormParser(
            "multipart/form-data",
            on_field,
            on_file,
            lambda: ends.append(True),
            boundary,
            None,
            limits,
        )
        parser.write(body)
        parser.finalize()
    except FormParserError as error:
        raise BadValueError(f"the form cannot be read: {error}") from None
    if not ends:  # The library passes over a last part that has no end.
        raise BadValueError("the form is cut short")
    fields = _checked(values, shape)
    if not files:
        raise BadValueError("file: the form has none")
    return fields, files


def _name(sent: bytes | None) -> str:
    return (sent or b"").decode(errors="replace")[-_MAX_NAME_QUOTED:]


def _checked(values: dict[str, str], shape: type[_Fields]) -> _Fields:
    try:
        # A page sends its empty boxes too.
        return shape.model_validate({name: value for name, value in values.items() if value})
    except ValidationError as error:
        fault = error.errors()[0]
        cause = "no such field" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise BadValueError(f"{fault['loc'][0]}: {cause}") from None
