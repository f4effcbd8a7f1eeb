"""Keep secrets, and text that cannot be stored, out of everything that we keep or send."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from .secret_patterns import FORMS

R = TypeVar("R", bound=Struct)

MARK = "[redacted]"
IDENTIFIERS = ("ref", "session")
SHORT = 400  # strings up to this long repeat often enough to be worth remembering
MAX_PASSES = 4
OVERLAP = 100  # how much of a rejected match is searched again

_TEXTLESS = frozenset({bool, int, float, datetime})
_CONTROLS = bytes([*range(9), 11, 12, *range(14, 32), 127])
_FORMS_BY_HINT = {
    hint: [other for other in FORMS if hint in other.hints] for form in FORMS for hint in form.hints
}
_compiled = cache(re.compile)


def redact(text: str) -> str:
    return _redact_short(text) if len(text) <= SHORT else _redact(text)


def scrub(text: str, secrets: Iterable[str]) -> str:
    """Without these secrets, whatever they look like, or anyone else's."""
    for secret in secrets:
        text = text.replace(secret, MARK)
    return redact(text)


def _redact(text: str) -> str:
    text = _storable(text)
    # Hiding one secret can bare the start of another that was glued to it.
    for _ in range(MAX_PASSES):
        before, text = text, _hide(text)
        if text == before:
            break
    return text


def _hide(text: str) -> str:
    # The dotted capital I is the one letter that grows when lowered, which would shift places.
    lowered = text.replace("İ", "I").lower()
    hints = [hint for hint in _FORMS_BY_HINT if hint in lowered]
    if not hints:
        return text
    pieces, kept_from = [], 0
    for start, end in sorted(span for hint in hints for span in _secrets(text, lowered, hint)):
        if start >= kept_from:
            pieces += [text[kept_from:start], MARK]
        kept_from = max(kept_from, end)
    return "".join(pieces) + text[kept_from:]


_redact_short = lru_cache(maxsize=8192)(_redact)


def _secrets(text: str, lowered: str, hint: str) -> Iterator[tuple[int, int]]:
    for form in _FORMS_BY_HINT[hint]:
        pattern = _compiled(form.pattern)
        place = lowered.find(hint)
        while place >= 0:
            if found := pattern.match(text, place):
                group = "secret" if found["secret"] else "quoted"
                if form.confirm(found, found[group]):
                    yield found.span(group)
                    place = found.end() - 1
                place = max(place, found.end() - OVERLAP)
            place = lowered.find(hint, place + 1)


def _storable(text: str) -> str:
    try:
        data = text.encode()
    except UnicodeEncodeError:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        data = text.encode()
    if len(data.translate(None, _CONTROLS)) == len(data):
        return text
    uncoloured = re.sub(r"\x1b\[[0-9;]*+[A-Za-z]", "", text)
    return uncoloured.translate(dict.fromkeys(_CONTROLS, "\ufffd"))


def redact_record(record: R) -> R:
    """The record with every string in it redacted; the same object if none changed."""
    changes = {}
    for name, value in zip(record.__struct_fields__, astuple(record), strict=True):
        if not value or type(value) in _TEXTLESS or name in IDENTIFIERS:
            continue
        clean = redact(value) if type(value) is str else _redact_value(value)
        if clean is not value and clean != value:
            changes[name] = clean
    return replace(record, **changes) if changes else record


def _redact_value(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return redact(value)
    if kind is tuple and _is_plain(value):
        return value
    if kind in (tuple, list):
        return kind(_redact_words(value))
    if kind in (set, frozenset):
        return kind(map(_redact_value, value))
    if kind is dict:
        return {_redact_value(key): _redact_after(key, item) for key, item in value.items()}
    return redact_record(value) if isinstance(value, Struct) else value


def _is_plain(words: tuple[Any, ...]) -> bool:
    """Whether these are strings with no secret, which one look at them all can tell."""
    try:
        lines = "\n".join(words)
    except TypeError:
        return False
    if "--" in lines and redact(command := " ".join(words)) != command:
        return False
    return redact(lines) == lines


def _redact_words(words: tuple[Any, ...] | list[Any]) -> list[Any]:
    clean = []
    flag = None
    for word in words:
        clean.append(_redact_after(flag, word) if flag else _redact_value(word))
        flag = word if type(word) is str and word.startswith("--") and "=" not in word else None
    return clean


def _redact_after(name: Any, value: Any) -> Any:
    """A value that its key, or the flag before it, may show to be a secret."""
    if type(name) is str and type(value) is str and value[:1] not in ("", "-"):
        pair = f"{name} {value}" if name.startswith("--") else f"{name}={value}"
        if redact(pair).startswith(MARK, len(name) + 1):
            return MARK
    return _redact_value(value)
