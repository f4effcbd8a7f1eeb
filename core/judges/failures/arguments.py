"""The same command on the same things worked with one option added, dropped or changed."""

import re
from itertools import takewhile

from ...text.command import arguments_of, is_flag, is_text, word_set
from .failure import Command, Failure
from .rule import Case, Lesson, Match, Rule
from .signature import signature
from .wording import fails_with, is_lasting

# These change how much is said or run, or get round a check, so they cure nothing.
_NO_CURE = re.compile(
    r"-[vqxkfnDu]+|--(?:verbose|quiet|silent|debug|no-verify|force\S*|admin|auto|fix|write|watch"
    r"|ignore\S*|exclude\S*|skip\S*|no-check\S*|no-gpg-sign|insecure|hard|json|jq|allow-\S*|amend"
    r"|break-system-packages|update\S*|unsafe|filter|grep|deselect|reporter|no-frozen-lockfile)"
    r"|-run|-count|-t|-p|-o|-c|--check"
)
_TAKE_A_VALUE = word_set(
    "-tags --tags --features --with --extra --group --project --config --bin --package --target"
)
# These decide which code is built, or that tests take turns, so they can cure a failing test.
_FOR_THE_CODE = re.compile(r"--?tags|--(?:all-)?features|--test-threads|--runInBand")
_FOUND_NO_TESTS = re.compile(r"(?i)0 passed; 0 failed|no tests? (?:files )?found")
_SHORTEST_SCOPE = 4  # characters


def match(failure: Failure) -> Match | None:
    is_about_the_code = failure.is_about_the_code and not _FOUND_NO_TESTS.search(failure.error)
    for command in failure.suspects:
        old, operands = _parts(command)
        for retry in failure.reruns(command):
            new, same = _parts(retry.command)
            dropped, added = sorted(old - new), sorted(new - old)
            if operands != same or len(dropped) > 1 or len(added) > 1 or not (dropped or added):
                continue
            changed = (option.split()[0].partition("=")[0] for option in (*dropped, *added))
            if (
                retry.after_edits
                or retry.command.hides_errors
                or any(map(_NO_CURE.fullmatch, changed))
            ):
                continue
            wrong, right = "".join(dropped), "".join(added)
            if is_about_the_code and (wrong or not _FOR_THE_CODE.match(right)):
                continue
            if right and "--" in retry.command.words and "--" not in command.words:
                right = f"-- {right}"
            about = added[0].split()[0].partition("=")[0] if added else f"no {wrong}"
            key = f"arguments:{about} {command.program}"
            scope = next((word for word in operands if re.search("/|::", word)), "")
            cause = f"{command.head} {wrong}" if wrong else signature(failure.call)
            return Match(failure, key, wrong or "-", right or "-", command.head, scope, cause)
    return None


def _parts(command: Command) -> tuple[set[str], list[str]]:
    """Its options, each with its value if that is sure, and its other arguments."""
    options, operands = set(), []
    words = iter(arguments_of(command.words))
    for word in words:
        if not is_flag(word):
            operands += [] if is_text(word) or word == "--" else [word]
        elif word in _TAKE_A_VALUE or any(w.startswith(f"{word}=") for w in command.words):
            options.add(f"{word} {next(words, '')}".strip())
        else:
            options.add(word)
    return options, operands


def word(case: Case) -> Lesson | None:
    failure, _, old, new, head, _, _ = case.typical
    old, new = "" if old == "-" else old, "" if new == "-" else new
    wrong, right = f"{head} {old}".strip(), f"{head} {new}".strip()
    # Nothing in the error need point to the option, so one cure could be chance.
    if case.fixed.sessions < 2 and not (
        new and any(map(failure.names, filter(is_flag, new.split())))
    ):
        return None
    scope = _scope(case)
    works_elsewhere = case.sessions_that_ran(
        wrong, without=filter(is_flag, new.split()), since_last=False
    )
    if not is_lasting(f"{wrong} {right} {scope}") or (works_elsewhere and not scope):
        return None
    start = f"For `{scope}`, run" if works_elsewhere else "Run"
    there = " there" if works_elsewhere else ""
    runs_nothing = _FOUND_NO_TESTS.search(failure.error)
    problem = f"`{wrong}` runs no tests." if runs_nothing else fails_with(wrong, failure)
    if not new:
        effect = "selects no tests" if runs_nothing else "fails"
        title, rule = (
            f"{head} without {old}",
            f"{start} `{head}` without `{old}`: with it, the command {effect}{there}.",
        )
    else:
        plain, effect = "" if old else "plain ", "runs no tests" if runs_nothing else "fails"
        title, rule = right, f"{start} `{right}`, not {plain}`{wrong}`, which {effect}{there}."
    return Lesson(title, problem, rule)


def _scope(case: Case) -> str:
    """The folder or module that all the cured commands were aimed at."""
    targets = [re.sub(r"^\./|/?\.\.\.$", "", match.detail) for match in case.fixed.matches]
    parts = zip(*(re.split(r"(?=/|::)", target) for target in targets), strict=False)
    common = "".join(part[0] for part in takewhile(lambda part: len(set(part)) == 1, parts))
    return common.rstrip("/") if len(common) >= _SHORTEST_SCOPE else ""


RULE = Rule(match, word)
