"""Styled text without markup. Each front end turns it into its own markup, and escapes it."""

from datetime import datetime
from typing import Literal, NamedTuple

from ...core.text.clip import clip


class Span(NamedTuple):
    text: str
    style: Literal["", "bold", "dim", "code", "block"] = ""


Line = list[Span]


def line(*parts: str | Span) -> Line:
    return [Span(part) if isinstance(part, str) else part for part in parts if part]


def bold(text: str) -> Span:
    return Span(text, "bold")


def dim(text: str) -> Span:
    return Span(text, "dim")


def code(text: str, limit: int = 160) -> Span:
    return Span(clip(text, limit), "code")


def with_code(text: str) -> Line:
    """Style the text between backticks as code. If they do not pair up, change nothing."""
    parts = text.split("`")
    if len(parts) % 2 == 0 or "``" in text:
        return line(text)
    return [Span(part, "code" if index % 2 else "") for index, part in enumerate(parts) if part]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def day(moment: datetime, now: datetime) -> str:
    days = (now.astimezone().date() - moment.astimezone().date()).days
    if days <= 1:
        return "yesterday" if days == 1 else "today"
    return f"{days} days ago" if days < 60 else f"{days // 30} months ago"


def ago(moment: datetime, now: datetime) -> str:
    minutes = int((now - moment).total_seconds() // 60)
    if minutes < 60:
        return f"{count(minutes, 'minute')} ago" if minutes > 0 else "just now"
    return f"{count(minutes // 60, 'hour')} ago" if minutes < 24 * 60 else day(moment, now)
