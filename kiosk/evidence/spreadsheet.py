"""CSV cells that a spreadsheet neither runs nor turns into something else."""

import re

# Without it, spreadsheets garble names that are not ASCII.
BYTE_ORDER_MARK = "\ufeff"
# A spreadsheet in a language that splits at semicolons starts new cells in the middle of ours.
_FORMULA_AFTER_BREAK = re.compile(r'(?<=[;\t\r\n])(?=[\s"]*[=+\-@])')


def guarded(text: str) -> str:
    """Text in which no formula starts after its first character."""
    return _FORMULA_AFTER_BREAK.sub("'", text)


def as_text(text: str | None) -> str:
    """A cell that a spreadsheet leaves as text.

    An apostrophe stops a spreadsheet running `=...`, and turning 007 or 1-2 into a number.
    """
    if not text:
        return ""
    return guarded(text if text[0].isalpha() else f"'{text}")
