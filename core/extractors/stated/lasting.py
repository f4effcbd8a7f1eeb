"""Recognise a sentence that is meant to outlast its task, and take the rule out of it."""

from enum import IntEnum
from typing import NamedTuple

from .clauses import is_order, is_question, plain, trimmed, without_occasion
from .languages import Cue, Language
from .terms import THINGS, terms

_FRAMES = (Cue.HENCEFORTH, Cue.REMEMBER, Cue.SCOPE)
_WORKING = ("use", "run", "update", "verify", "reply", "review", "plan")
_VERSIONING = ("commit", "push", "merge", *THINGS)
_MOST_TERMS = 12  # a sentence with more is a list of orders for one task
_SHORTEST_MEMO = 8  # characters


class Force(IntEnum):
    ASKED = 0  # a request like any other
    LASTING = 1  # worded as a rule: "never", "in this repo we"
    EXPLICIT = 2  # to be remembered: "from now on", "add to CLAUDE.md"


class Statement(NamedTuple):
    rule: str
    force: Force


def may_last(sentence: str, language: Language) -> bool:
    """False if neither `statement` nor `memo` can find anything, which is quick to see."""
    return not language.lists(Cue.HINT) or language.has(Cue.HINT, sentence)


def statement(sentence: str, language: Language, *, correcting: bool) -> Statement | None:
    """The rule that `sentence` lays down, if any. `correcting`: the agent has just erred."""
    text, frames = _unframed(sentence, language)
    rule = plain(text, language)
    if len(terms(rule, language).own) > _MOST_TERMS:
        return None
    if not is_order(rule, language):
        return Statement(rule, Force.LASTING) if _is_standard(rule, frames, language) else None
    always = language.has(Cue.ALWAYS, rule)
    if not _is_conduct(rule, language):
        # It may be a feature, "never send the email twice", so no card is sent on it alone.
        insisting = Cue.HENCEFORTH in frames or (always and (correcting or bool(frames)))
        return Statement(rule, Force.LASTING) if insisting else None
    if Cue.HENCEFORTH in frames or (Cue.REMEMBER in frames and always):
        return Statement(rule, Force.EXPLICIT)
    # "We use Redis" may only set the scene; "we use pnpm, not npm" lays down a rule.
    custom = language.has(Cue.CUSTOM, text) and (
        correcting or bool(frames) or language.has(Cue.CONTRAST, rule)
    )
    if always or custom or _is_general(rule, frames, language):
        return Statement(rule, Force.LASTING)
    return None


def expectation(sentence: str, language: Language) -> str:
    """A wish about the work that is no order, as "commit messages should be short"; or empty."""
    if language.has(Cue.EXPECTING, sentence) and _is_about_the_work(sentence, language):
        return trimmed(sentence, language)
    return ""


def memo(sentence: str, before: str, language: Language, *, continued: bool) -> str | None:
    """What `sentence` asks to have written down: None if it does not, empty if it is unclear.

    `before` is the sentence that "remember this" would mean. `continued`: that one was a memo.
    """
    sentence = trimmed(sentence, language)
    request = language.pattern(Cue.MEMO).search(sentence)
    if request is None and continued:
        request = language.pattern(Cue.MEMO_CONTINUED).match(sentence)
    if request is not None:
        meant = [sentence[request.end() :]]
    elif request := language.pattern(Cue.MEMO_BACK).search(sentence):
        meant = [sentence[: request.start()], "" if is_question(before, language) else before]
    else:
        return None
    if language.spaced and language.has(Cue.NEGATION, sentence[: request.start()][-8:]):
        return None
    for words in meant:
        rule = plain(_unframed(words, language)[0], language)
        ordered = is_order(rule, language) and _is_conduct(rule, language)
        if len(rule) >= _SHORTEST_MEMO and (ordered or language.has(Cue.MODAL, rule)):
            return rule
    return ""


def _is_conduct(rule: str, language: Language) -> bool:
    """True if an order is about how to work, and not about what the program is to do."""
    if language.has(Cue.PRODUCT, rule):
        return False
    found = terms(without_occasion(rule, language), language)
    if found.act in _WORKING or not found.concepts.isdisjoint(_VERSIONING):
        return True
    return language.has(Cue.CRAFT, rule) or "`" in rule


def _is_standard(rule: str, frames: set[Cue], language: Language) -> bool:
    """True for "commits must always be signed", and false for "the total must never be zero"."""
    if not _is_about_the_work(rule, language):
        return False
    return language.has(Cue.OBLIGED, rule) or (bool(frames) and language.has(Cue.MODAL, rule))


def _is_about_the_work(text: str, language: Language) -> bool:
    return language.has(Cue.CRAFT, text) and not language.has(Cue.PRODUCT, text)


def _is_general(rule: str, frames: set[Cue], language: Language) -> bool:
    """True if a weaker cue holds: each of them is also heard in orders for one task."""
    found = terms(without_occasion(rule, language), language)
    forbidding = language.has(Cue.NEGATION, rule)
    if Cue.SCOPE in frames and (found.act == "use" or forbidding):
        return True
    if Cue.REMEMBER in frames or language.has(Cue.EACH_TIME, rule):
        return forbidding or (found.act != "task" and bool(found.own))
    return False


def _unframed(sentence: str, language: Language) -> tuple[str, set[Cue]]:
    """The sentence without the words that only say that it is to last, and which those were."""
    text = trimmed(sentence, language)
    frames = set()
    for cue in _FRAMES:
        if language.has(cue, text):
            frames.add(cue)
            text = trimmed(language.pattern(cue, form="{}[,，、]?").removed(text), language)
    return text, frames
