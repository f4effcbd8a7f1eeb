"""A quicker search with a pattern that seldom matches.

`re` tries every alternative at every position. Looking for plain text is about twenty times
quicker, so a search first looks for the *cues*: pieces of text, one of which every match holds.
"""

import re
import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

_LONG_ENOUGH = 5  # characters; a cue this long is seldom there by chance


class Screened:
    """It finds just what the compiled pattern would."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def search(self, text: str, end: int = sys.maxsize) -> re.Match[str] | None:
        if any(map(_folded(text[:end]).__contains__, self.cues)):
            return self._compiled.search(text, 0, end)
        return None

    @cached_property
    def cues(self) -> set[str]:
        """They come from the pattern itself, so they stay right when it is changed."""
        try:
            return _cues(re._parser.parse(self._pattern))  # type: ignore[attr-defined]
        except (AttributeError, LookupError, TypeError, ValueError):  # That parser is private.
            return {""}

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self._pattern)


def lower_in_place(text: str) -> str:
    """In lower case, with each letter where it was: "İ" is the only one that would get longer."""
    return text.replace("İ", "I").lower()


def _folded(text: str) -> str:
    """The same for any two texts that `(?i)` takes for the same."""
    return text.replace("İ", "i").replace("ı", "i").casefold()


def _cues(sequence: Any) -> set[str]:
    """Those of its most telling part. Any text holds the empty cue."""

    def worth(cues: set[str]) -> tuple[int, int, int]:
        shortest = min(map(len, cues))
        return min(shortest, _LONG_ENOUGH), -len(cues), shortest

    return max(_cues_of_parts(sequence), key=worth, default={""})


def _cues_of_parts(sequence: Any) -> Iterator[set[str]]:
    for kind, parts in groupby(sequence, key=lambda part: part[0].name):
        values = [value for _, value in parts]
        if kind == "LITERAL":
            yield {_folded("".join(map(chr, values)))}
        elif kind == "SUBPATTERN":
            yield from (_cues(group[-1]) for group in values)
        elif kind == "BRANCH":
            yield from (set().union(*map(_cues, branches)) for _, branches in values)
