"""XML from strangers: no entities, and a tree of bounded size."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from models.formats.limits import require_at_most, require_nesting
from models.ink.ink import UnusableInkError

MAX_TAGS = 100_000
MAX_ATTRIBUTES = 200_000

_ENDS_EARLY = (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)


def parse_xml(data: bytes) -> Element:
    """The root, with prefixes taken off the tags. Attributes keep theirs, as in `xml:id`."""
    require_at_most(data.count(b"<"), MAX_TAGS, "tags")
    require_at_most(data.count(b"="), MAX_ATTRIBUTES, "attributes")
    builder = TreeBuilder()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        require_nesting(depth)
        builder.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def refuse_doctype(*_: object) -> None:
        # Entities can only be declared in one. ElementTree's own parser would read on regardless.
        raise UnusableInkError("it has a DOCTYPE, and XML entities are never expanded: remove it")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data, True)
    except UnusableInkError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: its encoding
        cause = "cut off" if str(error).startswith(_ENDS_EARLY) else "not valid XML"
        raise UnusableInkError(f"it is {cause}: {str(error)[:80]}") from error
    return builder.close()
