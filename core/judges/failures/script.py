"""A script, task or subcommand that does not exist, and the one that does its job."""

from difflib import SequenceMatcher

from ...text.command import is_flag, operands_of, purpose_of
from ...text.screened import Screened
from .failure import Command, Failure
from .rule import Case, Lesson, Match, Rule
from .wording import fails_with, is_lasting

_NAME = r"""\W{0,2}(\w[\w:.-]*\w)"""
_MISSING = Screened(
    rf"(?i)(?:missing script|script not found|no rule to make target|contain recipe|no task"
    rf"|packages has a|find a script named|(?:unknown|unrecogni[sz]ed|no such|invalid)"
    rf" (?:(?:sub)?command|task|choice)):? {_NAME}"
    rf"|(?:command|task|script) {_NAME}\W (?:not found|does not exist)"
    rf"|{_NAME}\W is not a \w+ command"
)
_SIMILAR = 0.7  # of two names, as difflib measures it


def match(failure: Failure) -> Match | None:
    if not (found := _MISSING.search(failure.error)):
        return None
    name = next(filter(None, found.groups()))
    command = next((c for c in failure.commands if c.is_work and name in c.words[1:]), None)
    if command is None or command.asks_help:
        return None
    wrong = " ".join(command.words[: command.words.index(name, 1) + 1])
    key, job = f"subcommand:{command.program} {name}", purpose_of(name)
    if any(retry.command.words == command.words for retry in failure.retries):
        return None  # the task added it, or it was run from another folder
    fixes = (_in_its_place(name, command, retry.command) for retry in failure.retries)
    # Several guesses at how to do one job are one lesson.
    return Match(failure, key, wrong, next(filter(None, fixes), ""), detail=name, cause=job)


def names_a_script(failure: Failure) -> bool:
    return _MISSING.search(failure.error) is not None


def _in_its_place(name: str, failed: Command, retry: Command) -> str:
    at = failed.words.index(name, 1)
    if retry.words[:at] == failed.words[:at] and len(retry.words) > at:
        other = retry.words[at]
        is_alike = SequenceMatcher(None, name, other).ratio() >= _SIMILAR
        same_operands = retry.words[at + 1 :] == failed.words[at + 1 :] != ()
        is_same_job = is_alike or (same_operands and bool(operands_of(failed.words)))
        if other != name and is_same_job and purpose_of(name) in ("", purpose_of(other)):
            return " ".join(retry.words[: at + 1])
    job = purpose_of(name)
    if not job or not retry.is_work or purpose_of(retry.head) != job:
        return ""
    words = retry.words[: retry.words.index(retry.head.split()[-1]) + 1]
    # A lone switch, such as `--noEmit`, is part of what the job is.
    rest = retry.words[len(words) :]
    right = " ".join(retry.words if len(rest) == 1 and is_flag(rest[0]) else words)
    return (
        right if retry.folder == failed.folder or not retry.folder else f"{right}\n{retry.folder}"
    )


def word(case: Case) -> Lesson | None:
    failure, _, wrong, fix, _, name, _ = case.typical
    right, _, folder = fix.partition("\n")
    if not right or not is_lasting(f"{wrong} {right} {folder}"):
        return None
    if case.sessions_that_ran(wrong):
        return None
    place = f" in `{folder}/`" if folder else ""
    return Lesson(
        f"{right}, not {wrong}",
        fails_with(wrong, failure),
        f"Run `{right}`{place}, not `{wrong}`: there is no `{name}` command.",
    )


RULE = Rule(match, word)
