"""Styled text as Telegram's HTML. Every value takes this one exit, so all of it is escaped."""

from collections.abc import Iterable
from html import escape

from ..text import Line

TAGS = {"bold": "b", "dim": "i", "code": "code", "block": "pre"}
LONGEST_MESSAGE = 4096  # UTF-16 units, after the markup is parsed


def html(lines: Iterable[Line]) -> str:
    """Cut before escaping, or the cut could land inside "&amp;"."""
    room = LONGEST_MESSAGE - 1
    parts = []
    for row in lines:
        for text, style in (*row, ("\n", "")):
            units = text.encode("utf-16-le", "replace")
            shown = escape(units[: 2 * room].decode("utf-16-le", "ignore"), quote=False)
            parts.append(f"<{TAGS[style]}>{shown}</{TAGS[style]}>" if style else shown)
            room -= len(units) // 2
            if room < 0:
                return "".join(parts) + "…"
    return "".join(parts).strip()
