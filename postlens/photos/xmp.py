"""An XMP packet's properties."""

from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

import regex
from defusedxml.ElementTree import fromstring

BARE_AMPERSAND = regex.compile(rb"&(?!#?\w+;)")  # Programs leave them in captions and prompts.


def xmp_properties(packet: bytes) -> dict[str, list[str]]:
    """By name, without its namespace. They are the picture's own, and not those of the files that went into it."""
    try:
        root = fromstring(BARE_AMPERSAND.sub(b"&amp;", packet[: packet.rfind(b">") + 1]))
    except (ParseError, ValueError, LookupError):
        return {}
    properties = defaultdict(list)
    for graph in (element for element in root.iter() if _name(element.tag) == "RDF"):
        for description in graph:
            for name, value in description.attrib.items():
                properties[_name(name)].append(value)
            for field in description:
                properties[_name(field.tag)] += _values(field)
    return dict(properties)


def _values(field: Element) -> Iterator[str]:
    yield from (text for text in field.itertext() if text.strip())
    yield from (value for name, value in field.attrib.items() if _name(name) == "resource")


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]
