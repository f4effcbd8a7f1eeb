"""The numbers of proposals as people type them: `12`, `#9, #11` or `9-12 and 15`."""

import re
from typing import NamedTuple

from ..domain.errors import UserError

MOST = 50  # in one range, so that a slip such as 9-1200 decides nothing

# A number that runs on into a word, such as "1w", "3.11" or "5's", is part of the text.
_ITEM = r"#?([0-9]{1,18})(?:(?:[-–]|\.\.)#?([0-9]{1,18}))?(?![\w%/]|[-–.:'’]+\w)"
_FIRST = re.compile(rf"\s*{_ITEM}")
_NEXT = re.compile(rf"(?:\s*[,;&+]\s*(?:and\s+)?|\s+and\s+|\s+){_ITEM}", re.IGNORECASE)
_BEFORE_TEXT = re.compile(r"\s*(?:[:,;.](?=\s|$)|:|[-–—](?=\s))?\s*")


class Numbered(NamedTuple):
    numbers: tuple[int, ...]  # in the order given, each once
    text: str  # what follows them
    # In "12 3 sessions prove nothing", the 3 may be a proposal or the start of the text.
    is_ambiguous: bool = False


def leading_numbers(text: str) -> Numbered:
    """Split "9 11: out of date" into its numbers and the text after them."""
    numbers: list[int] = []
    end, may_be_text = 0, False
    while item := (_NEXT if numbers else _FIRST).match(text, end):
        may_be_text = bool(numbers) and item[0].strip()[0].isdecimal()
        numbers += _range(int(item[1]), int(item[2] or item[1]))
        end = item.end()
    rest = _after(text, end) if numbers else text.strip()
    runs_on = bool(rest) and text[end:].strip() == rest
    return Numbered(tuple(dict.fromkeys(numbers)), rest, may_be_text and runs_on)


def first_number(text: str) -> Numbered:
    """For a command that takes one proposal: any further number is part of the text."""
    item = _FIRST.match(text)
    if not item or item[2]:
        return Numbered((), text.strip())
    return Numbered((int(item[1]),), _after(text, item.end()))


def only_numbers(text: str) -> tuple[int, ...]:
    numbers, rest, _ = leading_numbers(text)
    if rest or not numbers:
        raise UserError(
            f"“{rest}” is not the number of a card. Give one like 12, or 9 11, or 9-12."
        )
    return numbers


def _after(text: str, end: int) -> str:
    return _BEFORE_TEXT.sub("", text[end:], count=1).strip()


def _range(first: int, last: int) -> range:
    if not 0 <= last - first < MOST:
        raise UserError(
            f"{first}-{last} is not a range of at most {MOST} cards. Give the lower number first."
        )
    return range(first, last + 1)
