"""A name that the error rejects, such as a repository or a branch, and the one that worked."""

import re
import shlex

from ...text.command import arguments_of, is_flag, is_text
from ...text.screened import Screened
from .failure import Command, Failure
from .rule import Case, Lesson, Match, Rule
from .wording import fails_with, is_lasting

_REJECTED = Screened(
    r"(?i)not (?:be )?found|not exist|not match|not resolve|unknown|invalid|no such|bad revision"
    r"|n't find|unable to find|no projects matched|not contain"
)
_SETTINGS = re.compile(r"(?:\w+=[\w .()-]{1,40},)+\w+=[\w .()-]{1,40}")
_FILE = re.compile(r"\.\w{1,5}$|^\.|/.*/")


def match(failure: Failure) -> Match | None:
    if not _REJECTED.search(failure.error):
        return None
    for command in failure.suspects:
        tried = _values(command)
        for option, wrong in tried:
            # Some errors name only the option: "No projects matched the filters".
            is_blamed = len(option) > 5 and f" the {option[2:]}" in failure.error
            if not (is_blamed or failure.names(_name_in(wrong))):
                continue
            for retry in failure.reruns(command):
                values = _values(retry.command)
                new = [
                    name for flag, name in values if flag == option and (flag, name) not in tried
                ]
                if len(new) == 1 and (option, wrong) not in values and not retry.after_edits:
                    key = f"value:{new[0].partition('/')[0]} {command.program}"
                    return Match(failure, key, wrong, new[0], command.head, option)
    return None


def _values(command: Command) -> list[tuple[str, str]]:
    """Each name with the option that it is given to, if any. A range gives both of its ends."""
    arguments = arguments_of(command.words)
    return [
        (before if is_flag(before) and part == word else "", part)
        for before, word in zip(["", *arguments], arguments, strict=False)
        if not word.startswith("-") and (not is_text(word) or _SETTINGS.fullmatch(word))
        for part in re.split(r"\.\.\.?", word)
        if len(part) > 1 and not part.isdigit() and (is_text(part) or not _FILE.search(part))
    ]


def _name_in(value: str) -> str:
    """Of a list of settings, such as `platform=iOS,name=iPhone 15`, the one that is a name."""
    return found[1] if (found := re.search(r"\bname=([^,]+)", value)) else value


def word(case: Case) -> Lesson | None:
    failure, _, wrong, right, head, option, _ = case.typical
    same_guess = case.by(lambda match: match.wrong)[0].sessions > 1
    same_fix = case.fixed.sessions > 1
    # A bare name is more often the task's own, so both the guess and the fix must recur.
    is_sure = (same_guess or same_fix) if option else (same_guess and same_fix)
    if not is_sure or not is_lasting(f"{head} {wrong} {right}"):
        return None
    heads = case.commonest(lambda match: match.head)
    command = head if len(heads) == 1 else head.split()[0]
    given = f"{option} {shlex.quote(right)}".strip()
    if len(case.by(lambda match: match.right)) > 1 and option:
        rule = f"Look up the name that you give to `{command} {option}` instead of guessing it: "
        rule += f"for example, it is `{_name_in(right)}`, not `{_name_in(wrong)}`."
    elif same_guess:
        rule = f"With `{command}`, use `{given}`; `{_name_in(wrong)}` does not exist."
    else:
        rule = f"With `{command}`, use `{given}` rather than guessing the name."
    return Lesson(f"The name is {_name_in(right)}", fails_with(head, failure), rule)


RULE = Rule(match, word)
