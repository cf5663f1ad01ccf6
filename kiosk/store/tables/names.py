"""Ways to compare ids and names, from the strictest to the loosest.

Each is built on the one before it, so what a stricter one finds equal, a looser one does too.
"""

import re
import unicodedata

# Keyboards differ in which of these they give for the same key.
_VARIANTS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201b\u2032\u02b9\u02bb\u02bc\u05f3`", "'")
    | dict.fromkeys("\u2010\u2012\u2013\u2014\u2015\u2212", "-")
    | {"\u0131": "i", "\u06cc": "\u064a", "\u06a9": "\u0643"}  # dotless i, Persian yeh and kaf
)
# Capitals are written without the accents of Greek, and Turkish İ folds to i with a second dot.
_LOST_IN_CAPITALS = re.compile("(?<=[\u03b1-\u03c9])[\u0300-\u036f]+|(?<=i)\u0307")
# NFKC writes the acute accent, which is often typed for an apostrophe, in this way.
_LONE_ACUTE = " \u0301"
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "æ": "ae", "œ": "oe"})
_LOOK_ALIKES = str.maketrans("oil", "011")


def caseless(name: str) -> str:
    """The name without letter case, presentation forms or surrounding spaces."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip()


def folded(name: str) -> str:
    """What makes an id one id, whether a keypad, a card reader or any keyboard gave it."""
    letters = unicodedata.normalize("NFD", caseless(name).replace(_LONE_ACUTE, "'"))
    letters = _LOST_IN_CAPITALS.sub("", letters.translate(_VARIANTS))
    letters = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), letters)
    return unicodedata.normalize("NFC", " ".join(letters.split()))


def unaccented(name: str) -> str:
    """The folded name without its accents, for searching."""
    if name.isascii():  # A search goes through every name, and most need no more than this.
        return " ".join(name.lower().replace("`", "'").split())
    letters = unicodedata.normalize("NFD", folded(name))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return unicodedata.normalize("NFC", bare.translate(_PLAIN_LETTERS))


def loose(name: str) -> str:
    """What ids share that differ only by a slip: punctuation, leading zeros, O for 0 or l for 1.

    The store indexes names by it, so a change to any function here needs a new store format.
    """
    letters = "".join(filter(str.isalnum, unaccented(name))).translate(_LOOK_ALIKES)
    return re.sub("(?<![0-9])0+(?=[0-9])", "", letters)
