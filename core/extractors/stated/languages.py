"""The word lists in `words/`, and which of them a text is written in."""

import re
import tomllib
from collections.abc import Iterator
from enum import StrEnum, auto
from functools import cache, cached_property, lru_cache
from pathlib import Path

_INSTRUCTION_FILE = r"@?(?:claude|agents?|gemini)(?:\.local)?[. ]?md(?![a-z])"
_LATIN = ("en", "es", "pt", "fr", "de", "it")
# Kana comes before Han, which Japanese shares with Chinese.
_SCRIPTS = {"ja": ("ぁ", "ヿ"), "ko": ("가", "힣"), "zh": ("一", "鿿"), "ru": ("а", "я")}
_SURELY_ENGLISH, _UNRECOGNISED = 0.4, 0.2  # shares of words that a list knows
_A_QUOTATION = 0.1  # with no greater share of another script, a text only quotes it
_NEVER = "^(?!)"
UNKNOWN = "und"


class Cue(StrEnum):
    """The patterns of a word list, each a regular expression with one or more choices a line."""

    FILLER = auto()  # opens a sentence and says nothing: "ok so"
    ASKING = auto()  # opens a request: "can you"
    TRAILING = auto()  # closes a sentence and says nothing: "please"
    ORDERING = auto()  # marks an order that does not open with its verb
    ADVERB = auto()  # may come before the verb of an order: "do not"
    BEFORE_VERB = auto()  # shows that the next word is a verb, listed or not: "do not"
    PREDICATE = auto()  # after a verb, shows that it was a noun: "build [is] failing"
    QUESTION = auto()  # matched at the start
    JOINT = auto()  # between two requests: "and then"
    ASIDE = auto()  # where a request turns to its reason or its subject: "because"
    REASON = auto()  # an aside that is worth keeping in a rule: "because"
    EXCEPTION = auto()  # limits a rule, so that it cannot be left out: "unless"
    NEGATION = auto()
    CONTRAST = auto()  # beside the thing turned down: "instead of"
    MANNER = auto()  # says how a thing is to be done: "separately"
    PLACE = auto()  # says where, and so is no part of a name: "inside"
    MEANS = auto()  # a tool named in passing, in a group of its own: "using [the debugger]"
    RIDER = auto()  # marks a request as an addition to the task: "as well"
    PASSING = auto()  # ties a request to the task in hand: "for now"
    POINTING = auto()  # means nothing outside the conversation: "this"
    HINT = auto()  # starts of words, one of which every lasting sentence holds; only for speed
    HENCEFORTH = auto()  # "from now on"
    REMEMBER = auto()  # "don't forget to"
    CONVENTION = auto()  # "our convention is"
    SCOPE = auto()  # "in this repo"
    ALWAYS = auto()  # makes an order general, and stays in the rule: "never"
    EACH_TIME = auto()  # the same, less surely: "after every change"
    OCCASION = auto()  # comes before an order: "when you commit,"
    BEFORE = auto()  # an occasion inside an order: "before committing"
    CUSTOM = auto()  # how the team works: "we use"
    OBLIGED = auto()  # a rule with a subject: "commit messages must always"
    EXPECTING = auto()  # a wish with a subject: "commit messages should be short"
    NORM = auto()  # how things ought to be, with no order in it: "goes in", "I don't like"
    MODAL = auto()  # any word of obligation or permission
    REPROACH = auto()  # "why did you"
    COMPLAINT = auto()  # what the clause names is unwanted: "you used", "again"
    LACKING = auto()  # what the clause names is wanted: "you forgot"
    MEMO = auto()  # asks for something to be written down: "add to CLAUDE.md that"
    MEMO_BACK = auto()  # the same, of what came before: "remember this"
    MEMO_CONTINUED = auto()  # "also add that"
    SKIPPING = auto()  # "bypass", "without"
    SLIP = auto()  # a slip of the keyboard: a stray letter, a word typed twice
    CRAFT = auto()  # about how the program is worked on: "commit"
    PRODUCT = auto()  # about what the program does: "button"


_BETWEEN_WORDS = frozenset({Cue.JOINT, Cue.PREDICATE})


class Words:
    """A pattern that ignores case. Lowering the text is several times faster than `re.I`."""

    def __init__(self, expression: str) -> None:
        self._pattern = re.compile(expression)

    def match(self, text: str, start: int = 0) -> re.Match[str] | None:
        return self._pattern.match(_lowered(text), start)

    def search(self, text: str, start: int = 0) -> re.Match[str] | None:
        return self._pattern.search(_lowered(text), start)

    def finditer(self, text: str, start: int = 0) -> Iterator[re.Match[str]]:
        return self._pattern.finditer(_lowered(text), start)

    def removed(self, text: str) -> str:
        for found in reversed(list(self.finditer(text))):
            text = f"{text[: found.start()].rstrip()} {text[found.end() :].lstrip()}"
        return text.strip()


@lru_cache(maxsize=256)
def _lowered(text: str) -> str:
    # The one letter whose lower case is longer would shift every position after it.
    return text.replace("İ", "I").lower()


class Substitutions:
    """Replacements made in order. Most texts need none, which one search shows."""

    def __init__(self, table: dict[str, str]) -> None:
        self._table = table
        anchored = all(old.startswith("^") for old in table)
        self._any = Words(("^" if anchored else "") + f"(?:{'|'.join(table) or _NEVER})")

    def applied(self, text: str) -> str:
        if self._any.search(text):
            for old, new in self._table.items():
                text = re.sub(old, new, text, flags=re.I)
        return text


class Language:
    """One word list. Patterns are compiled when first used, since most never are."""

    def __init__(self, code: str) -> None:
        path = Path(__file__).with_name("words") / f"{code}.toml"
        self._entries = tomllib.loads(path.read_text(encoding="utf-8"))
        self.code = code
        self.spaced: bool = self._entries.get("spaced", True)
        self.verb_last: bool = self._entries.get("verb_last", False)
        self.full_stop: str = self._entries.get("full_stop", ".")
        self.verbs = frozenset(self._entries.get("verbs", "").split())
        self.function_words = frozenset(self._entries.get("function_words", "").split())
        self.occasions: dict[str, str] = self._entries.get("occasions", {})
        self._compiled: dict[tuple[str, tuple[Cue, ...]], Words] = {}

    def pattern(self, *cues: Cue, form: str = "{}") -> Words:
        """Any of `cues`, as whole words, standing for the `{}` of the expression `form`."""
        if (compiled := self._compiled.get((form, cues))) is None:
            patterns = self._entries.get("patterns", {})
            lines = [line for cue in cues for line in patterns.get(cue, "").splitlines() if line]
            choices = "|".join(lines).replace("{file}", _INSTRUCTION_FILE)
            words = f"(?:{choices})" if choices else _NEVER
            if cues == (Cue.HINT,):
                words = rf"\b(?=\w){words}"
            elif choices and self.spaced:
                # Few patterns open with a space; the others need not be tried at one.
                start = "" if _BETWEEN_WORDS.intersection(cues) else "(?! )"
                words = rf"{start}(?<![\w'-](?=\w)){words}(?!(?<=\w)[\w'-])"
            compiled = self._compiled[form, cues] = Words(form.replace("{}", words))
        return compiled

    def lists(self, cue: Cue) -> bool:
        return cue in self._entries.get("patterns", {})

    def has(self, cue: Cue, text: str) -> bool:
        return self.pattern(cue).search(text) is not None

    @cached_property
    def rewrites(self) -> Substitutions:
        """Substitutions that turn a request into a plain order."""
        return Substitutions(self._entries.get("rewrites", {}))

    @cached_property
    def polish(self) -> Substitutions:
        """Substitutions that make a finished rule read better."""
        return Substitutions(self._entries.get("polish", {}))

    @cached_property
    def suffixes(self) -> re.Pattern[str]:
        return re.compile(self._entries.get("suffixes", _NEVER))

    @cached_property
    def concepts(self) -> dict[str, str]:
        """The words of everyday tasks, each with its name in every language."""
        return self._by_word("concepts")

    @cached_property
    def synonyms(self) -> dict[str, str]:
        return self._by_word("synonyms")

    @cached_property
    def topics(self) -> dict[str, str]:
        """Words that show what work is in hand, each with the name of its occasion."""
        return self._by_word("topics")

    @cached_property
    def phrases(self) -> tuple[str, ...]:
        """The entries of several words, which are written with underscores."""
        listed = (word for word in (*self.concepts, *self.synonyms) if "_" in word)
        return tuple(word.replace("_", " ") for word in listed)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return self.function_words | self.verbs

    def _by_word(self, table: str) -> dict[str, str]:
        # Developers borrow "commit" and "test" into every language.
        borrowed = {} if self.code == "en" else language("en")._by_word(table)
        own: dict[str, str] = {}
        for name, words in self._entries.get(table, {}).items():
            for word in words.split():
                own.setdefault(word, name)
        return borrowed | own


@cache
def language(code: str) -> Language:
    return Language(code)


def detect(text: str) -> Language:
    """The language of `text`; for one that has no word list, an empty list."""
    lowered = text.lower()
    foreign = [] if text.isascii() else [one for one in lowered if one > "~" and one.isalpha()]
    if len(foreign) > len(text) * _A_QUOTATION:
        for code, (first, last) in _SCRIPTS.items():
            if sum(first <= letter <= last for letter in foreign) > 1:
                return language(code)
    words = set(lowered.replace(",", " ").split())
    if len(words & language("en").vocabulary) > len(words) * _SURELY_ENGLISH:
        return language("en")
    best = max(map(language, _LATIN), key=lambda one: len(words & one.vocabulary))
    if foreign and len(words & best.vocabulary) < len(words) * _UNRECOGNISED:
        return language(UNKNOWN)
    return best
