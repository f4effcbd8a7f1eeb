"""What a sentence is for and what it is against, so that opposites are never taken for twins."""

from functools import lru_cache
from typing import NamedTuple

from .languages import Cue, Language, detect
from .terms import TASKS, THINGS, terms

# The everyday work that a stance can be about.
_WORK = frozenset({"commit", "push", "merge", "reply", "review", "plan", "trunk", "first", *THINGS})
_SAME_ACT = {"update": "make", "verify": "run"}


class Stance(NamedTuple):
    act: str
    wanted: frozenset[str]
    refused: frozenset[str]

    @property
    def terms(self) -> frozenset[str]:
        return self.wanted | self.refused


def sides(text: str, language: Language) -> tuple[str, str]:
    """The part of `text` that asks for something, and the part that turns something down."""
    if not language.pattern(Cue.NEGATION, Cue.CONTRAST).search(text):
        return text, ""
    if "; " in text:
        wanted, refused = zip(*(sides(part, language) for part in text.split("; ")), strict=True)
        return " ".join(wanted).strip(), " ".join(refused).strip()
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
    turned_down = turned_down and language.pattern(Cue.NEGATION).removed(turned_down)
    act = terms(asked or turned_down, language).act
    wanted = _subject(asked, language)
    refused = _subject(turned_down, language)
    if not refused and act not in TASKS:
        # "Add comments" is an everyday task; "do not add comments" is a rule.
        refused = frozenset(terms(turned_down, language).plain)
    return Stance(_SAME_ACT.get(act, act), wanted, refused - wanted)


def opposed(one: Stance, other: Stance) -> bool:
    """True if either turns down just what the other asks for."""
    return _same_deed(one, other) and (
        alike(one.wanted, other.refused) or alike(one.refused, other.wanted)
    )


def agreed(one: Stance, other: Stance) -> bool:
    """True if the two say one thing."""
    if not _same_deed(one, other) or opposed(one, other):
        return False
    if one.wanted and other.wanted:
        return alike(one.wanted, other.wanted)
    return alike(one.refused, other.refused)


def _same_deed(one: Stance, other: Stance) -> bool:
    """Adding tests is not running them, but to use a program is to run it."""
    return one.act == other.act or {one.act, other.act} == {"use", "run"}


def alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """True if two sets of terms have most of the smaller, and half of the larger, in common."""
    # "Do not push" is not "do not push to main", and a test is not a test written first.
    if one & other <= _WORK or "first" in one ^ other:
        return bool(one) and one == other
    shared = len(one & other)
    return shared * 3 > min(len(one), len(other)) * 2 and shared * 2 >= max(len(one), len(other))


def _subject(text: str, language: Language) -> frozenset[str]:
    found = terms(text, language)
    return frozenset(found.own) | (found.concepts & _WORK)
