"""A command that a hook or a permission rule always refuses."""

import re

from ...domain.session import Outcome
from ...text.command import is_flag
from .failure import Command, Failure
from .rule import Case, Lesson, Match, Rule
from .wording import fails_with

_BY_A_RULE = re.compile(r"(?i)permission to use \w+ with command|denied by|by policy")
_BY_A_HOOK = re.compile(r"(?i)hook|\bblocked\b")
# A permission rule does not say which command of a line it minds, but these are the usual ones.
_RISKY = re.compile(
    r"rm|sudo|curl|wget|kill|pkill|chmod|ssh|git (?:push|reset|clean|rebase|checkout|stash|merge).*"
)
_GRAVE_FLAGS = frozenset({"-rf", "-r", "-f", "--force", "--hard", "-D", "-A", "--no-verify"})


def match(failure: Failure) -> Match | None:
    if failure.call.outcome is not Outcome.REFUSED:
        return None
    commands = [command for command in failure.commands if command.program not in ("cd", "echo")]
    if _BY_A_RULE.search(failure.error):
        refuser = "a permission rule"
        suspects = [command for command in commands if _RISKY.fullmatch(command.head)] or commands
    elif _BY_A_HOOK.search(failure.error):
        refuser = "a hook"
        # A hook may echo the whole line, which blames nothing.
        reason = failure.error.replace(failure.call.text, "")
        suspects = [command for command in commands if re.search(_named(command), reason)]
        suspects = suspects or commands
    else:
        return None
    if len({command.head for command in suspects}) != 1:
        return None
    command = suspects[0]
    wrong = " ".join([command.head, *[w for w in command.words if w in _GRAVE_FLAGS][:1]])
    for other in (retry.command for retry in failure.retries):
        if other.head.split()[1:] == command.head.split()[1:] != [] and failure.names(
            other.program
        ):
            return Match(failure, f"denied:{wrong}", wrong, other.head, detail=refuser)
    is_plain = refuser != "a hook" or re.search(_named(command), failure.error)
    return Match(failure, f"denied:{wrong}", wrong, detail=refuser) if is_plain else None


def _named(command: Command) -> str:
    words = (word for word in command.head.split()[:2] if not is_flag(word))
    return rf"\b{re.escape(' '.join(words))}\b"


def word(case: Case) -> Lesson | None:
    _, _, wrong, right, _, refuser, _ = case.typical
    # If it is sometimes allowed, there is a condition that we do not know.
    if case.sessions_that_ran(wrong, since_last=False) or _was_then_allowed(case):
        return None
    problem = fails_with(wrong, case.typical.failure)
    if right:
        rule = f"Run `{right}` in place of `{wrong}`, which {refuser} blocks."
    else:
        rule = f"Leave `{wrong}` out of shell commands: {refuser} blocks the whole call."
    went_on = any(match.failure.retries for match in case.matches)
    return Lesson(
        f"{wrong} is blocked", problem, rule, proven=went_on, personal=refuser != "a hook"
    )


def _was_then_allowed(case: Case) -> bool:
    words = set(case.typical.wrong.split())
    retries = (retry.command for match in case.matches for retry in match.failure.retries)
    return any(retry.words[0] in words and words.issubset(retry.words) for retry in retries)


RULE = Rule(match, word)
