"""Styled text as Telegram's HTML. All text passes through here, so all of it is escaped."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from ..views.text import Line, Span

TAGS = {"bold": "b", "dim": "i", "code": "code", "block": "pre"}
FILE_NAME = re.compile(r"((?<!\S)\S+\.md\b)")
LONGEST_MESSAGE = 4096  # UTF-16 units, after the markup is parsed


def html(lines: Iterable[Line]) -> str:
    """Text that is too long is cut before it is escaped, so the cut cannot split an "&amp;"."""
    room = LONGEST_MESSAGE - 1
    parts = []
    for row in lines:
        for text, style in (*_file_names_as_code(row), ("\n", "")):
            units = text.encode("utf-16-le", "replace")
            shown = escape(units[: 2 * room].decode("utf-16-le", "ignore"), quote=False)
            parts.append(f"<{TAGS[style]}>{shown}</{TAGS[style]}>" if style else shown)
            room -= len(units) // 2
            if room < 0:
                return "".join(parts) + "…"
    return "".join(parts).strip()


def _file_names_as_code(row: Line) -> Iterator[Span]:
    """Telegram turns CLAUDE.md into a link to a site of that name, unless it is styled as code."""
    for text, style in row:
        parts = [text] if style in ("code", "block") else FILE_NAME.split(text)
        for index, part in enumerate(parts):
            if part:
                yield Span(part, "code" if index % 2 else style)
