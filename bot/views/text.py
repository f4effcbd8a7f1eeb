"""Styled text without markup. Each front end turns it into its own markup, and escapes it."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from ...core.text.clip import clip

_MARKDOWN = re.compile(
    r"(?<!`)(?P<ticks>`+)(?!`)(?P<code>.+?)(?:(?<!`)(?P=ticks)(?!`)|(?<=…)$)"
    # The stars of a glob, such as **/*.ts, are no emphasis.
    r"|(?<![\w/*])(?P<stars>\*\*?)(?=[\w`])(?P<stressed>[^*\n]*[\w`.:!?)])(?P=stars)(?![\w/*]|\.\w)"
    r"|\[(?P<label>[^]\n]+)\]\((?P<address>https?://[^\s)]+)\)"
)
# Telegram makes a link of a /command, an @name or an address, unless it is styled as code.
_LINK = re.compile(r"((?<![\w.~])/[A-Za-z]\S*|(?<!\w)@\w\S*|\w+://[^\s)\"]+)")

Style = Literal["", "bold", "dim", "code", "block"]


class Span(NamedTuple):
    text: str
    style: Style = ""


Line = list[Span]


def line(*parts: str | Span) -> Line:
    return [Span(part) if isinstance(part, str) else part for part in parts if part]


def bold(text: str) -> Span:
    return Span(text, "bold")


def dim(text: str) -> Span:
    return Span(text, "dim")


def code(text: str, limit: int = 160) -> Span:
    return Span(clip(text, limit), "code")


def with_code(text: str, style: Style = "") -> Line:
    """Markdown as it reads: code is styled as code, and the marks of emphasis and links go."""
    spans, end = [], 0
    for mark in _MARKDOWN.finditer(text):
        spans += without_links(text[end : mark.start()], style)
        if mark["code"]:
            spans.append(Span(mark["code"].strip(), "code"))
        else:
            spans += with_code(mark["stressed"] or f"{mark['label']} ({mark['address']})", style)
        end = mark.end()
    return spans + without_links(text[end:], style)


def without_links(text: str, style: Style = "") -> Line:
    """For words from a transcript, which must not become something to tap."""
    parts = enumerate(_LINK.split(text))
    return [Span(part, "code" if index % 2 else style) for index, part in parts if part]


def numbers_text(numbers: Iterable[int]) -> str:
    """As in "#9, #11 and #14"."""
    *others, last = (f"#{number}" for number in numbers)
    return f"{', '.join(others)} and {last}" if others else last


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def day(moment: datetime, now: datetime) -> str:
    days = (now.astimezone().date() - moment.astimezone().date()).days
    if days <= 1:
        return "yesterday" if days == 1 else "today"
    return f"{days} days ago" if days < 60 else f"{days // 30} months ago"


def until(moment: datetime, now: datetime) -> str:
    """A time to come, to follow "until"."""
    local = moment.astimezone()
    days = (local.date() - now.astimezone().date()).days
    if days <= 1:
        return "tomorrow" if days == 1 else f"{local:%H:%M}"
    return f"{local:%a} {local.day} {local:%b}"


def ago(moment: datetime, now: datetime) -> str:
    minutes = int((now - moment).total_seconds() // 60)
    if minutes < -1:
        return "before the clock was set back"
    if minutes < 60:
        return f"{count(minutes, 'minute')} ago" if minutes > 0 else "just now"
    return f"{count(minutes // 60, 'hour')} ago" if minutes < 24 * 60 else day(moment, now)
