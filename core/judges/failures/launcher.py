"""The same command, started another way: `uv run pytest` for `pytest`, `python3` for `python`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...text.command import (
    INTERPRETER,
    PLACING,
    RUNS,
    SCRIPT,
    head_of,
    is_flag,
    is_text,
    name_of,
    word_set,
)
from ...text.screened import Screened
from .failure import Command, Failure, Retry
from .rule import Case, Lesson, Match, Rule
from .script import names_a_script
from .wording import fails_with, is_lasting, listed

_LONGEST_LAUNCHER = 9  # words
# These run the word that follows them. Any other launcher says so with `run`, `exec` or the like.
_LAUNCHERS = word_set(
    "npx bunx uvx pnpm npm yarn bun node tsx deno xcrun fvm command bash sh zsh python python3 make"
)
_RUNS = RUNS | {"--command", "tool"}
_TAKE_A_VALUE = PLACING | word_set("--with --python --extra --group --package -n")
_NOT_FOUND = Screened(
    r"(?im)command not found: (\S+)$|([^\s:]+): (?:command )?not found$|'(\S+)' is not recognized"
    r"|^(python3?) was not found"
)
_NO_MODULE = re.compile(r"No module named '?(\w+)")
_NO_SUBCOMMAND = re.compile(r"(?i)(?:unknown|unrecogni[sz]ed) (?:sub)?command:? \W?([\w-]+)")
# What does the job of a program that is not installed.
_STAND_INS = {
    "rg": "grep",
    "fd": "find",
    "tree": "find",
    "wget": "curl",
    "jq": "python3 node",
    "yq": "python3",
    "docker": "podman",
    "npm": "bun pnpm",
    "npx": "bunx",
    "node": "bun",
    "pip": "uv",
}


class Relaunch(NamedTuple):
    wrong: str
    right: str
    launcher: str  # the words in front that made it work; empty if some were taken away
    runs_scripts: bool = False  # `wrong` and `right` are launchers, of any script


def match(failure: Failure) -> Match | None:
    found = _NOT_FOUND.search(failure.error)
    missing = next(filter(None, found.groups())).lower() if found else ""
    if absent := [command for command in failure.commands if command.words[0] == missing]:
        return _of_missing_program(failure, absent[0])
    module = _NO_MODULE.search(failure.error)
    for command in failure.suspects:
        for retry in failure.retries:
            if match := _of_other_error(failure, command, retry, module[1] if module else ""):
                return match
    return None


def _of_missing_program(failure: Failure, command: Command) -> Match | None:
    program = command.words[0]
    cause = f"program:{program}"
    for retry in failure.retries:
        if retry.command.words[0] == program and not retry.command.is_a_probe:
            return None  # it has been installed, or its environment entered
        found = relaunched(command, retry.command) or _unwrapped(command, retry.command)
        if found and not retry.command.is_a_probe:
            return Match(failure, _key(found), *found[:2], program, "missing", cause)
    if command.asks_help or command.is_a_probe:
        return None  # it was only finding out whether the program is there
    others = (retry.command for retry in failure.retries[:4] if not retry.command.is_piped_to)
    stand_ins = _STAND_INS.get(program, "").split()
    right = next((other.program for other in others if other.program in stand_ins), "")
    return Match(failure, cause, program, right, program, "missing", cause)


def _of_other_error(failure: Failure, command: Command, retry: Retry, module: str) -> Match | None:
    refused = _NO_SUBCOMMAND.search(failure.error)
    if refused and command.words[1:2] == (refused[1],):
        if found := _unwrapped(command, retry.command):
            return Match(failure, _key(found), *found[:2], command.program, "wrapper")
        return None
    if not (found := relaunched(command, retry.command)):
        return None
    if module and not retry.after_edits:
        # Whichever way a session entered the project's environment, it is one lesson.
        cause = "module" if INTERPRETER.match(name_of(found.wrong)) else ""
        return Match(failure, _key(found), *found[:2], module, "module", cause)
    is_same_work = _arguments(command, found.wrong) == _arguments(retry.command, found.right)
    if (
        retry.proves_a_fix
        and is_same_work
        and not names_a_script(failure)
        and retry.command.folder == command.folder
    ):
        return Match(failure, _key(found), *found[:2], detail="scripts" * found.runs_scripts)
    return None


def relaunched(failed: Command, retry: Command) -> Relaunch | None:
    """How a retry started the same program or script, if that is what differs."""
    for i in _starts(failed.words):
        for j in _starts(retry.words):
            before, after = failed.words[i:], retry.words[j:]
            if _launch(failed.words[: i + 1]) == _launch(retry.words[: j + 1]):
                continue
            if not _are_akin(name_of(before[0]), name_of(after[0])):
                continue
            if head_of(("_", *before[1:]))[1:2] != head_of(("_", *after[1:]))[1:2]:
                continue  # another subcommand
            old, new = " ".join(failed.words[:i]), " ".join(retry.words[:j])
            if old and new and old != new and SCRIPT.match(before[0]):
                return Relaunch(old, new, new, runs_scripts=True)
            wrong, right = f"{old} {before[0]}".strip(), f"{new} {after[0]}".strip()
            return Relaunch(wrong, right, new or ("" if old else after[0]))
    # `docker-compose` became `docker compose`.
    if failed.words[0] == "-".join(retry.words[:2]) and len(retry.words) > 1:
        return Relaunch(failed.words[0], " ".join(retry.words[:2]), retry.words[0])
    return None


def _launch(words: Sequence[str]) -> list[str]:
    """Without its switches, or the package that it is aimed at."""
    pairs = zip(("", *words), words, strict=False)
    return [word for before, word in pairs if not is_flag(word) and before not in PLACING]


def _unwrapped(failed: Command, retry: Command) -> Relaunch | None:
    if len(failed.words) > 1 and head_of(failed.words[1:]) == head_of(retry.words):
        return Relaunch(f"{failed.words[0]} {retry.head}", retry.head, "")
    return None


def _starts(words: Sequence[str]) -> Iterator[int]:
    """Where the real command may start: at once, and after each launcher."""
    yield 0
    awaited = name_of(words[0]) in _LAUNCHERS
    for index, word in enumerate(words[1 : _LONGEST_LAUNCHER + 1], 1):
        if is_text(word) or word in ("which", "install", "add", "info", "-v", "-c", "-e"):
            return
        if word in _RUNS:
            awaited = True
        elif awaited and not is_flag(word) and words[index - 1] not in _TAKE_A_VALUE:
            yield index
            # A container's name comes before the command that runs in it.
            awaited = name_of(word) in _LAUNCHERS or words[0] in ("docker", "podman")


def _are_akin(one: str, other: str) -> bool:
    """`python` and `python3`, `sed` and `gsed`, `mvn` and `mvnw`."""
    short, long = sorted((one, other), key=len)
    extra = long.replace(short, "", 1)
    return short in long and bool(re.fullmatch(r"[\d.]*|g|w|\.(?:exe|cmd|bat)", extra))


def _arguments(command: Command, start: str) -> list[str]:
    return [word for word in command.words[len(start.split()) :] if word != "--"]


def _key(found: Relaunch) -> str:
    if not found.launcher:
        return f"launcher:no {found.wrong.split()[0]}"
    program = found.launcher.split()[0]
    if program == found.wrong.split()[0] and program != "uv":
        return f"launcher:{found.right}"  # one runner, with or without `run`: a fact about one task
    if "bin/" in program:
        return f"launcher:{'/'.join(program.split('/')[-3:-1])}"
    return f"launcher:{name_of(program)}"


def word(case: Case) -> Lesson | None:
    failure, _, wrong, right, name, why, _ = case.typical
    if not is_lasting(f"{wrong} {right}"):
        return None
    title, problem = f"{_short(right)}, not {_short(wrong)}", fails_with(wrong, failure)
    if why == "module":
        if not INTERPRETER.match(name_of(wrong)):
            rule = f"Run `{right}`, not `{wrong}`, which cannot find the `{name}` module."
        else:
            rule = (
                f"Run Python code that needs `{name}` with `{right}`: plain `{wrong}` does not"
                " have that module."
            )
        return Lesson(title, problem, rule)
    # What worked is recorded without the program's folder, so a path looks like the bare name.
    if name_of(right) != wrong and case.sessions_that_ran(wrong):
        return None
    if why == "wrapper":
        program = right.split()[0]
        rule = f"Run `{right}`, not `{wrong}`: `{name}` has no `{program}` subcommand."
        return Lesson(f"No {name} before {program}", problem, rule)
    if why == "missing":
        return _word_missing(case, name, wrong, right)
    # Nothing in the error points to the launcher, so one cure could be chance.
    usual = case.by(lambda match: f"{match.wrong} {match.right}" if match.right else "")[0]
    if usual.sessions < 2 or len(case.sessions_that_ran(wrong, since_last=False)) > usual.sessions:
        return None
    verb = "Run scripts with" if why == "scripts" else "Run"
    is_denied = (
        f"{wrong}: permission denied" in failure.error.lower()
        or f"denied: {wrong}" in failure.error
    )
    reason = "is not executable" if is_denied else "fails in this project"
    return Lesson(title, problem, f"{verb} `{right}` in place of `{wrong}`, which {reason}.")


def _word_missing(case: Case, program: str, wrong: str, right: str) -> Lesson:
    problem = fails_with(wrong, case.typical.failure)
    # Other sessions may have used another name for it, such as `python3`.
    programs = case.history.worked.programs
    right = right or next((p for p in programs if p != program and _are_akin(p, program)), "")
    if not right:
        rule = f"Do not call `{program}`: it is not installed on this machine."
        return Lesson(f"No {program} here", problem, rule, proven=False, personal=True)
    others = case.by(lambda match: match.head if match.right and match.head != program else "")[0]
    if others.matches and " " in right:
        launcher, names = " ".join(right.split()[:2]), listed([program, others.typical.head])
        rule = f"Run {names} through `{launcher}`, as in `{right}`: they are not on the PATH."
    elif wrong == program:
        rule = f"Use `{right}`, not `{program}`, which is not on the PATH."
    else:
        rule = f"Run `{right}`, not `{wrong}`: `{program}` is not on the PATH."
    is_the_projects = (" " in right or "/" in right) and not right.startswith("/")
    return Lesson(f"How to run {program}", problem, rule, personal=not is_the_projects)


def _short(command: str) -> str:
    return " ".join(name_of(word) for word in command.split(" -")[0].split()[:3])


RULE = Rule(match, word)
