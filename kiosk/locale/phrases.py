"""Our own texts, marked for gettext and translated when drawn.

What people type stays a plain `str`, so it is never looked up or used as a format.
"""

import gettext
import re
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Literal

Language = Literal["en", "es", "fr", "de", "it", "pt"]
# Each in its own words, which is how someone finds theirs on a screen that they cannot read.
LANGUAGE_NAMES: dict[Language, str] = {
    "en": "English",
    "es": "Español",
    "fr": "Français",
    "de": "Deutsch",
    "it": "Italiano",
    "pt": "Português",
}


@dataclass(frozen=True)
class Phrase:
    """One of our own texts, in English, with the values for its fields."""

    english: str
    fields: tuple[tuple[str, object], ...] = ()


Words = Phrase | str


def _(english: str, **fields: object) -> Phrase:
    return Phrase(english, tuple(fields.items()))


def translate(words: Words, language: str) -> str:
    if isinstance(words, str):
        return words
    return _catalogue(language).gettext(words.english).format_map(dict(words.fields))


def written_amount(amount: str, currency: str, language: str) -> str:
    """An amount for people to read: the same digits, in groups of three, and then the currency."""
    # Each language writes this one number, which gives its two separators.
    thousands, point = re.findall(r"\D+", translate(_("1,234.5"), language))
    whole, has_point, fraction = amount.partition(".")
    grouped = re.sub(r"(?<=[0-9])(?=(?:[0-9]{3})+$)", thousands, whole)
    return f"{grouped}{has_point and point}{fraction} {currency}".strip()


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    import polib  # Deferred: English needs none.

    # Compiled here, in a few milliseconds, so that no install has a build step or a stale file.
    source = polib.pofile(str(Path(__file__).with_name(f"{language}.po")))
    return gettext.GNUTranslations(BytesIO(source.to_binary()))
