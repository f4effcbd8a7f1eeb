"""Words of a command or an error, less what belongs to one task or one machine."""

import re
from collections.abc import Collection, Iterable

from .anatomy import Words, head_of, is_flag

_LONGEST_WORD = 70
_LONGEST_ERROR = 160
_HOME = re.compile(r"(?:[A-Za-z]:|/[a-z](?=/Users))?/(?:Users|home)/[^/\s'\"]+|/root(?=/)")
_TEMPORARY = re.compile(r"(?<![\w.~}>])(?:/private)?(?:/tmp|/var/folders/[^/\s]+/[^/\s]+/T)(?=/)")
_HASH = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}(?:-[0-9a-f]{4,})*\b|\b\d{7,}\b")
_ROUTE_ID = re.compile(r"\b([a-z]+?)s?/(?:\d+|\$\{?\w+\}?)(?=[/?]|$)")
_SECRET_NAME = re.compile(r"key|token|secret|passw|credential|auth", re.IGNORECASE)
_PATH = re.compile(r"[\w@.~$-]*(?:/[\w@.<>\[\]-]+)+")
_QUOTED_NAME = re.compile(r"(['\"`])[^'\"`/]*\1")


def text(words: str, root: str) -> str:
    if root:
        words = words.replace(f"{root}/", "")
        words = re.sub(rf"{re.escape(root)}(?![\w.-])", ".", words) if root in words else words
    return _HASH.sub("<id>", _TEMPORARY.sub("$TMPDIR", _HOME.sub("~", words)))


def error(line: str, root: str) -> str:
    line = " ".join(text(line[: _LONGEST_ERROR * 4], root).split())
    return line if len(line) <= _LONGEST_ERROR else line[: _LONGEST_ERROR - 1] + "…"


def signature(line: str) -> str:
    """What two sightings of one error have in common."""
    if "/" in line:
        # The place identifies the error; the name that was missing from it varies.
        line = _QUOTED_NAME.sub("_", line)
        line = _PATH.sub(lambda path: "/".join(path[0].split("/")[-2:]), line)
    return re.sub(r"\d+", "0", line).lower()[:100]


def word(value: str, root: str, *, after: str = "") -> str:
    """One argument, fit for a rule. `after` is the word before it."""
    name, equals, assigned = value.partition("=")
    if equals and re.fullmatch(r"[\w.-]+", name):
        return f"{name}={word(assigned, root, after=name)}"
    if not value:
        return "''"
    if _SECRET_NAME.search(after) and not is_flag(value):
        return "..."
    if re.search(r"\s|\$\(", value):
        return '"..."'
    if value.isdigit() and len(value) < 7:
        return value if after.startswith("-") or after.isupper() else "<n>"
    value = text(_ROUTE_ID.sub(lambda found: _named_id(found), value), root)
    return value if len(value) <= _LONGEST_WORD else "..."


def _named_id(found: re.Match[str]) -> str:
    return f"{found[0].partition('/')[0]}/<{found[1]}>"


def phrase(words: Iterable[str], root: str) -> str:
    shown: list[str] = []
    for value in words:
        shown.append(word(value, root, after=shown[-1] if shown else ""))
    return " ".join(shown)


def form(words: Words, root: str, keep: Collection[str] = ()) -> str:
    """The head of a command, and those of its other words that matter to a lesson."""
    head = head_of(words)
    kept = []
    for value in words:
        if head and value == head[0]:
            kept.append(head.pop(0))
        elif value in keep or (is_flag(value) and any(p in keep for p in value.split("=", 1))):
            kept.append(value)
    return phrase(kept, root)
