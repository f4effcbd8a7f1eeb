"""A name that a tool other than the shell rejects: a skill, a subagent, a team."""

import re

from ...domain.session import Action
from .failure import Failure
from .rule import Case, Lesson, Match, Rule
from .wording import is_lasting, quoted_error

_ARGUMENT = re.compile(r"(?:^| )(\w+)=(.*?)(?= \w+=|$)")
_NAME = re.compile(r"[^\W\d][\w:./-]{0,59}")
_UNKNOWN = re.compile(r"(?i)\bunknown\b|not found|no such|not available|does not exist")


def match(failure: Failure) -> Match | None:
    call = failure.call
    if call.action is not Action.OTHER:
        return None
    given = dict(_ARGUMENT.findall(call.text))
    names = {argument: value for argument, value in given.items() if _NAME.fullmatch(value)}
    for retry in call.later:
        if retry.tool != call.tool or retry.failed:
            continue
        again = dict(_ARGUMENT.findall(retry.text))
        changed = [
            a for a in names if again.get(a) != names[a] and _NAME.fullmatch(again.get(a, ""))
        ]
        if len(changed) != 1:
            continue
        argument = changed[0]
        old, new = names[argument], again[argument]
        if new.endswith(f":{old}"):
            return Match(failure, f"tool:{call.tool}:qualify:{argument}:", old, new, argument)
        if not _UNKNOWN.search(failure.error) or (failure.names(old) and len(given) > 2):
            return Match(failure, f"tool:{call.tool}:value:{argument}:{new}", old, new, argument)
    for argument, name in names.items():
        if _UNKNOWN.search(failure.error) and failure.names(name):
            return Match(failure, f"tool:{call.tool}:absent:{name}", name, "", argument)
    return None


def word(case: Case) -> Lesson | None:
    failure, key, old, new, argument, _, _ = case.typical
    tool = failure.call.tool
    server, _, name = tool.removeprefix("mcp__").rpartition("__")
    shown = f"{server}'s `{name}` tool" if server else f"the `{name}` tool"
    problem = f"Calls to {shown} fail with {quoted_error(failure) or 'an error'}."
    last = case.matches[-1].failure.call.at
    works_now = any(s.at > last for s in case.history.worked.by_form.get(f"{tool} {old}", ()))
    if not is_lasting(f"{old} {new}"):
        return None
    if ":qualify:" in key:
        rule = (
            f"Give {shown} the name with its plugin prefix, such as `{new}`; `{old}` is not found."
        )
        return None if works_now else Lesson(f"Full names for {name}", problem, rule, personal=True)
    if ":value:" in key:
        rule = f"When calling {shown}, pass `{new}` as `{argument}`, not `{old}`."
        is_sure = case.by(lambda match: match.wrong if match.right else "")[0].sessions > 1
        return Lesson(f"Which {argument} {name} takes", problem, rule) if is_sure else None
    if works_now or name.lower() != "skill":
        return None  # only a skill's name is sure to mean the same in every task
    by_hand = _command_named(old, case)
    advice = f"run `{by_hand}` directly" if by_hand else "do that work directly"
    rule = f"Do not call the `{old}` skill, which does not exist here; {advice}."
    return Lesson(f"No {old} skill", problem, rule, proven=bool(by_hand), personal=True)


def _command_named(name: str, case: Case) -> str:
    """The command that did the work of a skill with its name: `git commit` for `commit`."""
    sessions = {match.failure.call.session for match in case.matches}
    ran = [form for s in case.history.successes if s.session in sessions for form in s.forms]
    pattern = re.compile(rf"\b(?:git|gh \w+) {re.escape(name)}(?= |$)")
    return next((found[0] for form in ran if (found := pattern.search(form))), "")


RULE = Rule(match, word, category="usage")
