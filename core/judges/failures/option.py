"""An option that a command does not have."""

import re

from ...text.command import is_flag, name_of, operands_of
from ...text.screened import Screened
from .failure import Command, Failure
from .rule import Case, Lesson, Match, Rule
from .wording import fails_with, is_lasting, listed

_REFUSED = Screened(
    r"(?i)(?:(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such|bad) (?:shorthand )?"
    r"(?:flag|option|argument|switch)s?|flag provided but not defined)(?: --)?:? \W?-*(\w[\w-]*)"
)
_USAGE = re.compile(r"(?i)^usage:\s+([\w.-]+)( [a-z]+\b)?", re.MULTILINE)


def match(failure: Failure) -> Match | None:
    if not (found := _REFUSED.search(failure.error)):
        return None
    name, usage = found[1], _USAGE.search(failure.error)
    holders = [c for c in failure.commands if _flag(name, c) and not c.asks_help]
    holders = [command for command in holders if failure.names(command.program)] or holders
    if len({command.head for command in holders}) != 1:
        return None
    command = holders[0]
    flag = _flag(name, command)
    # An alias or a hook may have put another program in its place.
    is_other = (
        usage and usage[1] not in map(name_of, command.words) and failure.names(command.program)
    )
    answered = usage[1] + (usage[2] or "") if usage and is_other else ""
    if any(_was_misplaced(flag, command, retry.command) for retry in failure.retries):
        return None
    right = next(
        filter(None, (_fix(flag, command, r.command) for r in failure.reruns(command))), ""
    )
    # All the options that such a stand-in lacks are one lesson.
    key = f"option:{command.program} {flag}"
    return Match(failure, key, flag, right, command.head, answered, cause=answered)


def _flag(name: str, command: Command) -> str:
    flags = [name_of(word) for word in command.words[1:] if is_flag(word)]
    if exact := [flag for flag in flags if flag.lstrip("-") == name]:
        return exact[0]
    # One letter of `-rn`; or the first of `-name`, to a parser that knows no such long options.
    cluster = next((f for f in flags if len(name) == 1 and f[1] != "-" and name in f), "")
    return cluster if len(cluster) > 4 or not cluster else f"-{name}"


def _was_misplaced(flag: str, failed: Command, retry: Command) -> bool:
    """Whether it exists, and belongs before the subcommand."""
    return retry.words[:2] == (failed.words[0], flag) != failed.words[:2]


def _fix(flag: str, failed: Command, retry: Command) -> str:
    """The option that took its place, `--` if it only had to be passed on, or `-` if it went."""
    names = [name_of(word) for word in retry.words]
    if flag in names:
        return "--" if "--" in names[: names.index(flag)] and "--" not in failed.words else ""
    if _flag(flag.lstrip("-"), retry):
        return ""
    old, new = ({name_of(w) for w in command.words if is_flag(w)} for command in (failed, retry))
    is_a_swap = len(new - old) == len(old - new) == 1
    if is_a_swap and operands_of(failed.words) == operands_of(retry.words):
        return min(new - old)
    return "" if new - old else "-"  # one of the new options may have done its job


def word(case: Case) -> Lesson | None:
    failure, _, flag, right, head, answered, _ = case.typical
    problem = fails_with(f"{head} {flag}", failure)
    if right == "--":
        rule = f"Put `--` before `{flag}`, as in `{head} -- {flag}`; `{head}` itself rejects it."
        return Lesson(f"{flag} goes after --", problem, rule)
    heads = case.commonest(lambda match: match.head)
    heads = [head for head in heads if not case.sessions_that_ran(f"{head} {flag}")]
    if not heads or not all(map(is_lasting, heads)):
        return None
    swaps = case.by(lambda match: match.right if len(match.right) > 1 else "")[0]
    is_agreed = swaps.matches and 2 * swaps.sessions >= case.fixed.sessions
    # Through a stand-in, the option was probably needed, and the command did less without it.
    may_go = right == "-" and not answered
    advice = f"; use `{swaps.matches[0].right}` instead" if is_agreed else "; leave it out" * may_go
    rule = f"{listed(heads)} {'have' if heads[1:] else 'has'} no `{flag}` option{advice}."
    if answered:
        program = head.split()[0]
        rule = f"`{program}` runs as `{answered}` here, which has no `{flag}` option{advice}."
    return Lesson(
        f"{name_of(heads[0])} has no {flag}",
        problem,
        rule,
        proven=bool(advice),
        personal=bool(answered) or " " not in head,
    )


RULE = Rule(match, word)
