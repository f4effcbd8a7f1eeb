"""The paths that a call names, and whether each was there."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ...domain.session import Action, Call, Outcome
from ...text.shell import Segment, parse, with_folders

VIEWERS = ("cat", "sed", "nl", "head", "tail", "bat", "less", "wc", "Get-Content")
_SEARCHERS = ("grep", "egrep", "rg", "ag", "ack")
_LISTERS = ("ls", "find", "fd", "tree", "Get-ChildItem")
_PATTERN_FIRST = ("sed", "fd", *_SEARCHERS)
_TAKES_VALUE = re.compile(r"-[ABCegmtT]|--(?:glob|type|include|exclude|regexp)")
_PATH = re.compile(r"(?!\d+$)[\w.@/\\:()\[\]+][\w.@/\\:()\[\]+ -]*")
_MISSING = re.compile(
    r"(?i)\b(?:file|path|directory) (?:does not exist|not found)|no such file|no file was found"
)
_MISSING_IN_SHELL = ("No such file or directory", "because it does not exist")


class Touch(NamedTuple):
    path: str
    cwd: str
    error: str = ""


def reports_missing(call: Call) -> bool:
    if call.command:
        return _MISSING_IN_SHELL[0] in call.output or _MISSING_IN_SHELL[1] in call.output
    stated = call.output[:300].partition("\n")[0]
    # A tool that cannot start its own program says "no such file" too.
    return (
        call.outcome is Outcome.FAILED and bool(_MISSING.search(stated)) and "spawn" not in stated
    )


def is_search(call: Call) -> bool:
    if call.action is not Action.SHELL:
        return call.action is Action.SEARCH
    return any(segment.program in _SEARCHERS + _LISTERS for segment in parse(call.command))


def sought_in_vain(call: Call) -> str:
    """The plain part of the path of a search that found nothing. It may be there all the same."""
    if call.action is not Action.SEARCH or not call.output.startswith("No files"):
        return ""
    pattern = str(call.arguments.get("pattern", "")) if call.tool.lower() == "glob" else ""
    plain = takewhile(_PATH.fullmatch, pattern.removeprefix("**/").split("/"))
    return "/".join(filter(None, (call.path, *plain)))


def touches(call: Call) -> Iterator[Touch]:
    """A touch with an `error` was missing; one without is known to exist."""
    if call.command:
        yield from _shell_touches(call)
    elif call.outcome is Outcome.OK:
        # Some search tools answer "No files found" for a folder that is not there.
        if call.action is not Action.SEARCH or not call.output.startswith("No "):
            yield Touch(call.path, call.cwd)
    elif reports_missing(call):
        yield Touch(call.path, call.cwd, call.output.partition("\n")[0].partition(" Note:")[0])


def _shell_touches(call: Call) -> Iterator[Touch]:
    errors = []
    if reports_missing(call):
        lines = call.output.splitlines()
        errors = [line for line in lines if any(sign in line for sign in _MISSING_IN_SHELL)]
    sure = call.outcome is Outcome.OK and not errors
    for segment, cwd in with_folders(parse(call.command), call.cwd):
        for path in _operands(segment):
            if error := next((line for line in errors if _blames(line, segment, path)), ""):
                yield Touch(path, cwd, error)
            elif sure and not segment.silenced:
                yield Touch(path, cwd)


def _blames(line: str, segment: Segment, path: str) -> bool:
    named = re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w./-])", line)
    return named is not None and line.lstrip().startswith(segment.program)


def _operands(segment: Segment) -> list[str]:
    program = segment.program
    if program not in VIEWERS + _SEARCHERS + _LISTERS:
        return []
    operands = []
    words = iter(segment.words[1:])
    for word in words:
        if not word.startswith("-"):
            operands.append(word)
        elif program == "find":
            break
        elif program in _SEARCHERS and _TAKES_VALUE.fullmatch(word):
            next(words, None)
    if program in _PATTERN_FIRST and not {"-e", "--files"}.intersection(segment.words):
        operands = operands[1:]
    return [operand for operand in operands if _PATH.fullmatch(operand)]
