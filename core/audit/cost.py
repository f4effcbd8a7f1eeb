"""What each section of an instruction file costs a session."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..text.tokens import tokens
from .passages import Document

OPENING = "(before the first heading)"
_COMMENT = re.compile(r"^<!--.*?-->\s*", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Section:
    title: str
    line: int  # counted from 1
    tokens: int
    tool: str = ""  # that writes it


def sections(document: Document) -> list[Section]:
    """The dearest first. Another tool's block counts as one section."""
    outline = document.outline
    found: list[Section] = []
    blocks = {b for b in outline.managed if not document.generator and document.tool_at(b[-1])}
    blocks = {b for b in blocks if not any(b != o and b[0] in o and b[-1] in o for o in blocks)}
    for block in blocks:
        titles = (heading.title for heading in outline.headings if heading.top in block)
        found += _section(document, next(titles, "(a block)"), list(block))
    own = [line for line in range(len(outline.raw)) if not any(line in b for b in blocks)]
    found += _split(document, OPENING, own, level=1)
    return sorted(found, key=lambda section: (-section.tokens, section.line))


def _split(document: Document, title: str, lines: list[int], level: int) -> Iterator[Section]:
    """A section includes its subsections, unless it is over a third of the file."""
    if level > 6 or (level > 2 and 3 * _tokens(document, lines) <= tokens(document.text)):
        yield from _section(document, title, lines)
        return
    starts = {h.top: h.title for h in document.outline.headings if h.level == level}
    parts: list[tuple[str, list[int]]] = [(title, [])]
    for line in lines:
        if line in starts:
            parts.append((starts[line], []))
        parts[-1][1].append(line)
    for name, part in parts:
        yield from _split(document, name, part, level + 1)


def _section(document: Document, title: str, lines: list[int]) -> Iterator[Section]:
    if _COMMENT.sub("", "".join(document.outline.raw[line] for line in lines)).strip():
        yield Section(title, lines[0] + 1, _tokens(document, lines), document.tool_at(lines[0]))


def _tokens(document: Document, lines: list[int]) -> int:
    return tokens("".join(document.outline.raw[line] for line in lines))
