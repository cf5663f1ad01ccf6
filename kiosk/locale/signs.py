"""The names that a screen shows in place of signs that it cannot draw, such as most emoji."""

import re
import unicodedata

# Latin-1, the usual accents, dashes and quotation marks.
_IN_BUNDLED_TYPEFACE = re.compile("[\x00-\xff\u0300-\u030c\u2010-\u2027]")


def name_of(character: str) -> str:
    """Such as "[cross mark]". It is empty for what is never named, as letters and currencies."""
    if _IN_BUNDLED_TYPEFACE.match(character):
        return ""
    name = unicodedata.name(character, "").lower()
    is_sign = unicodedata.category(character).startswith(("P", "Sk", "Sm", "So"))
    if not (is_sign or name.startswith("combining ")):
        return ""
    return f"[{name.removeprefix('regional indicator symbol letter ')}]"  # A flag is two of those.
