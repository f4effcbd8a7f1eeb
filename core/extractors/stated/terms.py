"""What a clause is about: the everyday work that it names, and the words that set it apart."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from .languages import Language, language

# What people come to an agent for: however often it is asked, it is no lesson.
TASKS = ("task", "review", "plan")
ACTS = frozenset(
    {"make", "update", "run", "verify", "use", "reply", "commit", "push", "merge", *TASKS}
)
DELIVERING = ("commit", "push", "merge")
THINGS = ("pr", "issue", "branch")

_URL = re.compile(r"https?://\S+")
_WORD = re.compile(r"\w+(?:[-'./]\w+)*")
# Not compiled here: classes this wide are slow to build, and most projects never need them.
_UNSPACED_RUN = r"[a-z0-9]+(?:[-_./][a-z0-9]+)*|[ァ-ヿ]{2,}|[가-힣]+"
_CODE = re.compile(
    r"`[^`]+`|(?<!\S)--\w[\w-]+|(?<!\w)\w*(?:[a-z][A-Z]|\w_\w|\w\w\.[A-Za-z]{2})[\w.]*\b", re.A
)
_HAN = "[一-鿿]+"


class Terms(NamedTuple):
    act: str  # the concept of its verb; empty if that is no everyday task
    concepts: frozenset[str]
    own: tuple[str, ...]  # stems of all other words that carry meaning, in order
    manner: tuple[str, ...]  # those of them that come after "with", "as" and the like
    plain: tuple[str, ...]  # stems of the nouns that any task may hold: "comments", "server"
    verb: str  # the first of them, if it is the verb


@lru_cache(maxsize=4096)
def terms(text: str, tongue: Language) -> Terms:
    concepts: list[str] = []
    own: list[str] = []
    words = _words(text.lower(), tongue)
    manner: list[str] = []
    plain: list[str] = []
    verb = ""
    for word in words:
        concept, stem = _meaning(word, tongue)
        if concept:
            concepts.append(concept)
            if concept == "plain":
                plain.append(stem)
        elif stem and stem not in own:
            if not concepts and not own and word in tongue.verbs:
                verb = stem
            if "how" in concepts or "attach" in concepts:
                manner.append(stem)
            own.append(stem)
    acts = [concept for concept in concepts if concept in ACTS]
    act = "" if verb or not acts else acts[-1 if tongue.verb_last else 0]
    return Terms(act, frozenset(concepts), tuple(own), tuple(manner), tuple(plain), verb)


def code_names(text: str) -> list[str]:
    """The words that are plainly code: `quoted`, camelCase, snake_case, a.file or a --flag."""
    return _CODE.findall(text)


def topics(text: str, tongue: Language) -> tuple[str, ...]:
    """The everyday work that `text` speaks of, by the names of its occasions."""
    lowered = text.lower()
    return tuple(sorted({name for word, name in tongue.topics.items() if word in lowered}))


@lru_cache(maxsize=16384)
def _meaning(word: str, tongue: Language) -> tuple[str, str]:
    """The word's concept, if it has one, and its stem; neither for a function word."""
    if name := tongue.synonyms.get(word):
        return "", name
    concept = tongue.concepts.get(word, "")
    if not concept and (word in tongue.function_words or word.isdigit() or len(word) < 2):
        return "", ""
    if word.isascii() and not tongue.spaced:
        tongue = language("en")
    return concept, tongue.suffixes.sub("", word.removesuffix(".md"))


def _words(text: str, tongue: Language) -> list[str]:
    if "://" in text:
        text = _URL.sub(" ", text)
    for phrase in tongue.phrases:
        if phrase in text:
            text = re.sub(rf"\b{phrase}\b", phrase.replace(" ", "_"), text)
    if tongue.spaced:
        return _WORD.findall(text)
    words = []
    # Known words stand in for spaces. Han that is left has no sure boundaries, so it goes in pairs.
    for index, piece in enumerate(_known_words(tongue).split(text)):
        if index % 2:
            words.append(piece)
            continue
        words += re.findall(_UNSPACED_RUN, piece)
        for run in re.findall(_HAN, piece):
            words += [run[at : at + 2] for at in range(0, len(run) - 1, 2)]
    return words


@cache
def _known_words(tongue: Language) -> re.Pattern[str]:
    known = {*tongue.concepts, *tongue.synonyms, *tongue.function_words}
    native = sorted((word for word in known if not word.isascii()), key=lambda w: (-len(w), w))
    return re.compile(f"({'|'.join(map(re.escape, native))})")
