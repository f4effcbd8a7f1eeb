"""Cut typed lines into sentences, and sentences into plain orders."""

import re
from functools import lru_cache

from .languages import Cue, Language

_SENTENCE_END = re.compile(r"([.!?;](?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)\s+|[。！？；])")
_EDGES = " \t,.;:!?-–—…*、，。！？；：¿¡"
_LEADING = " \t,;:!?–—…*、，。：¿¡"  # a dot or a dash may open a file name or a flag
_SMILEY = re.compile(r"[\U0001f000-\U0001faff\u2600-\u27bf\ufe0f\u200d]| [:;]-?[)(|DP](?!\S)")
# Code whose last marks would be taken for punctuation: "git add .", "./...", "src/*".
_ENDS_LIKE_PROSE = re.compile(r"\bgit(?: [\w-]+){1,2} \.(?![^\s,])|(?<!\S)\S*/(?:\.\.\.|\*+)(?!\S)")
_OPENING = r"(?:{}[\s,.:!*…、，：–—-]*)+"
_FLAG = re.compile(r" --?\w")
_WORD = re.compile(r"[\w'-]+")
_LONGEST_CLOSING = 16  # characters
_SHORTEST_GIST = 6


def sentences(line: str) -> list[str]:
    if ":" in line or not line.isascii():
        line = _SMILEY.sub("", line.replace("’", "'"))
    if "`" not in line and (" ." in line or "/" in line):
        line = _ENDS_LIKE_PROSE.sub(r"`\g<0>`", line)
    parts = [*_SENTENCE_END.split(line), ""]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [(words + mark).strip() for words, mark in pairs if words.strip(_EDGES)]


def trimmed(text: str, language: Language) -> str:
    """Without the punctuation and the idle words at either end."""
    return _without_closing(_without_opening(text, language, Cue.FILLER), language)


def opened(text: str, language: Language) -> str:
    """Without the idle words at its start; those at its end, as "again", may show its tone."""
    return _without_opening(text, language, Cue.FILLER).rstrip(_EDGES)


@lru_cache(maxsize=256)
def is_question(sentence: str, language: Language) -> bool:
    """True if it asks for an answer; "can you add a test?" asks for a deed."""
    text = _without_opening(sentence, language, Cue.FILLER)
    if not (sentence.endswith(("?", "？")) or language.pattern(Cue.QUESTION).match(text)):
        return False
    return not language.pattern(Cue.ASKING).match(text)


def plain(text: str, language: Language) -> str:
    """A request without its courtesies: "ok can you not push please" gives "do not push"."""
    return _without_closing(_direct(text, language), language)


@lru_cache(maxsize=256)
def is_order(text: str, language: Language) -> bool:
    """True if `text`, made plain, tells someone what to do."""
    text = without_occasion(text, language)
    return _opens_with_verb(text, language) or language.has(Cue.ORDERING, text)


def without_occasion(order: str, language: Language) -> str:
    """The order alone: "[before you push,] run the tests"."""
    occasion = language.pattern(Cue.OCCASION).match(order)
    return (occasion and _direct(order[occasion.end() :], language)) or order


def orders(sentence: str, language: Language) -> list[str]:
    """Each order in a sentence, made plain: "commit, and update the docs" holds two."""
    found = (_direct(clause, language) for clause in _clauses(sentence, language))
    return [_without_closing(text, language) for text in found if is_order(text, language)]


@lru_cache(maxsize=4096)
def gist(order: str, language: Language) -> str:
    """An order without its reason or its subject: "add a test [for the parser]"."""
    occasion = language.pattern(Cue.OCCASION).match(order)
    start = (occasion.end() if occasion else 0) + _SHORTEST_GIST
    aside = language.pattern(Cue.ASIDE, form=r" (?:{}|\(|-+>? )").search(order, start)
    return _without_closing(order[: aside.start()], language) if aside else order


def breaks(sentence: str, language: Language) -> list[tuple[int, int]]:
    """Where one clause may end, and where the next then starts."""
    pattern = language.pattern(Cue.JOINT, form=r"{}|[:，、](?!\S)|[，、]| ?[–—]| \(")
    spans = (found.span() for found in pattern.finditer(sentence))
    # The dash of a flag is no break, nor is anything inside a piece of code.
    return [
        (end, start)
        for end, start in spans
        if not _FLAG.match(sentence, end) and sentence.count("`", 0, end) % 2 == 0
    ]


def _clauses(sentence: str, language: Language) -> list[str]:
    clauses = []
    start = 0
    for joint in language.pattern(Cue.JOINT).finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        # "Update the docs and the schema" is one order.
        if language.spaced and not _opens_with_verb(_direct(after, language), language):
            continue
        # So is "use bun, not npm".
        if language.pattern(Cue.CONTRAST).match(sentence, len(sentence) - len(after.lstrip())):
            continue
        if not (_is_occasion(before, language) or _attaches(after, language)):
            clauses.append(before)
            start = joint.end()
    return [*clauses, sentence[start:]]


def _is_occasion(text: str, language: Language) -> bool:
    text = f"{trimmed(text, language)},"
    occasion = language.pattern(Cue.OCCASION).match(text)
    return occasion is not None and occasion.end() >= len(text) - 1


def _attaches(text: str, language: Language) -> bool:
    """True for the end of "open a PR and link the ticket", which says how to open it."""
    return language.concepts.get(text.lstrip().partition(" ")[0].lower()) == "attach"


def _opens_with_verb(text: str, language: Language) -> bool:
    if not language.spaced:
        return False
    adverbs = language.pattern(Cue.ADVERB, form=r"(?:{}\s*)+").match(text)
    word = _WORD.match(text, adverbs.end() if adverbs else 0)
    if word is None:
        return False
    verb = word[0].lower()
    if verb not in language.verbs:
        # No list has every verb, but little else can follow "do not".
        before_verb = language.pattern(Cue.BEFORE_VERB).match(text)
        return before_verb is not None and verb not in language.function_words
    # Many verbs are nouns too: "build is failing".
    return bool(adverbs) or not language.pattern(Cue.PREDICATE).match(text, word.end())


@lru_cache(maxsize=256)
def _direct(text: str, language: Language) -> str:
    text = _without_opening(text, language, Cue.FILLER, Cue.ASKING).rstrip(_EDGES)
    return language.rewrites.applied(text)


@lru_cache(maxsize=256)
def _without_opening(text: str, language: Language, *cues: Cue) -> str:
    text = text.lstrip(_LEADING)
    opening = language.pattern(*cues, form=_OPENING).match(text)
    return text[opening.end() :] if opening else text


def _without_closing(text: str, language: Language) -> str:
    text = text.rstrip(_EDGES)
    closing = language.pattern(Cue.TRAILING, form="{}$")
    while found := closing.search(text, max(0, len(text) - _LONGEST_CLOSING)):
        text = text[: found.start()].rstrip(_EDGES)
    return text
