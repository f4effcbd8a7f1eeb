"""How a file writes its Markdown. Linters want one way throughout, so our lines follow it."""

import re
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from .escaping import has_spaced_code
from .outline import Outline

_PARSER = MarkdownIt("commonmark")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_EXCEPTION = " <!-- markdownlint-disable-line {} -->"


@dataclass(frozen=True)
class Style:
    bullet: str = "-"
    strong: str = "**"
    headings: Literal["plain", "closed", "underlined"] = "plain"

    def bold(self, text: str) -> str:
        return f"{self.strong}{text}{self.strong}"

    def heading(self, level: int, title: str) -> list[str]:
        hashes = "#" * level
        if self.headings == "plain":
            return [f"{hashes} {title}"]
        if self.headings == "closed":
            return [f"{hashes} {title} {hashes}"]
        if level > 2:  # Only two levels can be underlined.
            return [f"{hashes} {title}{_EXCEPTION.format('MD003')}"]
        return [title, "=-"[level - 1] * max(3, len(title))]


def style_of(document: Outline) -> Style:
    """Taken from the file's first bullet, first bold text and first heading."""
    text = "\n".join(document.lines[document.front_matter :])
    # Reading within lines is slow, and is needed only to tell `__bold__` from `**bold**`.
    blocks = _PARSER.parse(text) if "__" in text else []
    inline = (token for block in blocks for token in block.children or ())
    strong = next((token.markup for token in inline if token.type == "strong_open"), "**")
    if not document.headings:
        return Style(document.bullet, strong)
    first = document.lines[document.headings[0].body - 1].strip()
    if not first.startswith("#"):
        return Style(document.bullet, strong, "underlined")
    return Style(document.bullet, strong, "closed" if re.search(" #+$", first) else "plain")


def lacks_a_title(document: Outline) -> bool:
    """True if the file has no text but comments, and no front matter that gives it a title."""
    front, body = document.lines[: document.front_matter], document.lines[document.front_matter :]
    has_title = any(re.match(r'\s*"?title"?\s*[:=]', line) for line in front)
    return not (has_title or _COMMENT.sub("", "\n".join(body)).strip())


def with_lint_exception(line: str) -> str:
    """markdownlint refuses spaces at the ends of inline code, but a command may need them."""
    return line + _EXCEPTION.format("MD038") if has_spaced_code(line) else line


def without_lint_exception(line: str) -> str:
    return line.partition(_EXCEPTION.partition("{")[0])[0]
