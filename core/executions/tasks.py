"""What an execution did: its tasks, their errors, and the files that they changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rapidfuzz.fuzz import token_set_ratio

from ..agents.build_log import task_of
from ..domain.session import Action, Call, Outcome
from ..text.error_kinds import categorize, stack_trace
from ..text.redact import redact
from ..text.shell import parse, resolve

RETRY_WINDOW = 20  # a retry must come within this many calls of the failure
MIN_SIMILARITY = 80  # out of 100; allows for a changed flag or wrapper
MAX_MESSAGE_LENGTH = 2000
MAX_DESCRIPTION_LENGTH = 200
_FILE_CHANGES = (Action.CREATE, Action.EDIT, Action.DELETE)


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
    files: tuple[str, ...]  # the files that it changed


def tasks_of(calls: Sequence[Call], cwd: str) -> list[Task]:
    """Group calls into tasks. In a session each call is a task; a build's task may have several."""
    attempts: dict[str, list[Call]] = {}
    for call in calls:
        attempts.setdefault(task_of(call.ref), []).append(call)
    retried = set(_retried_calls(calls))
    return [
        Task(
            id=task,
            description=_description(tries[-1], cwd),
            outcome=tries[-1].outcome,
            retried=task in retried or any(call.outcome is Outcome.FAILED for call in tries[:-1]),
            failures=tuple(_failure(call) for call in tries if _has_error(call)),
            files=tuple(
                dict.fromkeys(_relative_path(call, cwd) for call in tries if _changed_file(call))
            ),
        )
        for task, tries in attempts.items()
    ]


def _retried_calls(calls: Sequence[Call]) -> Iterator[str]:
    """Agents do not mark retries, so look for a similar call that succeeds soon after a failure."""
    for index, call in enumerate(calls):
        later = calls[index + 1 : index + 1 + RETRY_WINDOW]
        if call.outcome is Outcome.FAILED and any(_is_retry(call, other) for other in later):
            yield call.ref


def _is_retry(failed: Call, later: Call) -> bool:
    is_same_tool = later.tool == failed.tool and later.thread == failed.thread
    if later.outcome is not Outcome.OK or not is_same_tool:
        return False
    if failed.command:
        return (
            token_set_ratio(_main_commands(failed.command), _main_commands(later.command))
            >= MIN_SIMILARITY
        )
    if failed.action is Action.READ:  # the agent guessed the wrong folder or extension
        return PurePosixPath(later.path).stem == PurePosixPath(failed.path).stem
    return later.path == failed.path


def _main_commands(command: str) -> str:
    """The command line without `cd`, `echo` and whatever its output is piped to."""
    segments = (segment for segment in parse(command) if segment.operator != "|")
    return " ".join(
        " ".join(segment.words) for segment in segments if segment.program not in ("cd", "echo")
    )


def _has_error(call: Call) -> bool:
    return call.outcome is Outcome.FAILED and bool(call.output or call.exit_code)


def _failure(call: Call) -> Failure:
    message = call.output or f"exit code {call.exit_code}"
    if len(message) > MAX_MESSAGE_LENGTH:
        half = MAX_MESSAGE_LENGTH // 2
        message = f"{message[:half]}\n…\n{message[-half:]}"
    return Failure(categorize(call.output), message, stack_trace(call.output))


def _changed_file(call: Call) -> bool:
    return call.action in _FILE_CHANGES and call.outcome is Outcome.OK and bool(call.path)


def _relative_path(call: Call, cwd: str) -> str:
    path = resolve(call.path, call.cwd) if call.cwd else call.path
    return redact(path.removeprefix(f"{cwd}/") if cwd else path)


def _description(call: Call, cwd: str) -> str:
    described = call.command or f"{call.tool} {call.path and _relative_path(call, cwd)}"
    return described.strip()[:MAX_DESCRIPTION_LENGTH]
