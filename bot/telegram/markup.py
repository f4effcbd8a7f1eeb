"""Styled text as Telegram's HTML. Every value takes this one exit, so all of it is escaped."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from ..views.text import Line, Span

TAGS = {"bold": "b", "dim": "i", "code": "code", "block": "pre"}
FILE_NAME = re.compile(r"((?<!\S)\S+\.md\b)")
LONGEST_MESSAGE = 4096  # UTF-16 units, after the markup is parsed


def html(lines: Iterable[Line]) -> str:
    """Cut before escaping, or the cut could land inside "&amp;"."""
    room = LONGEST_MESSAGE - 1
    parts = []
    for row in lines:
        for text, style in (*_unlinked(row), ("\n", "")):
            units = text.encode("utf-16-le", "replace")
            shown = escape(units[: 2 * room].decode("utf-16-le", "ignore"), quote=False)
            parts.append(f"<{TAGS[style]}>{shown}</{TAGS[style]}>" if style else shown)
            room -= len(units) // 2
            if room < 0:
                return "".join(parts) + "…"
    return "".join(parts).strip()


def _unlinked(row: Line) -> Iterator[Span]:
    """Outside code, Telegram turns CLAUDE.md into a link to a site of that name."""
    for text, style in row:
        parts = [text] if style in ("code", "block") else FILE_NAME.split(text)
        for index, part in enumerate(parts):
            if part:
                yield Span(part, "code" if index % 2 else style)
