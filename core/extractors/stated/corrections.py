"""Find one correction that was made in several sessions, in whatever words.

"No globals please" and "you added a global again" share only a word that is rare in the project,
and the side that they take on it. That says little of two requests, which may share a topic, so
the messages must be short reactions to the agent's work, and must find fault with it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from .clauses import breaks, is_order, is_question, opened, plain
from .fitness import objection, standalone
from .languages import Cue, Language, language
from .polarity import sides
from .remarks import Remark
from .terms import ACTS, DELIVERING, TASKS, code_names, terms

_RARE = 4  # sessions; what is asked for in more is a habit or a topic
_SOME, _HALF, _MOST = 0.25, 0.5, 0.66  # shares of the shorter message's words
_FEW_WORDS, _MOST_WORDS = 3, 8
_LONGEST = 100  # characters; a longer correction is about one piece of work
_MOST_COMPARED = 12
_COMPOUND = re.compile(r"(?<=\w)[/-](?=\w)|\.[a-z]{2,4}(?![A-Za-z])")


@dataclass(frozen=True)
class Correction:
    rule: str
    source: Remark  # whose wording the rule has
    words: frozenset[str]  # those that its messages share
    remarks: tuple[Remark, ...]


class _Reading(NamedTuple):
    wanted: frozenset[str]
    refused: frozenset[str]
    faulted: frozenset[str]  # the words that it forbids, complains of or misses
    complains: bool
    prescribes: bool  # it says how things are to be, and does not merely set a task


class _Reaction:
    """A message, read only as far as is needed: most share no rare word with any other."""

    def __init__(self, remark: Remark) -> None:
        self.remark = remark
        self.tongue = language(remark.language)
        self.words = _words(remark.text, self.tongue)

    @property
    def may_correct(self) -> bool:
        """False if it cannot find fault or prescribe, which is quick to see."""
        cues = (Cue.NEGATION, Cue.CONTRAST, Cue.NORM, Cue.COMPLAINT, Cue.LACKING, Cue.BEFORE)
        sentences = (opened(one, self.tongue) for one in self.remark.text.splitlines())
        return any(self.tongue.has(cue, one) for one in sentences for cue in cues)

    @cached_property
    def told(self) -> list[str]:
        return [one for one in self.remark.text.splitlines() if not is_question(one, self.tongue)]

    @cached_property
    def reading(self) -> _Reading | None:
        """None if it is about the product or the task in hand, or asks for nothing."""
        tongue, text = self.tongue, self.remark.text
        if tongue.has(Cue.PRODUCT, text) or any(tongue.has(Cue.PASSING, one) for one in self.told):
            return None
        wanted: list[str] = []
        refused: list[str] = []
        missed: list[str] = []
        blamed: list[str] = []
        for clause in _clauses(text, tongue):
            if _lacks(clause, tongue):
                missed.append(tongue.pattern(Cue.LACKING).removed(clause))
            elif _blames(clause, tongue):
                blamed.append(tongue.pattern(Cue.COMPLAINT).removed(clause))
            elif is_order(order := plain(clause, tongue), tongue) or tongue.has(Cue.NORM, clause):
                asked, turned_down = sides(order, tongue)
                wanted.append(asked)
                refused.append(tongue.pattern(Cue.NEGATION).removed(turned_down))
            elif (blamed or any(refused)) and len(clause.split()) <= _FEW_WORDS:
                wanted.append(clause)  # "no tabs, [four spaces]"
        prescribes = any(_prescribes(sentence, tongue) for sentence in self.told)
        if not (wanted or missed or blamed or prescribes):
            return None
        good = _words(" ".join(wanted + missed), tongue)
        bad = _words(" ".join(refused + blamed), tongue) - good
        faulted = bad | _words(" ".join(missed), tongue)
        return _Reading(good, bad, faulted, bool(missed or blamed), prescribes)

    @cached_property
    def rule(self) -> str:
        """Its sentences that tell what to do, as one line; empty if they cannot stand alone."""
        kept: list[str] = []
        for sentence in self.told:
            text = standalone(plain(sentence, self.tongue), self.tongue)
            # "Move it to the top" may complete a rule, and is none on its own.
            completes = bool(kept) or terms(text, self.tongue).act not in TASKS
            if _prescribes(text, self.tongue) or (completes and is_order(text, self.tongue)):
                lower = kept and text[1:2].islower() and is_order(text, self.tongue)
                kept.append(text[0].lower() + text[1:] if lower else text)
        rule = ("; " if self.tongue.spaced else "。").join(kept)
        return "" if objection(rule, self.tongue) else rule


def corrections(remarks: Sequence[Remark]) -> Iterator[Correction]:
    whole = {remark.ref for remark in remarks if remark.reaction}
    reactions = [_Reaction(one) for one in remarks if one.reaction or one.ref not in whole]
    rare = _rare_words(reactions)
    short = [one for one in reactions if len(one.words) <= _MOST_WORDS]
    by_word = defaultdict(list)
    for reaction in short:
        for word in reaction.words & rare:
            by_word[word].append(reaction)
    taken: set[_Reaction] = set()
    for first in short:
        near = {
            other: rare & first.words & other.words
            for word in sorted(first.words & rare)
            for other in by_word[word][:_MOST_COMPARED]
            if other.remark.session != first.remark.session and other not in taken
        }
        near = {
            other: words for other, words in near.items() if _share(words, first, other) >= _SOME
        }
        if not near or first in taken or not first.may_correct:
            continue
        links = {other: words for other, words in near.items() if _is_same(first, other, words)}
        group = [first, *links]
        if links and 0 < len((best := max(group, key=_merit)).rule) <= _LONGEST:
            taken.update(group)
            shared = frozenset[str]().union(*links.values())
            yield Correction(best.rule, best.remark, shared, tuple(one.remark for one in group))


def _merit(one: _Reaction) -> tuple[bool, bool, bool, int]:
    read = one.reading
    return (
        bool(one.rule),
        bool(read and read.prescribes),
        not (read and read.complains),
        len(one.rule),
    )


def _rare_words(reactions: Sequence[_Reaction]) -> frozenset[str]:
    sessions = defaultdict(set)
    for reaction in reactions:
        for word in reaction.words:
            sessions[word].add(reaction.remark.session)
    return frozenset(word for word, seen in sessions.items() if 1 < len(seen) <= _RARE)


def _share(shared: frozenset[str], one: _Reaction, other: _Reaction) -> float:
    return len(shared) / min(len(one.words), len(other.words))


def _is_same(first: _Reaction, second: _Reaction, shared: frozenset[str]) -> bool:
    """True if the rare words that they share show `second` to repeat the correction `first`."""
    if not ((one := first.reading) and (other := second.reading)) or _opposed(one, other, shared):
        return False
    share = _share(shared, first, second)
    remedy = shared & one.wanted & other.wanted
    if not (one.complains or one.prescribes):
        return False
    if one.faulted and remedy & _words(" ".join(code_names(first.remark.text)), first.tongue):
        return True
    if len(shared) > 1:
        at_fault = shared & one.faulted
        return bool(at_fault & other.faulted) or share >= (_HALF if at_fault else _MOST)
    if remedy and not remedy & one.faulted:
        return share >= _HALF if one.complains else share == 1 and other.prescribes
    # One word is enough only if it is nearly all that is wrong.
    pointed = shared <= one.faulted and max(len(one.faulted), len(other.faulted)) <= _FEW_WORDS
    return pointed and (share == 1 or other.prescribes or shared <= other.faulted)


def _opposed(one: _Reading, other: _Reading, shared: frozenset[str]) -> bool:
    """True if either asks for all that the other refuses, or they differ on all that they share."""
    clash = (one.wanted & other.refused) | (one.refused & other.wanted)
    return any(words and words <= clash for words in (shared, one.refused, other.refused))


def _clauses(text: str, tongue: Language) -> Iterator[str]:
    for sentence in text.splitlines():
        start = 0
        for end, following in breaks(sentence, tongue):
            # "Tabs, not spaces" is one thought.
            if not tongue.pattern(Cue.CONTRAST, form=" ?{}").match(sentence, following):
                yield opened(sentence[start:end], tongue)
                start = following
        yield opened(sentence[start:], tongue)


def _prescribes(sentence: str, tongue: Language) -> bool:
    if tongue.has(Cue.LACKING, sentence):
        return False
    if tongue.has(Cue.NORM, opened(sentence, tongue)):
        return True
    text = plain(sentence, tongue)
    wanted, refused = sides(text, tongue)
    # "Drop the flag, it is no longer read" holds a negation, and forbids nothing.
    forbids = wanted or not tongue.spaced or tongue.has(Cue.NEGATION, " ".join(text.split()[:2]))
    # An order is standing if it is tied to a step of every task: "squash before you merge".
    routine = tongue.has(Cue.BEFORE, text) and terms(text, tongue).concepts & set(DELIVERING)
    return bool((refused and forbids) or routine) and is_order(text, tongue)


def _lacks(clause: str, tongue: Language) -> bool:
    return tongue.has(Cue.LACKING, clause) and not is_order(clause, tongue)


def _blames(clause: str, tongue: Language) -> bool:
    """True for "a global again", and false for "run it again"."""
    if (complaint := tongue.pattern(Cue.COMPLAINT).search(clause)) is None:
        return False
    return complaint.start() == 0 or not is_order(plain(clause, tongue), tongue)


def _words(text: str, tongue: Language) -> frozenset[str]:
    found = terms(_COMPOUND.sub(" ", text), tongue)
    return frozenset(found.own + found.plain) - _everyday(tongue)


@cache
def _everyday(tongue: Language) -> frozenset[str]:
    """The stems of everyday verbs, so that "added" counts for no more than "add"."""
    verbs = (word for word, concept in tongue.concepts.items() if concept in ACTS)
    return frozenset(tongue.suffixes.sub("", verb) for verb in verbs)
