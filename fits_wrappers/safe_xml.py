"""How XML from a stranger is parsed: no entity is expanded, and nothing else is opened."""

from typing import Any

from lxml import etree

OPTIONS: dict[str, Any] = {"resolve_entities": False, "no_network": True, "load_dtd": False}
_PARSER = etree.XMLParser(**OPTIONS)


def parse(content: bytes) -> etree._Element:
    return etree.fromstring(content, _PARSER)


def local_name(element: etree._Element) -> str:
    """The tag without its namespace; "" for a comment or an entity."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def texts(root: etree._Element) -> dict[str, list[str]]:
    """The text of every element that has some, by local name."""
    found: dict[str, list[str]] = {}
    for element in root.iter():
        if element.text and element.text.strip():
            found.setdefault(local_name(element), []).append(element.text)
    return found
