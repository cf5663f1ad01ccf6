"""What the name of a file or a folder says of its owner."""

import re
import unicodedata
from dataclasses import dataclass

from kiosk.store.tables.names import unaccented

_ID = r"(?P<id>[A-Za-z]{0,4}\d{3,}(?:[-./]\d+)*)"
_ID_FIRST = re.compile(rf"{_ID}(?:[\s_\u2013-]+(?P<rest>.+))?")
_ID_LAST = re.compile(rf"(?P<rest>\D+?)(?:[\s_\u2013-]+\(?|\(){_ID}\)?")
_PARTS = (
    r"front|back|recto|verso|rear|side|page|cards?|sigs?|signatures?|specimens?|samples?|mandates?"
    r"|scan(?:s|ned)?|forms?|cheques?|checks?|genuines?|originals?|references?|pad|pen|p(?=\d)"
)
_PARTS_AT_END = re.compile(rf"(?:(?:^|[\s_-]+)(?:{_PARTS})[\s_-]?\d{{0,2}})+$", re.IGNORECASE)
_BY_A_MACHINE = re.compile(
    r"(scan(ned)?|img|image|dsc[nf]?|pxl|doc(ument)?|page|untitled|photo)[\s_-]*\d[\d\s_().-]*",
    re.IGNORECASE,
)
_NOT_IN_A_NAME = re.compile(
    rf"[\d&+()?]|\b(and|or|und|et|joint|closed|account|old|new|copy|void|branch|{_PARTS})\b", re.I
)


@dataclass(frozen=True)
class NamedOwner:
    """The id in a name. `is_certain` if a person's name or a word such as "front" marks it as one.

    `unexplained` is whatever else the name holds.
    """

    id: str
    name: str = ""
    is_certain: bool = False
    unexplained: str = ""


def owner_in(stem: str) -> NamedOwner | None:
    """As in 1001, 1001_front, 1001 - Ana Lima, or Lima, Ana (1001)."""
    if is_by_a_machine(stem):
        return None
    bare = _PARTS_AT_END.sub("", stem.strip()[:300])
    if found := _ID_FIRST.fullmatch(bare):
        rest = (found["rest"] or "").replace("_", " ").strip()
    elif not ((found := _ID_LAST.fullmatch(bare)) and is_a_name(rest := found["rest"].strip())):
        return None
    if is_a_name(rest):
        name = unicodedata.normalize("NFC", " ".join(rest.replace("_", " ").split()))
        return NamedOwner(found["id"], name, is_certain=True)
    return NamedOwner(found["id"], "", bare != stem.strip() and not rest, rest)


def is_a_name(text: str) -> bool:
    """Two words or more, which start and end as one person's name does."""
    words = text.replace("_", " ").split()
    if len(words) < 2 or _NOT_IN_A_NAME.search(" ".join(words)):
        return False
    return all(word[0].isalpha() and not word[0].islower() for word in (words[0], words[-1]))


def are_other_people(name: str, other: str) -> bool:
    """Whether two names, both known, share no word. A file's may be shortened or a maiden name."""
    words, others = (set(re.findall(r"\w+", unaccented(one))) for one in (name, other))
    return bool(words and others) and words.isdisjoint(others)


def is_by_a_machine(stem: str) -> bool:
    """A scanner's or a camera's running number."""
    return bool(_BY_A_MACHINE.fullmatch(stem))


def is_a_part(stem: str) -> bool:
    """A word for some of one signer's files, such as "cards" or "front"."""
    return not _PARTS_AT_END.sub("", stem)
