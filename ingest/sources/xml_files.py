"""Read XML: a product feed in RSS or Atom, or MARCXML.

lxml is told to expand no entity and to fetch nothing. It refuses nesting beyond 256 levels.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ...core.errors import InputError
from . import limits
from .grid import Grid, Heading, Row
from .marc import marcxml_rows
from .nested import flat_row

Element = Any
"""An element of lxml, which has no type annotations."""

_RECORDS = ("{*}item", "{*}entry", "{*}product", "{*}record")
_GOOGLE = "{http://base.google.com/"
_BLOCK = 1 << 16


def read_xml(text: bytes, name: str, heading: Heading) -> Grid:
    """Read each product of a feed, or each MARC record, from XML that is in UTF-8."""
    limits.check_values(name, text.count(b"<") // 2)
    if re.search(rb"<(\w+:)?datafield\s", text[:_BLOCK]):
        records = map(marcxml_rows, _elements(text, name, ["{*}record"]))
        return Grid.of_rows(chain.from_iterable(records), name, "MARC")
    known = cache(heading.known)
    products = map(_members, _elements(text, name, _RECORDS))
    rows: Iterator[Row] = (flat_row(product, name, known) for product in products)
    is_feed = _GOOGLE[1:].encode() in text[:_BLOCK]
    grid = Grid.of_rows(rows, name, "Product feed" if is_feed else None)
    if not grid.header.names:
        raise InputError(
            f"{name} is XML with no item, entry, product or MARC record in it. Export it again, "
            "or open it in a spreadsheet and save it as CSV or xlsx."
        )
    return grid


def _elements(text: bytes, name: str, tags: list[str] | tuple[str, ...]) -> Iterator[Element]:
    """Iterate over the elements with these tags, and free each element once it has been used."""
    parser = etree.XMLPullParser(
        tag=tags,
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
    )
    text, last_record_at = text.lstrip(), 0
    try:
        for start in range(0, len(text), _BLOCK):
            parser.feed(text[start : start + _BLOCK])
            for _, element in parser.read_events():
                if not last_record_at:
                    _refuse_entities(element, name)
                yield element
                element.clear()
                while element.getprevious() is not None and element.getparent() is not None:
                    del element.getparent()[0]
                last_record_at = start
            limits.check_record(name, start - last_record_at)
        parser.close()
    except etree.XMLSyntaxError as fault:
        if "depth" in fault.msg:
            raise limits.too_deep(name) from None
        raise InputError(f"{name} is damaged ({fault.msg[:150]}). Export it again.") from None


def _refuse_entities(element: Element, name: str) -> None:
    """Raise `InputError` if an XML document declares its own entities with `<!ENTITY>`.

    The parser does not expand such entities, so text that uses them would be incomplete.
    """
    declarations = element.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError(f"{name} declares XML entities, which are not read. Write them out.")


def _members(element: Element) -> dict[str, Any]:
    """Convert an XML element's attributes and children to a dict, by name without the namespace.

    A repeated child gives a list. If two children have the same name, the child in Google's
    namespace wins, so `g:id` replaces Atom's `id`.
    """
    plain: dict[str, Any] = dict(element.attrib)
    google: dict[str, Any] = {}
    for child in element.iterchildren("*"):
        key, is_googles = _local_name(child.tag)
        if not len(child):
            value = child.text or _linked(child)
        elif key in ("description", "summary", "content", "title"):  # These may hold XHTML.
            value = "".join(child.itertext())
        else:
            value = _members(child)
        members = google if is_googles else plain
        if key not in members:
            members[key] = value
        elif isinstance(members[key], list):
            members[key].append(value)
        else:
            members[key] = [members[key], value]
    return plain | google


def _linked(element: Element) -> str | None:
    """Return the URL in an Atom feed's `<link>` if it leads to the product's page, or None."""
    return element.get("href") if element.get("rel", "alternate") == "alternate" else None


@cache
def _local_name(tag: str) -> tuple[str, bool]:
    """Return a tag's name without its namespace, and whether the namespace is Google's."""
    return tag.rpartition("}")[2], tag.startswith(_GOOGLE)
