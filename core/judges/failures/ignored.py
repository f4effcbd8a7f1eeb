"""A path that git ignores, given to `git add`."""

import re
from posixpath import dirname

from .failure import Failure
from .rule import Case, Lesson, Match, Rule
from .wording import fails_with, is_lasting

_IGNORED = re.compile(r"paths are ignored by one of your \.gitignore files:\s+(\S+)")


def match(failure: Failure) -> Match | None:
    if not (found := _IGNORED.search(failure.error)):
        return None
    path = found[1]
    if not is_lasting(path) and "/" in path:
        path = dirname(path)  # a dated file: the next one will have another name
    commands = (*failure.commands, *(retry.command for retry in failure.retries))
    adds = (command.words for command in commands if command.head == "git add")
    is_forced = any("-f" in words or "--force" in words for words in adds)
    fix = "force" if is_forced else "omit"
    return Match(failure, f"ignored:{path}", path, fix, detail="" if path == found[1] else "below")


def word(case: Case) -> Lesson | None:
    path = case.typical.wrong
    # If it was ever added by force, it may well be meant to be committed.
    if any(match.right == "force" for match in case.matches) or not is_lasting(path):
        return None
    if case.typical.detail:
        rule = f"Leave the files in `{path}/` out of `git add`: they are gitignored."
    else:
        rule = (
            f"Leave `{path}` out of `git add`: it is gitignored, and naming it fails the command."
        )
    problem = fails_with("git add", case.typical.failure)
    return Lesson(f"Keep {path.rpartition('/')[2]} out of git", problem, rule)


RULE = Rule(match, word)
