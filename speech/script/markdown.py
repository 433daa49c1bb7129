"""Plain text and Markdown to passages. Markdown parsers keep no offsets inside a line, and captions need them."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from speech.script.passages import PAUSE_TAG, Boundary, Passage, Style
from speech.script.traced import Edit, Traced
from system.errors import invalid

_LINE = re.compile(r"([^\r\n\u2028\u2029\x85]*)(?:\r\n|[\r\n\u2028\u2029\x85]|\Z)")
_QUOTE = re.compile(r"(?:>(?![\d=]) ?)+(?:\[!(?=[A-Z]+\]))?")
_FENCE = re.compile(r"(?:`{3,}+|~{3,}+) ?[\w+#.-]*(?: \w+=\S+)*$")
_RULE = re.compile(r"[-*_=|:+─━═ ]{3,}$|\$\$$|\[[^\]^]{1,80}\]: (?:https?://|[/#<])\S+(?: \".*\")?$")
_HEADING = re.compile(r"#{1,6} |#{2,6}(?=[^\W\d])")
_HEADING_END = re.compile(r" #+$| \{#[\w-]+\}$")
_BULLET = re.compile(r"(?:[-*+–] |[•◦▪▫‣●○■□·➤►] ?)(?:\[[ xX]\] )?|\[\^\w{1,20}\]: ")
_NUMBERED = re.compile(r"\**(?:\d{1,3}[.)]|[a-z]\))\** ")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_LABEL = re.compile(r"\*\*[^*]{1,80}\*\*:?$|\*\*[^*]{1,40}(?::\*\*|\*\*:)")
_WRAPPED_LINE_CHARACTERS = 55

_ANY_MARK = re.compile(r"[`\\\[<*_~=$&【]")
_LITERAL = re.compile(r"(?<!`)(`{1,3})(?!`)([^`]{1,500})\1|\\([\\`*_{}\[\]()#+.!|<>~$&-])")
_TARGET = r"(?:[^()\s]|\([^()\s]{0,100}\)){0,2000}+(?: \"[^\"]{0,200}\")?"
_PAIRS = (  # each keeps its group "inner"; an image goes first because a link may hold one
    re.compile(rf"!\[(?P<inner>[^\[\]]{{0,500}})\]\({_TARGET}\)"),
    re.compile(rf"\[(?P<inner>[^\[\]]{{1,500}})\]\({_TARGET}\)"),
    re.compile(r"<(?P<inner>(?:https?://|[\w.+-]{1,64}@)[^\s<>]{1,2000})>"),
    re.compile(r"(?<![\w*])\*(?P<inner>[^\s*](?:[^*]{0,500}[^\s*])?)\*(?!\*)"),
    re.compile(r"(?<!\w)(_{1,3})(?P<inner>[^\s_](?:[^_]{0,500}[^\s_])?)\1(?!\w)"),
    re.compile(r"(~~|==)(?P<inner>[^\s~=](?:[^~=]{0,500}[^\s~=])?)\1"),
    re.compile(r"(?<![\w$])\$\$?(?P<inner>[A-Za-z\\](?:[^$]{0,200}[^\s$])?)\$\$?(?![\w$])"),
)
_REFERENCE = re.compile(r"\[(?P<inner>[^\[\]]{1,500})\]\[(?P<name>[\w -]{0,40})\]")
_DEFINED_REFERENCE = re.compile(r"\[([\w -]{1,40})\]: ")
_MARKS = re.compile(
    r"(?<![\d*])\*{2,}+|\*{2,}+(?!\d)|`+|\[\^\w{1,20}\]|【[\d:]{1,9}†[^】]{0,80}】|<!--[^<>]{0,2000}-->"
    r"|(?<=[.,!?])(?:\[\d{1,3}\])+"
    r"|</?(?:a|b|i|u|s|em|strong|code|kbd|span|sub|sup|small|mark|del|ins)(?: [\w-]+=[^<>]{0,500})?>"
)
_BLOCK_TAGS = re.compile(
    r"</?(?:br|hr|p|div|li|ul|ol|h[1-6]|details|summary|table|tr|td|th|pre|"
    r"center)(?: [\w-]+=[^<>]{0,500})? ?/?>"
)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,6}|#x[0-9a-fA-F]{2,5});")
_SSML_BREAK = re.compile(r"<break\b[^<>]{0,60}/>")


@dataclass
class _Block:
    lines: list[Traced]
    boundary: Boundary
    kind: str  # prose, item, line (a heading or table row) or code


def read_text(script: str, style: Style, *, markdown: bool) -> Iterator[Passage]:
    blocks = list(_blocks(script, markdown))
    references = {"", *map(str.lower, _DEFINED_REFERENCE.findall(script))}
    for block in blocks:
        written = _with_spaces(block.lines, " ")
        if markdown and block.kind != "code":
            written = _without_inline_marks(written, references).tidied()
        needs_full_stop = markdown and (block.kind != "prose" or block is not blocks[-1])
        yield Passage(written, style, block.boundary, needs_full_stop)


def _blocks(script: str, markdown: bool) -> Iterator[_Block]:
    block: _Block | None = None
    boundary, in_code = Boundary.PARAGRAPH, False
    for found in _LINE.finditer(script):
        line, kind = Traced.verbatim(found[1], found.start()).tidied(), "prose"
        if markdown and _FENCE.match(line.text):
            line, in_code = line[:0], not in_code
        elif in_code:
            kind = "code"
        elif markdown:
            line, kind = _without_block_marks(line)
        if not line.text:
            boundary = Boundary.PARAGRAPH
            continue
        if block and boundary != Boundary.PARAGRAPH and kind == "prose" and _wraps(block, line.text):
            block.lines.append(line)
            continue
        if block:
            yield block
        block, boundary = _Block([line], boundary, kind), Boundary.SENTENCE
    if block:
        yield block


def _wraps(block: _Block, line: str) -> bool:
    """Whether a line goes on with the sentence above it, rather than standing alone."""
    above = block.lines[-1].text
    if block.kind not in ("prose", "item") or _LABEL.match(line):
        return False
    unfinished = (
        above.endswith((",", " Mr.", " Mrs.", " Ms.", " Dr.")) or len(above) >= _WRAPPED_LINE_CHARACTERS
    )
    return line[0].islower() or (unfinished and block.kind == "prose")


def _without_block_marks(line: Traced) -> tuple[Traced, str]:
    if quote := _QUOTE.match(line.text):
        line = line[quote.end() : -1 if quote[0].endswith("!") and line.text.endswith("]") else None]
    if _RULE.match(line.text):
        return line[:0], "line"
    if heading := _HEADING.match(line.text):
        return line[heading.end() :].replaced(_HEADING_END, ""), "line"
    if bullet := _BULLET.match(line.text):
        return line[bullet.end() :], "item"
    if line.text.startswith("|") or line.text.count(" | ") > 1:
        edges = [-1, *(edge.start() for edge in _CELL_EDGE.finditer(line.text)), len(line.text)]
        cells = (line[left + 1 : right].stripped() for left, right in pairwise(edges))
        return _with_spaces([cell for cell in cells if cell.text.strip("-–—")], ", "), "line"
    return line, "item" if _NUMBERED.match(line.text) else "prose"


def _with_spaces(parts: list[Traced], separator: str) -> Traced:
    spaced = []
    for part in parts:
        spaced += [part, Traced.standing_for(separator, part.ends[-1], part.ends[-1])]
    return Traced.joined(spaced[:-1])


def _without_inline_marks(written: Traced, references: set[str]) -> Traced:
    if _ANY_MARK.search(written.text) is None:
        return written
    # Code, escapes and pause tags are blanked in a twin of the text, so that no mark is seen inside them.
    twin = Traced(PAUSE_TAG.sub(lambda tag: "\0" * len(tag[0]), written.text), written.starts, written.ends)
    literals = list(_LITERAL.finditer(twin.text))
    twin = Traced(_LITERAL.sub(lambda code: "\0" * len(code[0]), twin.text), twin.starts, twin.ends)
    if _SSML_BREAK.search(twin.text):
        raise invalid("<break> is SSML. In plain text write [pause:1.5s], or set input_type to ssml.")

    def apply(edits: list[Edit]) -> None:
        nonlocal written, twin
        written, twin = written.edited(edits), twin.edited(edits)

    apply([edit for found in literals for edit in _keeping(found, 2 if found[1] else 3)])
    apply([(*found.span(), "") for found in _MARKS.finditer(twin.text)])
    apply([(*found.span(), " ") for found in _BLOCK_TAGS.finditer(twin.text)])
    links = (found for found in _REFERENCE.finditer(twin.text) if found["name"].lower() in references)
    apply([edit for found in links for edit in _keeping(found, "inner")])  # but not matrix[i][j]
    for pair in _PAIRS:
        apply([edit for found in pair.finditer(twin.text) for edit in _keeping(found, "inner")])
    apply([(*found.span(), html.unescape(found[0])) for found in _ENTITY.finditer(twin.text)])
    return written


def _keeping(found: re.Match[str], group: int | str) -> tuple[Edit, Edit]:
    return (found.start(), found.start(group), ""), (found.end(group), found.end(), "")
