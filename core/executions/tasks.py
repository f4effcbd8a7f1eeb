"""What an execution did: its tasks, their errors, and the files that they changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rapidfuzz.fuzz import token_set_ratio

from ..domain.session import Action, Call, Outcome
from ..text.error_kinds import categorise, stack_trace
from ..text.redact import redact
from ..text.shell import parse, resolve
from ..transcripts.build_log import task_of

RETRY_WINDOW = 20  # the calls after a failure in which its retry is looked for
ALIKE = 80  # of 100: a flag or a wrapper apart
LONGEST_MESSAGE = 2000
LONGEST_DESCRIPTION = 200
_CHANGES = (Action.CREATE, Action.EDIT, Action.DELETE)


@dataclass(frozen=True)
class Failure:
    category: str
    message: str
    stack_trace: str


@dataclass(frozen=True)
class Task:
    id: str
    description: str
    outcome: Outcome  # of its last attempt
    retried: bool
    failures: tuple[Failure, ...]
    files: tuple[str, ...]  # those that it changed


def tasks_of(calls: Sequence[Call], cwd: str) -> list[Task]:
    """Files below `cwd` are named relative to it."""
    attempts: dict[str, list[Call]] = {}
    for call in calls:
        attempts.setdefault(task_of(call.ref), []).append(call)
    repeated = set(_repeated(calls))
    return [
        Task(
            id=task,
            description=_description(own[-1], cwd),
            outcome=own[-1].outcome,
            retried=task in repeated or any(call.outcome is Outcome.FAILED for call in own[:-1]),
            failures=tuple(_failure(call) for call in own if _tells_error(call)),
            files=tuple(dict.fromkeys(_file(call, cwd) for call in own if _changed_file(call))),
        )
        for task, own in attempts.items()
    ]


def _repeated(calls: Sequence[Call]) -> Iterator[str]:
    """An agent does not announce a retry: it is a like call that soon follows, and works."""
    for index, call in enumerate(calls):
        later = calls[index + 1 : index + 1 + RETRY_WINDOW]
        if call.outcome is Outcome.FAILED and any(_is_retry(call, one) for one in later):
            yield call.ref


def _is_retry(failed: Call, later: Call) -> bool:
    is_like = later.tool == failed.tool and later.thread == failed.thread
    if later.outcome is not Outcome.OK or not is_like:
        return False
    if failed.command:
        return token_set_ratio(_aim(failed.command), _aim(later.command)) >= ALIKE
    if failed.action is Action.READ:  # a wrong guess at its folder or its ending
        return PurePosixPath(later.path).stem == PurePosixPath(failed.path).stem
    return later.path == failed.path


def _aim(command: str) -> str:
    segments = (one for one in parse(command) if one.joint != "|")
    return " ".join(" ".join(one.words) for one in segments if one.program not in ("cd", "echo"))


def _tells_error(call: Call) -> bool:
    return call.outcome is Outcome.FAILED and bool(call.output or call.exit_code)


def _failure(call: Call) -> Failure:
    message = call.output or f"exit code {call.exit_code}"
    if len(message) > LONGEST_MESSAGE:
        half = LONGEST_MESSAGE // 2
        message = f"{message[:half]}\n…\n{message[-half:]}"
    return Failure(categorise(call.output), message, stack_trace(call.output))


def _changed_file(call: Call) -> bool:
    return call.action in _CHANGES and call.outcome is Outcome.OK and bool(call.path)


def _file(call: Call, cwd: str) -> str:
    path = resolve(call.path, call.cwd) if call.cwd else call.path
    return redact(path.removeprefix(f"{cwd}/") if cwd else path)


def _description(call: Call, cwd: str) -> str:
    described = call.command or f"{call.tool} {call.path and _file(call, cwd)}"
    return described.strip()[:LONGEST_DESCRIPTION]
