"""Match a complaint to the word of a command that it is about."""

import re

from ...text.command import Words, head_of, is_flag, is_route, name_of, operands_of, parts_of
from .attempts import Attempt
from .intent import is_work
from .notes import Fault

_WORD = re.compile(r"[\w@~.*/=:+-]*[\w*]")
_QUOTED = re.compile(r"""['"`‘]([^'"`’\s]+)['"`’]""")


def culprit_of(fault: Fault, attempt: Attempt, line: str) -> str:
    """Empty if no word fits: the complaint is about another command, or comes from deeper down."""
    words, named = attempt.words, _WORD.findall(line)
    if fault is Fault.OPTION:
        return _rejected_flag(words, named)
    if fault is Fault.PROGRAM:
        return words[0] if _is_the_missing_one(words[0], line) else ""
    if not is_work(attempt.segment):
        return ""
    quoted = _QUOTED.findall(line)
    match fault:
        case Fault.SUBCOMMAND:
            names = [*quoted[:2], *(part for q in quoted for part in q.split(":"))] or named[-3:]
            return next((name for name in names if name in words[1:6]), "")
        case Fault.ARITY if len(extra := operands_of(words)) > 1 or quoted:
            return next((word for word in reversed(extra) if not quoted or word in quoted), "")
        case Fault.NAME:
            parts = parts_of(words[1:])
            return next((name for name in parts_of(quoted or named[-1:]) if name in parts), "")
        case Fault.MESSAGE if "commit" in head_of(words):
            return "message"
        case Fault.ROUTE:
            return next(filter(is_route, words[1:]), "")
        case Fault.IGNORED if "add" in head_of(words):
            return attempt.call.output.partition(line)[2].strip().partition("\n")[0].strip()
        case Fault.PROTECTED if "push" in head_of(words):
            branch = re.search(r"refs/heads/([\w/-]+)|-> ([\w/-]+)", attempt.call.output)
            return branch[1] or branch[2] if branch else ""
    return ""


def _is_the_missing_one(program: str, line: str) -> bool:
    name = re.escape(program)
    return bool(
        re.search(
            rf"(found|directory|denied): {name}$|(^|: ){name}: (command not|not found|no such|perm"
            rf"|\S+: bad interp)|'{name}' is not recognized|^{name} was not found",
            line,
            re.IGNORECASE,
        )
    )


def _rejected_flag(words: Words, named: list[str]) -> str:
    flags = [name_of(word) for word in words[1:] if is_flag(word)]
    mentioned = [name.partition("=")[0] for name in named]
    if exact := next((name for name in mentioned if name in flags), ""):
        return exact
    # Some parsers name the option without its dashes, or one letter of a cluster.
    for name in reversed([name.lstrip("-") for name in mentioned]):
        for flag in flags:
            if name == flag.lstrip("-"):
                return flag
            if len(name) == 1 and name != "a" and flag[1] != "-" and name in flag:
                is_long = len(flag) > 4 and flag.islower()
                return flag if is_long else f"-{name}"
    return ""
