"""Recognise a sentence that is meant to outlast its task, and take the rule out of it."""

from enum import IntEnum
from typing import NamedTuple

from . import languages
from .clauses import breaks, is_order, is_question, plain, trimmed, without_occasion
from .fitness import objection, standalone
from .languages import Cue, Language
from .terms import DELIVERING, THINGS, code_names, terms

_FRAMES = (Cue.HENCEFORTH, Cue.CONVENTION, Cue.REMEMBER, Cue.SCOPE)
_WORKING = ("use", "run", "update", "verify", "reply", "review", "plan")
_VERSIONING = (*DELIVERING, *THINGS)
_MOST_TERMS = 12  # a sentence with more is a list of orders for one task
_FEW_TERMS = 3
_MOST_CLAUSES = 4
_SHORTEST_MEMO = 8  # characters


class Force(IntEnum):
    ASKED = 0  # a request like any other
    LASTING = 1  # worded as a rule: "never", "in this repo we"
    EXPLICIT = 2  # to be remembered: "from now on", "add to CLAUDE.md"


class Setting(IntEnum):
    """What a message follows, which bears on how it is meant."""

    OPENING = 0
    REACTING = 1  # the agent has done something
    CORRECTING = 2  # and is refused or reproached for it


class Statement(NamedTuple):
    rule: str
    force: Force


def may_last(sentence: str, language: Language) -> bool:
    """False if neither `statement` nor `memo` can find anything, which is quick to see."""
    return not language.lists(Cue.HINT) or language.has(Cue.HINT, sentence)


def statement(sentence: str, language: Language, setting: Setting) -> Statement | None:
    """The rule that `sentence` lays down, if any, wherever in the sentence it starts."""
    stated = _statement(sentence, language, setting)
    if stated and not objection(stated.rule, language):
        return stated
    if language.has(Cue.PASSING, sentence) or language.has(Cue.PRODUCT, sentence):
        return stated
    # "That broke the release, never amend a pushed commit."
    for end, start in breaks(sentence, language)[:_MOST_CLAUSES]:
        rest = sentence[start:].lstrip()
        if language.has(Cue.EXCEPTION, sentence[:end]) or not may_last(rest, language):
            break
        if later := _statement(rest, language, Setting.OPENING):
            return later
    return stated


def _statement(sentence: str, language: Language, setting: Setting) -> Statement | None:
    text, frames = _unframed(sentence, language)
    rule = plain(text, language)
    if len(terms(rule, language).own) > _MOST_TERMS:
        return None
    force = _force(rule, text, frames, language, setting)
    return Statement(standalone(rule, language), force) if force else None


def _force(rule: str, text: str, frames: set[Cue], language: Language, setting: Setting) -> Force:
    """How lasting `rule` is; `text` is what it was before it was made plain."""
    if Cue.CONVENTION in frames and not language.has(Cue.PRODUCT, rule):
        return Force.LASTING
    if not is_order(rule, language):
        return Force.LASTING if _is_standard(rule, frames, language, setting) else Force.ASKED
    always = language.has(Cue.ALWAYS, rule)
    correcting = setting is Setting.CORRECTING
    if not _is_conduct(rule, language):
        # It may be a feature, "never send the email twice", so no card is sent on it alone.
        described = language.pattern(Cue.PRODUCT, Cue.CUSTOM).search(text)
        reacting = setting is Setting.REACTING and not described
        forbidding = bool(frames) and language.has(Cue.NEGATION, rule) and not described
        insisting = forbidding or (always and (correcting or reacting or bool(frames)))
        return Force.LASTING if insisting or Cue.HENCEFORTH in frames else Force.ASKED
    if Cue.HENCEFORTH in frames or (Cue.REMEMBER in frames and always):
        return Force.EXPLICIT
    # "We use Redis" may only set the scene; "we use pnpm, not npm" lays down a rule.
    custom = language.has(Cue.CUSTOM, text) and (
        correcting
        or bool(frames)
        or language.pattern(Cue.CONTRAST, Cue.NEGATION).search(rule) is not None
        or (setting is Setting.REACTING and len(terms(rule, language).own) <= _FEW_TERMS)
    )
    if always or custom or language.has(Cue.OBLIGED, rule) or _is_general(rule, frames, language):
        return Force.LASTING
    return Force.ASKED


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
        normative = language.pattern(Cue.MODAL, Cue.NORM).search(rule)
        fact = len(meant) == 1 and language.pattern(Cue.PREDICATE).search(rule)
        if len(rule) >= _SHORTEST_MEMO and (ordered or normative or fact):
            return standalone(rule, language)
    return ""


def _is_conduct(rule: str, language: Language) -> bool:
    """True if an order is about how to work, and not about what the program is to do."""
    if language.has(Cue.PRODUCT, rule):
        return False
    found = terms(without_occasion(rule, language), language)
    if found.act in _WORKING or not found.concepts.isdisjoint(_VERSIONING):
        return True
    return _names_the_craft(rule, language) or bool(code_names(rule))


def _is_standard(rule: str, frames: set[Cue], language: Language, setting: Setting) -> bool:
    """True for "commits must always be signed", and false for "the total must never be zero"."""
    obliged = language.has(Cue.OBLIGED, rule)
    if not (obliged or frames) or language.has(Cue.PRODUCT, rule):
        return False
    # With no article, the subject is a whole kind: "unsafe blocks always need a note".
    generic = language.spaced and rule.partition(" ")[0].lower() not in language.function_words
    if obliged and (_names_the_craft(rule, language) or (generic and setting > Setting.OPENING)):
        return True
    if not frames:
        return False
    if language.pattern(Cue.MODAL, Cue.NORM, Cue.ALWAYS, Cue.CONTRAST).search(rule):
        return True
    # A plain fact needs the plainest frame: "for future reference, the tests need Docker".
    return Cue.HENCEFORTH in frames and _names_the_craft(rule, language)


def _is_about_the_work(text: str, tongue: Language) -> bool:
    return _names_the_craft(text, tongue) and not tongue.has(Cue.PRODUCT, text)


def _names_the_craft(text: str, tongue: Language) -> bool:
    # Developers borrow the English words into every language.
    return tongue.has(Cue.CRAFT, text) or languages.language("en").has(Cue.CRAFT, text)


def _is_general(rule: str, frames: set[Cue], language: Language) -> bool:
    """True if a weaker cue holds: each of them is also heard in orders for one task."""
    found = terms(without_occasion(rule, language), language)
    forbidding = language.has(Cue.NEGATION, rule)
    if Cue.SCOPE in frames and (found.act in ("use", "") or forbidding):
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
