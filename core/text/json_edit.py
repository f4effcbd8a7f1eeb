"""Adding to a JSON file and removing from it, with every other byte kept, comments too."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf'{_STRING}|[][{{}}:,]|[^][{{}}:,"\s]+', re.DOTALL)


@dataclass
class _Value:
    start: int  # of its key, if it has one
    opening: int  # of the value itself
    end: int
    key: str | int = ""
    children: list["_Value"] = field(default_factory=list)

    def child(self, key: str | int) -> "_Value | None":
        """Of two with one key, the last counts."""
        return next((child for child in reversed(self.children) if child.key == key), None)


def parse(text: str) -> Any:
    """Raises `ValueError`."""
    return json.loads(_without_comments(text))


def append(text: str, keys: Sequence[str], item: object) -> str:
    """Add to the end of the list that the keys lead to. What is missing on the way is made."""
    parent, missing = _tree(text), list(keys)
    while missing and (child := parent.child(missing[0])):
        parent, missing = child, missing[1:]
    value: object = [item] if missing else item
    for key in reversed(missing[1:]):
        value = {key: value}

    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    margin = newline + step * (len(keys) - len(missing))
    new = (f"{json.dumps(missing[0])}: " if missing else "") + json.dumps(value, indent=step)
    new = f"\n{new}".replace("\n", margin + step)
    if not parent.children:
        return f"{text[: parent.opening + 1]}{new}{margin}{text[parent.opening + 1 :]}"
    end = parent.children[-1].end
    # A comment at the end of the last line stays on that line.
    comment = found[0] if (found := re.match(r"[ \t]*//[^\r\n]*", text[end:])) else ""
    return f"{text[:end]},{comment}{new}{text[end + len(comment) :]}"


def remove(text: str, keys: Sequence[str | int], keep: int = 0) -> str:
    """Remove the value that the keys lead to, and the lists and objects that this leaves empty.

    Those that the first `keep` keys lead to stay, even if empty.
    """
    path = [_tree(text)]
    for key in keys:
        if not (child := path[-1].child(key)):
            return text
        path.append(child)
    bare = _without_comments(text)

    def holds_nothing_else(value: _Value) -> bool:
        span = slice(value.start, value.end)
        return len(value.children) == 1 and text[span] == bare[span]

    while len(path) > 2 + keep and holds_nothing_else(path[-2]):
        path.pop()
    *_, parent, value = path
    start, end = len(text[: value.start].rstrip()), value.end
    if len(parent.children) == 1:
        # Only the margin that `append` put there: one step less than the value's own.
        indent, depth = len(text[start : value.start].rpartition("\n")[2]), len(path) - 1
        closing = re.match(rf"\r?\n[ \t]{{0,{indent * (depth - 1) // depth}}}", text[end:])
        is_safe = closing and text[start - 1] == bare[start - 1]  # not the end of a comment
        return text[:start] + text[end + len(closing[0]) if closing and is_safe else end :]
    if value is parent.children[-1]:
        comma = bare.rindex(",", 0, value.start)
        if text[start - 1] != bare[start - 1] and not re.match(r"[ \t]*\r?\n", text[end:]):
            start = value.start  # The line break after a comment must stay.
        return text[:comma] + text[comma + 1 : start] + text[end:]
    comma = bare.index(",", end)
    return text[: value.start] + (text[end:comma] + text[comma + 1 :]).lstrip()


def _without_comments(text: str) -> str:
    """At the same length, so that positions hold."""

    def blanked(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith('"') else re.sub(r"[^\r\n]", " ", found[0])

    return re.sub(rf"{_STRING}|{_COMMENT}|\A\ufeff", blanked, text, flags=re.DOTALL)


def _tree(text: str) -> _Value:
    tokens = _TOKEN.finditer(_without_comments(text))
    return _value(next(tokens), tokens)


def _value(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Value:
    value = _Value(first.start(), first.start(), first.end())
    while first[0] in ("{", "["):
        token = next(tokens)
        if token[0] in ("}", "]"):
            value.end = token.end()
            break
        if token[0] == ",":
            continue
        if first[0] == "[":
            child = _value(token, tokens)
            child.key = len(value.children)
        else:
            next(tokens)  # the colon
            child = _value(next(tokens), tokens)
            child.start, child.key = token.start(), json.loads(token[0])
        value.children.append(child)
    return value
