"""Limits on what people and tills may type."""

import re
import unicodedata

from kiosk.service.errors import BadValueError

MAX_NAME = 200
MAX_REASON = 1_000
MAX_TEXT = 20_000

# Control characters could drive a terminal or fake a line of a log. Surrogates are not text.
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_BREAK = re.compile("[\t\r\n\u2028\u2029]")


def paragraphs(what: str, text: str, limit: int = MAX_TEXT) -> str:
    if len(text) > limit:
        raise BadValueError(f"the {what} is longer than {limit:,} characters")
    if _NOT_TEXT.search(text):
        raise BadValueError(f"the {what} holds a control character")
    return text


def line(what: str, text: str, limit: int = MAX_NAME, *, required: bool = False) -> str:
    text = paragraphs(what, text, limit).strip()
    if _BREAK.search(text):
        raise BadValueError(f"the {what} must be one line")
    if required and not text:
        raise BadValueError(f"the {what} is empty")
    return text


def identifier(what: str, text: str) -> str:
    """Invisible marks, such as a pasted byte-order mark, would make an id that nobody can type."""
    visible = (char for char in line(what, text) if unicodedata.category(char) != "Cf")
    return line(what, "".join(visible), required=True)
