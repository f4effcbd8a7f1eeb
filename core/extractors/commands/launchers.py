"""The same command, started in another way: `uv run pytest` for `pytest`."""

import re

from ...text.command import (
    LOOKING,
    RUNS,
    SCRIPT,
    TASK_RUNNERS,
    VIEWERS,
    Words,
    head_of,
    is_flag,
    name_of,
)
from . import general
from .differences import difference
from .intent import only_looks
from .notes import UNEXPLAINED, Fault, Fix, Remedy

_LONGEST_LAUNCHER = 7  # words
_FINDERS = ("which", "type", "where", "whereis", "man", "ls", "find", "echo")


def relaunched(fault: Fault, failed: Words, retry: Words, root: str) -> Fix | None:
    if retry[0] in _FINDERS or list(retry[:2]) == ["command", "-v"]:
        return None
    # The launcher may hide from `only_looks` that the command did no more before.
    is_a_look = name_of(retry[0]) in VIEWERS if fault is Fault.PROGRAM else only_looks(retry)
    if is_a_look and not only_looks(failed):
        return None
    if not (found := split_at_common(failed, retry) or _other_program(fault, failed, retry)):
        return None
    i, j = found
    if fault is not Fault.PROGRAM and not _is_same_task(fault, failed, retry, found):
        return None
    # `python -m` for `python3 -m` is a change of interpreter.
    while i > 1 and j > 1 and failed[i - 1] == retry[j - 1] and failed[0] != retry[0]:
        i, j = i - 1, j - 1
    old, new = general.phrase(failed[:i], root), general.phrase(retry[:j], root)
    if old == new or not all((*failed[: i + 1], *retry[: j + 1])):
        return None
    task = _task(retry[j:], root)
    if not task and not (old and new):
        task = [general.word(word, root) for word in retry[j : j + 1]]
    # A lone switch, such as `--noEmit`, is part of what the task is.
    switches = [word for word in retry[j:] if is_flag(word)]
    if task and len(switches) == 1 and retry[-1] in failed and re.fullmatch(r"--\w+", retry[-1]):
        task += switches
    return Fix(Remedy.LAUNCHER, old, new, " ".join([new, *task]).strip())


def split_at_common(failed: Words, retry: Words) -> tuple[int, int] | None:
    """How many words of each come before they are the same command."""
    start = 1 if failed[0] == retry[0] else 0
    names = [name_of(word) for word in retry[:_LONGEST_LAUNCHER]]
    for i, word in enumerate(failed[:_LONGEST_LAUNCHER]):
        if i < start or word in RUNS or is_flag(word) or name_of(word) not in names[start:]:
            continue
        j = names.index(name_of(word), start)
        if (
            i == 0
            or j == 0
            or (SCRIPT.match(word) and word != retry[j] and word in head_of(failed))
        ):
            # The same file by another path is a launcher in itself.
            return (i, j) if word == retry[j] else (i + 1, j + 1)
        if word != retry[j] or word in LOOKING or word not in head_of(failed):
            return None
        if start and not RUNS.issuperset(set(failed[:i]) ^ set(retry[:j])):
            return None  # another subcommand of one program
        return (i, j) if word in head_of(retry) or retry[j - 1] in RUNS else None
    return None


def are_akin(one: str, other: str) -> bool:
    """`python` and `python3`, `sed` and `gsed`, `mvn` and `mvnw`."""
    short, long = sorted((one, other), key=len)
    extra = long.replace(short, "", 1)
    return short != long and bool(re.fullmatch(r"[\d.]+|g|w|\.(exe|cmd|bat)|thon3?", extra))


def _other_program(fault: Fault, failed: Words, retry: Words) -> tuple[int, int] | None:
    if failed[0] == retry[0]:
        return None
    for j, word in enumerate(retry[:_LONGEST_LAUNCHER]):
        if are_akin(name_of(failed[0]), name_of(word)) and (j == 0 or RUNS.intersection(retry[:j])):
            return 1, j + 1
    # Whatever was put before the very same arguments took the missing program's place.
    j = len(retry) - len(failed) + 1
    if fault is Fault.PROGRAM and len(failed) > 1 and j in (1, 2) and retry[j:] == failed[1:]:
        return 1, j
    return None


def _is_same_task(fault: Fault, failed: Words, retry: Words, at: tuple[int, int]) -> bool:
    before, after = failed[at[0] :], retry[at[1] :]
    if not before or not after:
        return before == after
    # `test` of one runner and `test` of another may be two suites, or a part of one.
    is_other_runner = all(at) and before[0] in head_of(failed) and failed[at[0] - 1] != "-m"
    if fault not in UNEXPLAINED or (fault is Fault.SETUP and not is_other_runner):
        return before[0].startswith("-") or head_of(before)[:2] == head_of(after)[:2]
    if fault is Fault.CODE and is_other_runner and retry[0] not in (*TASK_RUNNERS, failed[0]):
        return False
    return head_of(before) == head_of(after) and difference(before, after).runs_as_much


def _task(rest: Words, root: str) -> list[str]:
    if rest and rest[0] == "-m":
        return list(rest[:2])
    if rest and rest[0] in LOOKING:
        return [rest[0]]  # what it looks at belongs to the task
    if rest and re.fullmatch(r"[a-z:][\w:-]*|\S+\.sh", rest[0]):
        return [general.word(word, root) for word in head_of(rest)]
    return []
