"""Pieces of sentences that the rules share."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations

from ...extractors.calls.errors import is_misuse
from .failure import Failure

_LONGEST_QUOTE = 120
_PREAMBLE = re.compile(
    r"(?i)^\W*(?:(?:\S*sh|\(eval\)):(?:\w+:)?(?:\d+:| line \d+:)? "
    r"|(?:\w+ )?(?:error|fatal):? |E  +)+"
)
_NUMBER = re.compile(r"(?i)(?:(?<=[#/])|(?<=issue )|(?<=request )|(?<=PR ))\d+\b")
_CLAUSE_END = re.compile(r"(?:[:;.,]| -|(?= \())\s+|$")
_ENDS_IN_A_LABEL = re.compile(r": \w+$")  # as "git: fatal" does
_TELLING = re.compile(r"(?i)error|fatal|not |no |n't|denied|unknown|invalid|fail|missing|unable")
# It belongs to one task or one machine, or was redacted.
_ONE_OFF = re.compile(
    r"REDACTED|…|\n|`|(?<![\w.])(?:~|/Users|/home|/private|/tmp|/var/folders)/|\d{5}|\d{4}-\d\d"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b|\$[a-z{]|\$TE?MP\w*/",
)


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    """As in "`a`, `b` and `c`"."""
    *others, last = (f"`{name}`" for name in dict.fromkeys(names))
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def is_lasting(text: str) -> bool:
    """Whether it could stand in a rule, and mean the same on another day."""
    return not _ONE_OFF.search(text) and "redacted" not in text.lower()


@lru_cache(maxsize=256)  # Most of a lesson's failures have the same error.
def complaint(error: str) -> str:
    """The line of the error that says most, without the names of whoever passed it on."""
    lines = [line.strip() for line in error.splitlines() if line.strip()] or [""]
    if len(lines) == 1:
        return _without_preamble(lines[0])
    line = next(filter(is_misuse, lines), None) or next(filter(_TELLING.search, lines), lines[0])
    return _without_preamble(line)


def _without_preamble(line: str) -> str:
    return " ".join((_PREAMBLE.sub("", line) or line).replace("`", "'").split()).rstrip(" .:")


def fails_with(command: str, failure: Failure) -> str:
    error = quoted_error(failure)
    return f"`{command}` fails with {error}." if error else f"`{command}` fails."


def quoted_error(failure: Failure) -> str:
    return failure.memo.call(quoted, complaint(failure.error))


def quoted(error: str) -> str:
    """In backticks, the most clauses of an error that are whole, and true on another day."""
    error = _without_preamble(error).partition(". Available")[0][: 10 * _LONGEST_QUOTE]
    joints = [(0, 0), *(joint.span() for joint in _CLAUSE_END.finditer(error))]
    runs = (error[start:end] for (_, start), (end, _) in combinations(joints[:20], 2))
    fit = (
        run
        for run in runs
        if len(run) <= _LONGEST_QUOTE and is_lasting(run) and not _NUMBER.search(run)
        if run == error or (" " in run and _TELLING.search(run))
        if error.endswith(run) or not _ENDS_IN_A_LABEL.search(run)
    )
    return f"`{best}`" if (best := max(fit, key=len, default="")) else ""
