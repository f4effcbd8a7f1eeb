"""A field that a command's `--json` does not have."""

import re

from ...text.command import values_apart
from .failure import Command, Failure
from .rule import Case, Lesson, Match, Rule
from .wording import fails_with, listed

_UNKNOWN = re.compile(r'(?i)unknown (?:json )?field:? ["\']?(\w+)')


def match(failure: Failure) -> Match | None:
    if not (found := _UNKNOWN.search(failure.error)):
        return None
    field = found[1]
    command = next((command for command in failure.commands if field in _fields(command)), None)
    if command is None:
        return None
    right = ""
    for retry in failure.reruns(command):
        fields = _fields(retry.command)
        if fields and field not in fields:
            # The field that took its place is one that was added, or else one with a like name.
            added = [name for name in fields if name not in _fields(command)]
            alike = [name for name in fields if _extends(name, field)]
            right = (alike or (added if len(added) == 1 else []) or ["-"])[0]
            break
    return Match(failure, f"name:{command.program} --json", field, right, command.head)


def _extends(name: str, field: str) -> bool:
    """`mergedAt` stands for `merged`, but `reviews` does not for `reviewThreads`."""
    return name.lower().startswith(field.lower())


def _fields(command: Command) -> list[str]:
    words = values_apart(command.words)
    return words[words.index("--json") + 1].split(",") if "--json" in words[:-1] else []


def word(case: Case) -> Lesson | None:
    # Fields that were each guessed once are not one mistake.
    usual = case.by(lambda match: match.wrong)[0]
    field, heads = usual.typical.wrong, usual.commonest(lambda match: f"{match.head} --json")
    others = usual.by(lambda match: match.right.strip("-"))[0]
    right = others.matches[0].right if others.matches else ""
    is_sure = right and (others.sessions > 1 or _extends(right, field))
    advice = f"ask for `{right}` instead" if is_sure else "do not ask for it"
    return Lesson(
        f"No {field} field",
        fails_with(heads[0], usual.typical.failure),
        f"{listed(heads)} {'have' if heads[1:] else 'has'} no `{field}` field; {advice}.",
        proven=bool(is_sure),
        matches=usual.matches,
    )


RULE = Rule(match, word)
