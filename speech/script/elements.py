"""Markup as a tree of elements, each of which knows its place in the script. ElementTree keeps no offsets."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from ssml_h import MAX_SSML_NESTING

from speech.script.traced import Traced
from system.errors import invalid

MAX_CHARACTERS = 200_000
MAX_ELEMENTS = 5_000
_TAG = re.compile(r"<[^<>\"!]*+>")
_ANY_TAG = re.compile(r"<[^<>!]*+>")
# As word processors type it.
_CURLY_ATTRIBUTE = re.compile(r"(=\s?)[“”„‘’]([^“”„=]{0,1500}?)[“”‘’](?=[\s/?>])")


@dataclass
class Element:
    tag: str
    attributes: dict[str, str]
    start: int
    end: int = 0
    children: list["Element | Traced"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    def opening(self) -> str:
        return (
            f"<{self.tag}{''.join(f' {key}={quoteattr(value)}' for key, value in self.attributes.items())}>"
        )

    def markup(self) -> str:
        inner = (part.markup() if isinstance(part, Element) else escape(part.text) for part in self.children)
        return f"{self.opening()}{''.join(inner)}</{self.tag}>"


def parse(script: str) -> Element:
    if len(script) > MAX_CHARACTERS:
        raise invalid(f"Markup is limited to {MAX_CHARACTERS:,} characters. Send it in parts.")
    script = _TAG.sub(lambda tag: _CURLY_ATTRIBUTE.sub(r'\1"\2"', tag[0]), script)
    script = _ANY_TAG.sub(lambda tag: tag[0].replace("\xa0", " "), script)  # as copied from a web page
    body = script.lstrip("\ufeff \t\r\n")
    source, parser = body.encode(), expat.ParserCreate("utf-8")
    open_elements = [Element("", {}, 0)]
    byte, offset, count = 0, len(script) - len(body), 0

    def here() -> int:
        nonlocal byte, offset
        offset += len(source[byte : parser.CurrentByteIndex].decode())
        byte = parser.CurrentByteIndex
        return offset

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        if count > MAX_ELEMENTS:
            raise invalid(f"Markup is limited to {MAX_ELEMENTS:,} elements. Send it in parts.")
        if len(open_elements) > MAX_SSML_NESTING + 2:
            raise invalid(f"SSML nesting is limited to {MAX_SSML_NESTING} levels.")
        element = Element(tag, attributes, here())
        element.end = script.index(">", element.start) + 1
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def characters(text: str) -> None:
        at = here()
        is_entity = script[at] == "&" and len(text) == 1 and (end := script.find(";", at, at + 12)) > 0
        traced = Traced.standing_for(text, at, end + 1) if is_entity else Traced.verbatim(text, at)
        open_elements[-1].children.append(traced)

    def doctype(*_: object) -> None:
        raise invalid("SSML may not hold a DTD or entity declarations. Remove the <!DOCTYPE>.")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: open_elements.pop()
    parser.CharacterDataHandler = characters
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(source, True)
    except expat.ExpatError as error:
        raise invalid(
            f"The SSML is not well-formed XML: {error}. It needs one <speak> element, closed tags, "
            "quotes around attributes, and &amp; and &lt; for & and <."
        ) from error
    return next(child for child in open_elements[0].children if isinstance(child, Element))
