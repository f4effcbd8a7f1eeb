"""Whether two rules say the same.

No similarity threshold is safe: "use X" and "never use X" score higher than two wordings of one
rule. So sameness is judged by structure, and similarity only finds a line to show the reviewer.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

NEAR = 72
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


def normalised(text: str) -> str:
    """The words alone, whatever their case and Markdown. A flag keeps its case."""
    words = WORD.findall(text.replace("\\", "").replace("’", "'"))
    folded = (word if word.startswith("-") else word.casefold() for word in words)
    return " ".join(word for word in folded if word not in FILLER)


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

    def covers(self, rule: str) -> bool:
        """The same words, or the same code to use and the same to avoid."""
        if normalised(rule) in self._wordings:
            return True
        ours = stances(_instruction(rule))
        both_sides = len(set(ours.values())) == 2
        return both_sides and any(ours.items() <= theirs.items() for theirs in self._stances)


@dataclass(frozen=True)
class Near:
    index: int
    contradicts: bool


def nearest(rule: str, lines: Sequence[str]) -> Near | None:
    """The line that the reviewer should see beside a rule, if there is one."""
    from rapidfuzz import fuzz, process  # slow to import, and needed only for cards

    code, length = stances(rule).keys(), len(normalised(rule).split())
    best: tuple[float, int] | None = None
    shortlist = process.extract(
        rule, lines, scorer=fuzz.token_set_ratio, processor=normalised, limit=20
    )
    for line, score, index in shortlist:
        # A few words that the rule happens to contain score 100.
        if len(normalised(line).split()) < min(4, length):
            continue
        shares_code = any(" " in piece or "." in piece for piece in code & stances(line).keys())
        if shares_code:
            score += 35 if contradicts(rule, line) else 25
        if score >= NEAR and (best is None or score > best[0]):
            best = (score, index)
    return Near(best[1], contradicts(rule, lines[best[1]])) if best else None
