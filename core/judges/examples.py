"""The commands that a card shows for a lesson: one that failed, and the one that then worked.

A rule's wording is free, so its pieces of code say which part of a long command line matters.
"""

import re
from collections.abc import Sequence

from ..domain.duplicates import CODE
from ..domain.episode import FailedCall
from ..domain.finding import Example, Finding
from ..text.clip import clip_word
from ..text.command import CHORES
from .history import History

MOST = 8  # sessions
LONGEST, SHORT, LONGEST_WORD = 90, 60, 45  # characters

# One command or pipeline of a line, up to the next `&&`, `||`, `;` or line break outside quotes.
_STATEMENT = re.compile(
    r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(?<!&)&(?!&)|(?<!\|)\|(?!\|)|[^;\n&|])+""", re.S
)
_TRIMS_OUTPUT = re.compile(r" 2>&1|\s*\|\s*(?:head|tail)(?: -n)?(?: -?\d+)?\s*$")
_WORD = re.compile(r"[\w@.:/=*+~-]+")
_FLAG = re.compile(r"--?[\w-]*")
_ARGUMENT = re.compile(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\S)+""")
_LEADING_WORDS = re.compile(r"(?:\w+=\S*\s+|(?:do|then|command)\s+)*")


def examples_of(finding: Finding, history: History) -> tuple[Example, ...]:
    """One for each of the latest sessions in which a call failed."""
    if not finding.offered:
        return ()
    latest = {seen.session: seen.ref for seen in finding.evidence}
    refs = [seen.ref for seen in finding.evidence if latest[seen.session] == seen.ref]
    calls = (call for call in history.episodes(refs[-MOST:]) if isinstance(call, FailedCall))
    return tuple(history.memo.call(example_of, c, finding.rule, finding.problem) for c in calls)


def example_of(call: FailedCall, rule: str, problem: str = "") -> Example:
    # A problem begins with the command that fails, while a rule may begin with the right one.
    suspects = [*_pieces(problem)[:1] * 2, *_pieces(rule)]
    failed = f"{call.tool} {call.text}" if call.tool else _culprit(call, suspects)
    worked, unsandboxed = _fix(call, failed, rule)
    shown = _shortened(failed, worked, rule), _shortened(worked, failed, rule)
    return Example(call.ref, *shown, unsandboxed)


def _culprit(call: FailedCall, pieces: Sequence[set[str]]) -> str:
    """The part of the line that the rule and the error are about."""
    named, blamed = set().union(*pieces), _words(call.error)

    def relevance(statement: str) -> tuple[bool, int, int, int]:
        words, is_work = _words(statement), _program(statement) not in CHORES
        quoted = sum(len(piece) for piece in pieces if piece <= words)
        return is_work, quoted, len(words & named), len(words & blamed)

    statements = _statements(call.text)
    best = max(statements, key=relevance, default="")
    return best if any(relevance(best)[1:]) else "; ".join(statements)


def _fix(call: FailedCall, failed: str, rule: str) -> tuple[str, bool]:
    """The first later call that worked and does as the rule says, and if it left the sandbox."""
    before, pieces = _words(failed), _pieces(rule)
    wrong = [piece for piece in pieces if piece <= before]
    for later in call.later:
        if later.failed:
            continue
        for text in [f"{later.tool} {later.text}"] if later.tool else _statements(later.text):
            words = _words(text)
            is_rerun = _program(text) == _program(failed) and 2 * len(words & before) >= len(before)
            if "sandbox" in rule.lower():
                if is_rerun and later.unsandboxed > call.unsandboxed:
                    return text, True
                continue
            added = [piece for piece in pieces if piece <= words and piece not in wrong]
            drops_wrong = any(not piece <= words for piece in wrong)
            is_alike = is_rerun or words < before or before < words
            is_named = any(len(piece) > 1 or piece == {_plain(_program(text))} for piece in added)
            # In an episode, "." is the root of the checkout.
            if text == "cd ." and (is_named or "root" in rule):
                return f"cd <root> && {failed}", False
            if is_named or (added and (is_alike or later.tool)):
                return text, False
            if drops_wrong and is_alike and any(piece & words for piece in pieces):
                return text, False
    return "", False


def _statements(line: str) -> list[str]:
    # What follows the first line of a here-document is data.
    line = re.sub(r"(<<-?\s*['\"]?\w+['\"]?)\n.*", r"\1 …", line, flags=re.S)
    line = line.replace("\\\n", " ")
    found = (_TRIMS_OUTPUT.sub("", statement).strip() for statement in _STATEMENT.findall(line))
    return [statement for statement in found if statement]


def _words(text: str) -> set[str]:
    """With the folders above each path, since a rule may name one of those."""
    paths = [_plain(word).split("/") for word in _WORD.findall(text)]
    return {"/".join(parts[: end + 1]) for parts in paths for end in range(len(parts))}


def _pieces(prose: str) -> list[set[str]]:
    pieces = ({*map(_plain, _WORD.findall(code))} for code in CODE.findall(prose))
    return [piece for piece in pieces if piece]


def _plain(word: str) -> str:
    return word.removeprefix("./").rstrip(":/")


def _program(statement: str) -> str:
    return _LEADING_WORDS.sub("", statement, count=1).partition(" ")[0]


def _shortened(command: str, other: str, rule: str) -> str:
    """A long command keeps its first words, where it differs from `other`, and what is named."""
    if len(command := " ".join(command.split())) <= SHORT:
        return command
    words, others = _ARGUMENT.findall(command), _ARGUMENT.findall(" ".join(other.split()))
    differing = set(words).difference(others)
    is_alike = 2 * len(differing) <= len(words)
    named = set().union(*_pieces(rule))
    marks = {code for code in CODE.findall(rule) if not re.search(r"\w", code)}  # `?`, `!=`
    sought = sorted({name for name in named if len(name) > 3} | marks, key=lambda s: (-len(s), s))

    def place_in(word: str) -> int | None:
        """Where the part of a word that matters begins."""
        if is_alike and word in differing:
            same = (_alike_until(word, one) for one in set(others).difference(words))
            if (start := max(same, default=0)) > 1:
                return start
        return next((word.index(name) for name in (*sought, "*") if name in word), None)

    def reasons_to_keep(index: int) -> tuple[bool, ...]:
        word = words[index]
        return (
            index < 2,
            is_alike and word in differing,
            place_in(word) is not None or bool(_words(word) & named),
            index < 5 and all(len(each) < 10 for each in words[2 : index + 1]),
            bool(_FLAG.fullmatch(word)) if is_alike else index < 4,
        )

    def joined(kept: dict[int, str]) -> str:
        pipes = {index - 1: "|" for index in kept if index and words[index - 1] == "|"}
        shown = kept | pipes
        text = " ".join(shown.get(index, "…") for index in range(len(words)))
        return re.sub(r"…(?: …)+", "…", text)

    reasons = enumerate(map(reasons_to_keep, range(len(words))))
    ranked = sorted((each.index(True), index) for index, each in reasons if any(each))
    kept: dict[int, str] = {}
    for _, index in ranked[:LONGEST]:
        more = kept | {index: clip_word(words[index], LONGEST_WORD, place_in(words[index]))}
        kept = more if len(joined(more)) <= LONGEST else kept
    return joined(kept)


def _alike_until(word: str, other: str) -> int:
    pairs = enumerate(zip(word, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(word), len(other)))
