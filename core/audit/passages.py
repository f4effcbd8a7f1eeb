"""An instruction file as passages: its paragraphs, list items, table rows and lines of code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from markdown_it import MarkdownIt

from ..domain.session import AgentId
from ..instructions.outline import Outline, outline
from ..instructions.signs import placed_signs
from ..instructions.targets import Scope
from ..text.command import word_set

Form = Literal["heading", "paragraph", "item", "row", "code"]

LONGEST_LINE = 4000  # characters; a longer line is data, not an instruction
_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_COMMENT = re.compile(r"\s*(?:#|//)")
_TOOL_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*")
# People wrap their own rules in tags made of such words. A tool puts its name in its tag.
_OWN_TAGS = word_set(
    "architecture bad code coding commands constraints context conventions critical details div"
    " example examples good guidelines important instructions law note notes overview principles"
    " project rule rules section security style summary system testing warning workflow"
)
_MARKER_WORDS = frozenset({"begin", "start", "of", "generated", "auto", "by", "the"})


@dataclass(frozen=True, eq=False)
class Document:
    """One instruction file."""

    path: Path
    name: str  # as it is shown
    text: str
    scope: Scope = "project"
    folder: str = ""  # the subfolder that it gives instructions for
    agents: frozenset[AgentId] = frozenset()  # those of the project's agents that load it
    always_loaded: bool = True
    generator: str = ""  # the tool that writes the whole file

    @cached_property
    def outline(self) -> Outline:
        return outline(self.text)

    @cached_property
    def passages(self) -> list["Passage"]:
        lines = self.outline.lines
        return [
            passage
            for passage in _passages(self)
            if passage.text and all(len(lines[line]) <= LONGEST_LINE for line in passage.lines)
        ]

    @cached_property
    def signs(self) -> dict[int, str]:
        """For each line that belongs to one of our signs, that sign's id."""
        return {line: placed.id for placed in placed_signs(self.outline) for line in placed.lines}

    def tool_at(self, line: int) -> str:
        """The tool that would overwrite an edit of this line, or ""."""
        tools = (self._tool_of(block) for block in self.outline.managed if line in block)
        return self.generator or next(filter(None, tools), "")

    def _tool_of(self, block: range) -> str:
        lines = (self.outline.lines[number].strip() for number in block)
        opener = next((text for text in lines if text.startswith(("<", "#"))), "")
        names = (name for name in _TOOL_NAME.findall(opener) if name.lower() not in _MARKER_WORDS)
        if tag := re.match(r"<([\w-]+)", opener):
            return "" if _OWN_TAGS.issuperset(re.split("[-_]", tag[1].lower())) else tag[1]
        return next(names, "another tool")


@dataclass(frozen=True, eq=False)
class Passage:
    document: Document = field(repr=False)
    form: Form
    lines: range  # counted from 0
    text: str  # on one line, without its list marker
    headings: tuple[str, ...]  # above it, the outermost first
    # What introduces it: its parent item, the text above its list or fence, or a comment.
    lead: str = ""
    language: str = ""  # of its fence
    fence: int = -1  # the line on which its fence opens
    has_children: bool = False  # other passages depend on it

    @property
    def is_prose(self) -> bool:
        return self.form in ("paragraph", "item")

    @property
    def place(self) -> str:
        return f"{self.document.name}:{self.lines.start + 1}"

    def line_with(self, text: str) -> int:
        """The first of its lines that has this text, or else its first line."""
        lines = self.document.outline.lines
        return next((line for line in self.lines if text in lines[line]), self.lines.start)


def _passages(document: Document) -> Iterator[Passage]:
    lines, skipped = document.outline.lines, document.outline.front_matter
    tokens = _PARSER.parse("\n".join([""] * skipped + list(lines[skipped:])))
    headings: dict[int, str] = {}
    leads = [""]  # for the top level, and for each list item that is open
    item_ends: list[int] = []
    for index, token in enumerate(tokens):
        span, above = range(*token.map or (0, 0)), tuple(headings.values())
        lead = " ".join(filter(None, leads))
        if token.type == "list_item_open":
            leads.append("")
            item_ends.append(document.outline.previous_text(min(span.stop, len(lines))) + 1)
        elif token.type == "list_item_close":
            del leads[-1], item_ends[-1]
        elif token.type == "heading_open":
            level, title = int(token.tag[1]), tokens[index + 1].content
            headings = {at: text for at, text in headings.items() if at < level}
            yield Passage(document, "heading", span, title, tuple(headings.values()))
            headings[level], leads[0] = title, ""
        elif token.type == "paragraph_open":
            text = " ".join(tokens[index + 1].content.split())
            is_item = index > 0 and tokens[index - 1].type == "list_item_open"
            has_children = (is_item and item_ends[-1] > span.stop) or text.rstrip("*_")[-1:] == ":"
            leads[-1] = ""
            lead = " ".join(filter(None, leads))
            form: Form = "item" if is_item else "paragraph"
            yield Passage(document, form, span, text, above, lead, has_children=has_children)
            leads[-1] = text
        elif token.type == "tr_open":
            is_header = tokens[index - 1].type == "thead_open"
            text = lines[span.start].strip()
            yield Passage(document, "row", span, text, above, lead, has_children=is_header)
        elif token.type == "fence":
            language, comment = token.info.strip().partition(" ")[0].lower(), ""
            code = token.content.removesuffix("\n").split("\n")
            for line, text in enumerate(code, span.start + 1):
                if _COMMENT.match(text):
                    comment = text
                elif line < len(lines):
                    at, said = range(line, line + 1), f"{lead} {comment}".strip()
                    yield Passage(
                        document, "code", at, text.rstrip(), above, said, language, span.start
                    )
        elif token.type == "html_block" and not token.content.lstrip().startswith("<!--"):
            for line in span:  # People wrap rules in tags such as <important>.
                if not (text := lines[line].strip()).startswith("<"):
                    text = re.sub(r"^(?:[-*+]|\d+[.)]) +", "", text)
                    yield Passage(document, "paragraph", range(line, line + 1), text, above, lead)
