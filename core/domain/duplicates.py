"""Whether two rules say the same.

No similarity threshold is safe: "use X" and "never use X" score higher than two wordings of one
rule. So sameness is judged by structure, and similarity only finds a line to show the reviewer.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

CODE = re.compile(r"`+([^`]+)`+")
# Punctuation inside a word counts: `-v` is not `v`, and `a.yml` is not `a yml`.
WORD = re.compile(r"[-+./@$~]*\w(?:[\w./:=@+'-]*\w)?")
NEGATION = re.compile(
    r"\b(?:not|never|no|avoid|without|instead of|rather than|stop|\w+n['’]t)\b", re.IGNORECASE
)
CLAUSE_END = re.compile(r"[;:—]|[.!?,]\s(?!n?or\b)|\bbut\b")
INSTRUCTION = re.compile(r"(?:[^`]*`[^`]*`)+?[^`]*?(?=: )")
LEAD = re.compile(r"^[\s>#*+-]*(?:\d+[.)]\s+)?(?:\*{0,2}\w+\*\*:\s*)?")
SENTENCE_END = re.compile(r"(?<=[.!?。])\s+")
FILLER = frozenset({"a", "an", "the", "please", "always"})
_SMALL_WORDS = (
    "a an the it its they them this that these there here is are be was do does has have can must "
    "should will to of on at by for from in into as and or but so if then when which with you your "
    "we our all any only please always not no never don t avoid without instead rather than use run"
)
_SMALL = frozenset(_SMALL_WORDS.split())
_LETTERS = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=\w{2})s$|(?<=\w{3})(?:ing|ed)$")
_CONDITION = re.compile(r"(?:for|in|when|if|after|before)\b", re.IGNORECASE)
# What follows a rule's order, outside backticks.
_REASON = re.compile(r"(?:: |,? (?:because|since|so that|which) )(?=(?:[^`]*`[^`]*`)*[^`]*$)[^;]*")


def normalised(text: str) -> str:
    """The words alone, whatever their case and Markdown. A flag keeps its case."""
    words = WORD.findall(text.replace("\\", "").replace("’", "'"))
    folded = [word if word[0] == "-" else word.casefold() for word in words]
    return " ".join([word for word in folded if word not in FILLER])


def content_terms(text: str) -> set[str]:
    """The stems of the words that say what a text is about."""
    words = (word for word in _LETTERS.findall(text.casefold()) if word not in _SMALL)
    return {_ENDING.sub("", word)[:6] for word in words} - _SMALL


def stances(text: str) -> dict[str, bool]:
    """Each piece of code in a line, and whether the line is for it or against it."""
    found: dict[str, bool] = {}
    against = False
    for index, part in enumerate(CODE.split(text)):
        if index % 2:
            found.setdefault(normalised(part), not against)
            continue
        for clause_index, clause in enumerate(CLAUSE_END.split(part)):
            against = bool(NEGATION.search(clause)) or (against and not clause_index)
    return found


def _instruction(rule: str) -> str:
    """A rule without the reason that follows its colon."""
    return found[0] if (found := INSTRUCTION.match(rule)) else rule


def contradicts(rule: str, line: str) -> bool:
    ours, theirs = stances(_instruction(rule)), stances(line)
    if shared := ours.keys() & theirs.keys():
        return any(ours[code] != theirs[code] for code in shared)
    return not ours and bool(NEGATION.search(rule)) != bool(NEGATION.search(line))


class RuleIndex:
    """What instruction files say, line by line."""

    def __init__(self, text: str) -> None:
        self.text = text
        stripped = (LEAD.sub("", line).strip() for line in text.splitlines())
        self.lines = [line for line in stripped if line and not line.startswith("<!--")]
        pieces = (part for line in self.lines for part in (line, *SENTENCE_END.split(line)))
        self._wordings = {normalised(piece) for piece in pieces} - {""}
        self._stances = [stances(line) for line in self.lines if "`" in line]
        self._code = {code for line in self._stances for code in line}

    def covers(self, rule: str) -> bool:
        """The same words, or the same code to use and the same to avoid."""
        if normalised(rule) in self._wordings:
            return True
        if not (first := CODE.search(rule)) or normalised(first[1]) not in self._code:
            return False
        ours = stances(_instruction(rule))
        both_sides = len(set(ours.values())) == 2
        return both_sides and any(ours.items() <= theirs.items() for theirs in self._stances)


@dataclass(frozen=True)
class Near:
    index: int
    contradicts: bool
    says_it_all: bool = False  # it has nearly all that the rule asks for


def nearest(rule: str, lines: Sequence[str]) -> Near | None:
    """The line that the reviewer should see beside a rule, if there is one."""
    order = _REASON.sub("", rule, count=1)
    words = content_terms(order)
    found = []
    for index, line in enumerate(lines):
        for sentence in SENTENCE_END.split(line):
            if shared := len(words & (theirs := content_terms(sentence))):
                covered, share = shared / len(words), shared / len(theirs)
                if near := _compared(order, sentence, index, covered, share):
                    found.append((near.contradicts, covered + share, near))
    return max(found, key=lambda each: each[:2])[2] if found else None


def _compared(order: str, sentence: str, index: int, covered: float, share: float) -> Near | None:
    """Their common words are the part `covered` of the order, and `share` of the sentence."""
    ours, theirs = stances(order), stances(sentence)
    named = ours.keys() & theirs.keys()
    if covered > 2 / 3 and share >= 1 / 2:
        is_against = any(ours[code] != theirs[code] for code in named)
        is_against |= not named and _is_negative(order) != _is_negative(sentence)
        return Near(index, is_against, not is_against and named == ours.keys())
    # Otherwise the rule must choose between two commands, and the sentence recommend one of them.
    if len(set(ours.values())) == 2 and share >= 1 / 4 and not _CONDITION.match(order):
        sides = {ours[code] for code in named if " " in code and theirs[code]}
        return Near(index, sides == {False}) if sides else None
    return None


def _is_negative(text: str) -> bool:
    """Whether its first clause forbids something."""
    return bool(NEGATION.search(CLAUSE_END.split(text)[0]))
