"""Find the line of a command's output that says what went wrong, and the sort of fault it names.

The patterns are the phrases that option parsers, shells and task runners share. Which word a
line is about is settled against the command itself, in `failures`.
"""

import re
from collections.abc import Iterator
from functools import cache

from .notes import Fault

_MOST_LINES = 40
_LONGEST_LINE = 400
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Every line that a pattern below can match holds one of these.
_HINTS = (
    "err", "fail", "not ", "n't", "no ", "unknown", "unrecogni", "invalid", "illegal", "fatal",
    "unexpected", "usage", "denied", "missing", "unable", "refused", "accepts", "too many",
    "ignored", "unmatched", "read-only", "must", "requir", "deprecated", "timed out", "forbidden",
    "unsupported", "bad ", "panic", "exception", "exclude", "needed", "conflict", "already",
    "sed: ", "rejected", "overwrite",
)  # fmt: skip
_BAD = r"(unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|bad|no such|undefined)"
_PATTERNS = {
    Fault.IGNORED: r"paths are ignored by one of your",
    Fault.OPTION: (
        rf"{_BAD} (shorthand |command.line |cli )?(flag|option|argument|switch|param|primary|pred)"
        r"|provided but not defined|wasn't expected|parameter cannot be found"
        r"|(option|flag|argument).{0,50}(not recogni|does not exist|was replaced|been removed"
        r"|no longer|not supported|is unknown)"
    ),
    Fault.ARITY: (
        r"accepts (at most )?\d+ arg|too many (positional )?arguments|unexpected extra argument"
        r"|unexpected argument|only one \w+ can be specified"
    ),
    Fault.SUBCOMMAND: (
        rf"{_BAD} (sub-?)?(command|task|script|target|choice|lifecycle phase|recipe)"
        r"|is not a (valid )?\S* ?(sub)?command|missing script|script not found|no rule to make"
        r"|(command|task|script|recipe) ['\"`]\S+ (not found|does not exist|is not defined)"
        r"|n't find a script|no task \S+ found|not contain recipe|know how to build task"
        r"|has a \S+ script|not find (task|command)"
    ),
    Fault.PROGRAM: (
        r"command not found|: not found$|is not recognized as|executable file not found"
        r"|^\S*(sh|\(eval\)|env):.*(no such file or directory|permission denied|bad interpreter)"
    ),
    Fault.ROUTE: r"http 40[45]|returned error: 40[45]|\b404 not found",
    Fault.NAME: (
        rf"{_BAD} (json )?(field|value|revision|label|service|scheme|profile|project|package)"
        r"|(label|role|database|scheme|package|project|workspace|branch|ref|service|column|table)"
        r"\b.{0,60}(not found|does not exist|did not match)|no projects? matched"
        r"|couldn't find remote ref|does not contain a scheme|no such (column|table)"
    ),
    Fault.SETUP: (
        r"not permitted|permission denied|read-only file system|connection refused|econnrefused"
        r"|command not found|: not found$|is not recognized as|failed to spawn|no module named"
        r"|(cannot|can't|could not|couldn't|unable to) (find|load|locate|open|resolve|connect)"
        r" (?!(name|symbol|type|value|function|macro|an element)\b)"
        r"|not found in module|externally.managed|(is|are) not (set|installed|running|trusted)"
        r"|environment variable|matched no packages|exclude all|no tests? (files )?found"
        r"|could not read from remote|updates to \S+ needed|migrations are pending"
        r"|executable doesn't exist|command timed out|not overwritten|unsupported class file"
        r"|requires (python|node|java|ruby|go)|your \w+ version is|out of memory"
    ),
    Fault.CODE: (
        r"\w\.\w+[:(]\d+[:,]\d+|\b[1-9]\d* (fail|errors?\b|problems?\b|issues?\b)|assert"
        r"|^\W*(fail|failed|failures?)\b|\(fail\)|panic|error(\[e| ts| cs)\d|tests? failed"
        r"|would (be )?reformat|style issues|^diff in |compilation (error|fail)"
    ),
    Fault.USAGE: r"^usage:",
    Fault.OTHER: (
        r"^(\S+ ){0,2}\W*(\w*error|err!|fatal|\w*exception)\b|^[\w./-]+: .*(not|no such|invalid)\b"
        r"|^sed: |failed to|: forbidden|\b(must|may) not\b|\bmust (be|start|match)\b|deprecated"
        r"|no such file or directory"
    ),
}
# The state of a repository, a port or the network at one moment.
_PASSING = (
    r"conflict|non-fast-forward|\[rejected\]|nothing (added )?to commit|no changes added"
    r"|already (exists|in use)|would be overwritten|(unstaged|uncommitted) changes|eaddrinuse"
    r"|\.lock': file exists|rate limit|http 5\d\d|connection reset|not mergeable|no checks reported"
    r"|not possible to fast-forward|not fully merged|no pull requests found"
)


@cache
def _compiled() -> tuple[dict[Fault, re.Pattern[str]], re.Pattern[str]]:
    return {fault: re.compile(text) for fault, text in _PATTERNS.items()}, re.compile(_PASSING)


def suspect_lines(output: str) -> list[str]:
    """The lines that might be complaints, from both ends of the output."""
    if "\x1b" in output:
        output = _COLOUR.sub("", output)
    lower = output.lower()
    if len(lower) != len(output):
        output = lower  # A few letters change length with their case.
    starts = set()
    for hint in _HINTS:
        at, found = lower.find(hint), 0
        while at >= 0 and found < 6:
            starts.add(lower.rfind("\n", 0, at) + 1)
            at, found = lower.find(hint, at + 1), found + 1
        if at >= 0:
            starts.add(lower.rfind("\n", 0, lower.rfind(hint)) + 1)
    return [
        output[start : start + _LONGEST_LINE].partition("\n")[0].strip()
        for start in sorted(starts)[:_MOST_LINES]
    ]


def complaints(lines: list[str]) -> Iterator[tuple[Fault, str]]:
    """Each reading of the lines, the most telling first."""
    lowered = [line.lower() for line in lines]
    for fault, pattern in _compiled()[0].items():
        for line, lower in zip(lines, lowered, strict=True):
            if pattern.search(lower):
                yield fault, line


def is_passing(lines: list[str]) -> bool:
    return any(_compiled()[1].search(line.lower()) for line in lines)
