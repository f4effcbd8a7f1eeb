"""What a sentence is for and what it is against, so that opposites are never taken for twins."""

from functools import lru_cache
from typing import NamedTuple

from .languages import Cue, Language, detect
from .terms import terms

# "Never use X" and "do not add X" are against the same thing.
_IDLE_CONCEPTS = frozenset({"plain", "how", "attach", "task", "use", "make", "run", "update"})


class Stance(NamedTuple):
    wanted: frozenset[str]
    refused: frozenset[str]


def sides(text: str, language: Language) -> tuple[str, str]:
    """The part of `text` that asks for something, and the part that turns something down."""
    if not language.pattern(Cue.NEGATION, Cue.CONTRAST).search(text):
        return text, ""
    contrast = language.pattern(Cue.CONTRAST).search(text, 1)
    if contrast and not language.has(Cue.NEGATION, text[: contrast.start()]):
        before, after = text[: contrast.start()], text[contrast.end() :]
        return (after, before) if language.verb_last else (before, after)
    negation = language.pattern(Cue.NEGATION).search(text)
    if negation is None:
        return text, ""
    # "Do not use npm, use pnpm."
    for joint in language.pattern(Cue.JOINT).finditer(text, negation.end()):
        rest = text[joint.end() :]
        if terms(rest, language).act == "use" and not language.has(Cue.NEGATION, rest):
            return rest, text[: joint.start()]
    return "", text


def is_negative(text: str, language: Language | None = None) -> bool:
    """True if all that `text` does is forbid."""
    return not sides(text, language or detect(text))[0]


@lru_cache(maxsize=4096)
def stance(text: str, language: Language) -> Stance:
    asked, turned_down = sides(text, language)
    wanted = _subject(asked, language)
    refused = _subject(language.pattern(Cue.NEGATION).removed(turned_down), language)
    return Stance(wanted, refused - wanted)


def opposed(one: Stance, other: Stance) -> bool:
    """True if either turns down just what the other asks for."""
    return alike(one.wanted, other.refused) or alike(one.refused, other.wanted)


def alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """True if two sets of terms have most of the smaller, and half of the larger, in common."""
    shared = len(one & other)
    return shared * 3 > min(len(one), len(other)) * 2 and shared * 2 >= max(len(one), len(other))


def _subject(text: str, language: Language) -> frozenset[str]:
    found = terms(text, language)
    return frozenset(found.own) | (found.concepts - _IDLE_CONCEPTS)
