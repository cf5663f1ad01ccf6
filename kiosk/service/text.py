"""What people and tills may type, and the one form in which it is shown, signed and printed."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from kiosk.service.errors import BadValueError

MAX_NAME = 200
MAX_REASON = 1_000
MAX_TEXT = 20_000
# Burmese and pointed Hebrew put five on a letter.
MAX_COMBINING_MARKS = 6
AMOUNT = r"^-?[0-9]{1,15}(\.[0-9]{1,4})?$"
CURRENCY = "^[A-Z]{3}$"
SHA256 = "^[0-9a-fA-F]{64}$"
# These are invisible, but Persian, Indian scripts and emoji are spelt with them.
JOINERS = "\u200c\u200d"

# Control characters could drive a terminal or fake a line of a log. Surrogates are not text.
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_BREAK = re.compile("[\t\r\n\u2028\u2029]")
_DIRECTION_MARK = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_SPACE_IN_NUMBER = r"(?<=\d)[ \u2007\u2009](?=\d)"
# A number takes in its sign, and any figure that a few spaces or operators join to it.
_NUMBER_OR_WORD = r"[-+\u2212]?\d+(?:\W{1,3}\d+)*|[^\W\d]+"


def paragraphs(what: str, text: str, limit: int = MAX_TEXT) -> str:
    """Text without invisible marks, which a screen and a printer might not treat alike."""
    _require_text(what, text, limit)
    return "".join(_without_marks(what, one) for one in text.splitlines(keepends=True))


def line(what: str, text: str, limit: int = MAX_NAME, *, required: bool = False) -> str:
    text = paragraphs(what, text, limit).strip()
    if _BREAK.search(text):
        raise BadValueError(f"the {what} must be one line")
    if required and not text:
        raise BadValueError(f"the {what} is empty")
    return text


def identifier(what: str, text: str) -> str:
    """An id or a label. An invisible mark, even a joiner, would make one that nobody can type."""
    _require_text(what, text, MAX_NAME)
    return line(what, visible(text, but_for=""), required=True)


def legible(what: str, text: str) -> str:
    """Words to sign for. A pile of accents on one letter could hide the words around it."""
    if text.isascii():
        return text
    kinds = "".join(unicodedata.category(char)[0] for char in text if char not in JOINERS)
    if "M" * (MAX_COMBINING_MARKS + 1) in kinds:
        raise BadValueError(
            f"the {what} has more than {MAX_COMBINING_MARKS} accents or other marks on one letter"
        )
    return text


def amount(text: str) -> str:
    return _in_form("amount", text, AMOUNT, "digits with at most one point, such as 1250.00")


def currency(text: str) -> str:
    return _in_form("currency", text, CURRENCY, "an ISO 4217 code of three capitals, such as EUR")


def visible(text: str, but_for: str = JOINERS) -> str:
    """The text without direction marks and other invisible formatting."""
    if text.isascii():
        return text
    return "".join(char for char in text if char in but_for or unicodedata.category(char) != "Cf")


def who(signer: str, on_behalf_of: str | None) -> str:
    return f"{signer} on behalf of {on_behalf_of}" if on_behalf_of else signer


def pages_of(pages: Sequence[int], count: int) -> str:
    """Page numbers in order, as a printer's dialog writes them: "1-3, 7 of 9"."""
    together = groupby(enumerate(pages), lambda pair: pair[1] - pair[0])
    runs = ([page for _, page in run] for _, run in together)
    listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{listed or 'none'} of {count}"


def _require_text(what: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise BadValueError(f"the {what} is longer than {limit:,} characters")
    if _NOT_TEXT.search(text):
        raise BadValueError(f"the {what} holds a control character")


def _in_form(what: str, text: str, pattern: str, form: str) -> str:
    if (text := line(what, text)) and not re.fullmatch(pattern, text):
        raise BadValueError(f"the {what} must be {form}")
    return text


def _without_marks(what: str, paragraph: str) -> str:
    """Drops the marks, unless a number or a word would then read differently."""
    if not (mark := _DIRECTION_MARK.search(paragraph)):
        return visible(paragraph)
    meant = _as_read(paragraph)
    # In right-to-left text, no-break spaces keep 12 345 678 in order as well as marks did.
    for plain in map(visible, (paragraph, re.sub(_SPACE_IN_NUMBER, "\xa0", paragraph))):
        if _as_read(plain) == meant:
            return plain
    raise BadValueError(
        f"the {what} holds direction marks, such as U+{ord(mark[0]):04X}, that change how a number"
        " or a word reads: write it without them"
    )


def _as_read(paragraph: str) -> list[str]:
    """Its numbers and words, each as Unicode's rules of direction lay it out."""
    from bidi import get_display  # Deferred: few texts have direction marks.

    laid_out = visible(get_display(paragraph))
    return sorted(" ".join(one.split()) for one in re.findall(_NUMBER_OR_WORD, laid_out))
