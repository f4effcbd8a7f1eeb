"""Removing secrets and invisible characters from text before it is stored or sent."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from .invisible import visible
from .screened import lower_in_place
from .secret_patterns import PATTERNS
from .terminal import ESCAPE_SEQUENCE

R = TypeVar("R", bound=Struct)

REDACTED = "[redacted]"
ID_FIELDS = ("ref", "session")  # never redacted: evidence is looked up by them
# Short strings repeat in every session. A longer one is redacted several times in its own.
SHORT_TEXT, LONGEST_CACHED = 400, 20_000  # characters
MAX_PASSES = 4
LONG_SECRET = 8  # characters; a shorter one may be part of an ordinary word
OVERLAP = 100  # how much of a rejected match is searched again

_EDGE = r"(?:(?<![^\W_])|(?<= -\w))"  # where a word starts, or a value that is joined to its flag
_NON_TEXT_TYPES = frozenset({bool, int, float, datetime})
_CONTROL_BYTES = bytes([*range(9), 11, 12, *range(14, 32), 127])
_PATTERNS_BY_HINT = {
    hint: [other for other in PATTERNS if hint in other.hints]
    for candidate in PATTERNS
    for hint in candidate.hints
}
_compiled = cache(re.compile)


def redact(text: str) -> str:
    """Replace whatever looks like a secret, and characters that cannot be stored or seen."""
    if len(text) <= SHORT_TEXT:
        return _redact_short(text)
    return _redact_longer(text) if len(text) <= LONGEST_CACHED else _redact(text)


def scrub(text: str, secrets: Iterable[str]) -> str:
    """Like `redact`, but also remove the given secrets, whatever they look like."""
    return redact(remover(secrets)(text))


def secrets_in(text: str) -> list[str]:
    """The values that `redact` would replace."""
    text = _make_storable(text)
    return [text[start:end].rstrip(".,") for start, end in _spans(text)]


def is_distinctive(value: str) -> bool:
    """Whether a secret is unlike any word or name, so that it can be removed wherever it is."""
    is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return len(value) >= 6 and bool(is_mixed) and not re.search(r"[\s(\[{]", value)


def stated_secrets(text: str) -> list[str]:
    """The secrets in a sentence or an error that can be removed wherever else they are.

    A plain word counts, as in "use password swordfish". It does not in a setting or an address,
    where it is often a default that also names something: `DB_PASSWORD=postgres`.
    """

    def is_stated(value: str) -> bool:
        in_a_setting = re.search(rf"""=["']?{re.escape(value)}|:{re.escape(value)}@""", text)
        return bool(re.fullmatch(r"[^\s(\[{]{6,}", value)) and not in_a_setting

    return [value for value in secrets_in(text) if is_distinctive(value) or is_stated(value)]


def remover(secrets: Iterable[str]) -> Callable[[str], str]:
    """A function that replaces these values. A short one is replaced only as a whole word."""
    values = sorted(set(secrets) - {"", REDACTED}, key=len, reverse=True)
    if not values:
        return str
    pattern = "|".join(
        re.escape(value) if len(value) >= LONG_SECRET else rf"{_EDGE}{re.escape(value)}(?![^\W_])"
        for value in values
    )
    replaced = re.compile(f"{re.escape(REDACTED)}|{pattern}", re.ASCII).sub

    def remove(text: str) -> str:
        text = visible(text)
        return replaced(REDACTED, text) if any(map(text.__contains__, values)) else text

    return remove


def _redact(text: str) -> str:
    text = _make_storable(text)
    # When two secrets touch, the second is recognized only once the first has been replaced.
    for _ in range(MAX_PASSES):
        before, text = text, _replace_secrets(text)
        if text == before:
            break
    return text


def _spans(text: str) -> list[tuple[int, int]]:
    lowered = lower_in_place(text)
    hints = [hint for hint in _PATTERNS_BY_HINT if hint in lowered]
    return sorted(span for hint in hints for span in _secret_spans(text, lowered, hint))


def _replace_secrets(text: str) -> str:
    pieces, kept_from = [], 0
    for start, end in _spans(text):
        if start >= kept_from:
            pieces += [text[kept_from:start], REDACTED]
        kept_from = max(kept_from, end)
    return "".join(pieces) + text[kept_from:]


_redact_short = lru_cache(maxsize=2048)(_redact)
_redact_longer = lru_cache(maxsize=128)(_redact)


def _secret_spans(text: str, lowered: str, hint: str) -> Iterator[tuple[int, int]]:
    for candidate in _PATTERNS_BY_HINT[hint]:
        pattern = _compiled(candidate.pattern)
        position = lowered.find(hint)
        while position >= 0:
            if match := pattern.match(text, position):
                group = "secret" if match["secret"] else "quoted"
                if candidate.confirm(match, match[group]):
                    yield match.span(group)
                    position = match.end() - 1
                position = max(position, match.end() - OVERLAP)
            position = lowered.find(hint, position + 1)


def _make_storable(text: str) -> str:
    """Replace lone surrogates and control characters, and drop colours and invisible text."""
    text = visible(text)
    try:
        data = text.encode()
    except UnicodeEncodeError:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        data = text.encode()
    if len(data.translate(None, _CONTROL_BYTES)) == len(data):
        return text
    return ESCAPE_SEQUENCE.sub("", text).translate(dict.fromkeys(_CONTROL_BYTES, "\ufffd"))


def redact_record(record: R) -> R:
    """The record with every string in it redacted; the same object if none changed."""
    changes = {}
    for name, value in zip(record.__struct_fields__, astuple(record), strict=True):
        if not value or type(value) in _NON_TEXT_TYPES or name in ID_FIELDS:
            continue
        clean = redact(value) if type(value) is str else _redact_value(value)
        if clean is not value and clean != value:
            changes[name] = clean
    return replace(record, **changes) if changes else record


def _redact_value(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return redact(value)
    if kind is tuple and _has_no_secret(value):
        return value
    if kind in (tuple, list):
        return kind(_redact_arguments(value))
    if kind in (set, frozenset):
        return kind(map(_redact_value, value))
    if kind is dict:
        return {_redact_value(key): _redact_named_value(key, item) for key, item in value.items()}
    return redact_record(value) if isinstance(value, Struct) else value


def _has_no_secret(words: tuple[Any, ...]) -> bool:
    """A shortcut: checking the strings joined together is quicker than checking each."""
    try:
        lines = "\n".join(words)
    except TypeError:
        return False
    if "--" in lines and redact(command := " ".join(words)) != command:
        return False
    return redact(lines) == lines


def _redact_arguments(words: tuple[Any, ...] | list[Any]) -> list[Any]:
    clean = []
    flag = None
    for word in words:
        clean.append(_redact_named_value(flag, word) if flag else _redact_value(word))
        flag = word if type(word) is str and word.startswith("--") and "=" not in word else None
    return clean


def _redact_named_value(name: Any, value: Any) -> Any:
    """Some values are recognizable as secrets only by their key or flag, such as `--password`."""
    if type(name) is str and type(value) is str and value[:1] not in ("", "-"):
        pair = f"{name} {value}" if name.startswith("--") else f"{name}={value}"
        if redact(pair).startswith(REDACTED, len(name) + 1):
            return REDACTED
    return _redact_value(value)
