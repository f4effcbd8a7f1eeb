"""Whether a model's words say what their source says.

Any word may be a command, so the model gets none of its own but the small ones that join a
sentence. Each other word must keep its role: asked for or turned down, before or after.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from ..domain.duplicates import CODE
from ..extractors.stated.clauses import is_order, plain, sentences
from ..extractors.stated.languages import Cue, Language, detect
from ..extractors.stated.polarity import sides

_ASCII_RUN = re.compile(r"[!-~]+")
_PLAIN_WORD = re.compile(r"(?:[A-Za-z]+(?:['-][A-Za-z]+)*|e\.g|i\.e|-*)")
_LITERAL = "literal"
_SPACED_WORD = re.compile(r"\w+(?:['-]\w+)*")
# Where words are not spaced, each sign that carries meaning stands for one.
_UNSPACED_WORD = re.compile(r"[a-z0-9]+|[^\W\da-zぁ-ゟ]")
_BREAK = re.compile(r"[:—–()]| - |\b(?:because|since|so)\b")
_JOINING = frozenset({"use", "using", "run", "running", "prefer", "avoid", "cannot"})
_SMALL_BUT_TELLING = frozenset({"go", "only", "no", "nothing", "but", "up", "down", "off", "out"})
_RELATIONS = frozenset({"before", "after", "without", "unless", "until", "except", "if", "when"})
_PREAMBLES = (Cue.REMEMBER, Cue.HENCEFORTH, Cue.CONVENTION, Cue.SCOPE)


class _Claim(NamedTuple):
    word: str
    wanted: bool
    relation: str


def rewording_fault(reworded: str, original: str) -> str:
    """Why the plain wording must stand; empty if the rewording may take its place."""
    if not set(CODE.findall(original)) <= set(CODE.findall(reworded)):
        return "it changes a command, a flag or a path"
    return _fault(reworded, original, whole=True)


def rule_fault(rule: str, quote: str) -> str:
    """Why a rule does not follow from a quote, of which it may leave out whole asides."""
    return _fault(rule, quote, whole=False)


def _fault(text: str, source: str, *, whole: bool) -> str:
    tongue = detect(CODE.sub("", source))
    literals = {literal for one in (text, source) for literal in _literals(one)}
    new = [claim for clause in _claims(_masked(text, literals), tongue) for claim in clause]
    clauses = _claims(_masked(source, literals), tongue)
    old = [claim for clause in clauses for claim in clause]
    words = {claim.word for claim in new}
    if not words or not words <= {claim.word for claim in old}:
        return "it has words of its own"
    if not set(new) <= set(old) or _swaps(new, old):
        return "it turns something round"
    for clause in clauses:
        is_aside = all(one.wanted and not one.relation and one not in new for one in clause)
        if not set(clause) <= set(new) and (whole or not is_aside):
            return "it leaves something out"
    return ""


def _swaps(new: list[_Claim], old: list[_Claim]) -> bool:
    """True if words of one role change places: "copy b to a", from "copy a to b"."""
    by_role = sorted(dict.fromkeys(new), key=lambda claim: claim[1:])
    return any(
        first[1:] == second[1:] and old.index(first) > old.index(second)
        for first, second in pairwise(by_role)
    )


def _literals(text: str) -> Iterator[str]:
    """What is marked as code, and what looks it: flags, paths, variables, numbers."""
    yield from CODE.findall(text)
    for run in _ASCII_RUN.findall(CODE.sub(" ", text)):
        token = run.lstrip("(\"'").rstrip(".,;:!?)\"'")
        if not _PLAIN_WORD.fullmatch(token):
            yield token


def _masked(text: str, literals: set[str]) -> str:
    """Each literal as one word, whether or not this text puts it in backticks."""

    def word(literal: str) -> str:
        return f" {_LITERAL}{crc32(literal.encode())} "

    def in_prose(prose: str) -> str:
        choices = "|".join(map(re.escape, sorted(literals, key=len, reverse=True))) or "(?!)"
        whole = re.compile(rf"(?<![\w./-])(?:{choices})(?![\w/=-]|\.\w)", re.ASCII)
        return whole.sub(lambda found: word(found[0]), prose)

    parts = CODE.split(text.replace("’", "'"))
    masked = "".join(word(part) if at % 2 else in_prose(part) for at, part in enumerate(parts))
    return re.sub(r" (?=[,.;])", "", " ".join(masked.split()))


def _claims(text: str, tongue: Language) -> list[list[_Claim]]:
    """Clause by clause."""
    found = []
    for clause in _clauses(text, tongue):
        opens_with_contrast = tongue.pattern(Cue.CONTRAST).match(clause)
        wanted, refused = ("", clause) if opens_with_contrast else sides(clause, tongue)
        against = list(_side(refused, tongue, wanted=False))
        if refused and not against:  # "or don't"
            against = [_Claim("not", False, "")]
        found.append([*_side(wanted, tongue, wanted=True), *against])
    return found


def _clauses(text: str, tongue: Language) -> Iterator[str]:
    """A negation reaches to the end of its clause, and over a list: "never use a, b or c"."""
    for sentence in sentences(text):
        for part in _BREAK.split(tongue.pattern(*_PREAMBLES).removed(sentence)):
            start = 0
            for joint in tongue.pattern(Cue.JOINT).finditer(part):
                rest = part[joint.end() :]
                if not tongue.spaced or is_order(plain(rest, tongue), tongue):
                    yield plain(part[start : joint.start()], tongue)
                    start = joint.end()
            yield plain(part[start:], tongue)


def _side(text: str, tongue: Language, *, wanted: bool) -> Iterator[_Claim]:
    negations = tongue.pattern(Cue.NEGATION, Cue.CONTRAST)
    # A second negation undoes the first: "never merge what is not tested".
    is_double = len(list(tongue.pattern(Cue.NEGATION).finditer(text))) > 1
    relation = "not" if is_double else ""
    pattern = _SPACED_WORD if tongue.spaced else _UNSPACED_WORD
    for word in pattern.findall(negations.removed(text).lower()):
        if word in _RELATIONS:
            relation = word
        elif word in _SMALL_BUT_TELLING or not (word in tongue.function_words or word in _JOINING):
            yield _Claim(_stem(word, tongue), wanted, relation)


def _stem(word: str, tongue: Language) -> str:
    """The same for "committing" and "commit"."""
    if word.startswith(_LITERAL):
        return word
    return re.sub(r"(\w)\1$", r"\1", tongue.suffixes.sub("", word))
