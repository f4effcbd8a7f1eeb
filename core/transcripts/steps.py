"""Build steps the same way for every agent.

Commands, typed words and errors are redacted here, while they are whole: once an extractor has
split or clipped them, a secret may be past recognising.
"""

import posixpath
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from ..domain.session import Action, Call, Channel, Message, Outcome
from ..text.redact import redact
from .text import tidy

MAX_NESTING = 64
_TOOLS = {
    Action.SHELL: "Bash PowerShell exec_command shell shell_command local_shell run_shell_command",
    Action.READ: "Read NotebookRead read_file view_image",
    Action.SEARCH: "Grep Glob LS glob grep_search search_file_content list_directory "
    "read_many_files grep_files list_dir",
    Action.CREATE: "Write write_file",
    Action.EDIT: "Edit MultiEdit NotebookEdit replace",
}
ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
# When one of these works, its output is a file's content, and teaches nothing.
QUIET_TOOLS = frozenset(
    tool for tool, action in ACTIONS.items() if action not in (Action.SHELL, Action.SEARCH)
)
_PATH_KEYS = ("file_path", "path", "notebook_path", "absolute_path", "dir_path")
# Looking a member up on its enum costs as much as building a step.
_SHELL, _READ, _CREATE, _EDIT = Action.SHELL, Action.READ, Action.CREATE, Action.EDIT
_OTHER, _OK = Action.OTHER, Outcome.OK


class Result(Struct, frozen=True, gc=False):
    outcome: Outcome
    output: str = ""
    exit_code: int | None = None


NO_RESULT = Result(Outcome.UNKNOWN)
WORKED = Result(Outcome.OK)


class Clock:
    """The times of one file. A record with none has the one before it, or else the file's."""

    def __init__(self, modified: datetime) -> None:
        self.now = self.modified = modified
        self._seen: list[datetime] = []

    def tick(self, stamp: datetime | None) -> datetime:
        # A placeholder such as year 1 would overflow the arithmetic of decay.
        if stamp is not None and 1970 < stamp.year < 3000:
            if stamp.tzinfo is not UTC:
                stamp = stamp.astimezone(UTC) if stamp.tzinfo else stamp.replace(tzinfo=UTC)
            self.now = stamp
            self._seen.append(stamp)
        return self.now

    @property
    def started(self) -> datetime:
        return min(self._seen, default=self.now)

    @property
    def ended(self) -> datetime:
        return max(self._seen, default=self.now)


def exited(code: int, output: str) -> Result:
    return Result(Outcome.FAILED if code else Outcome.OK, output, code)


def call(
    ref: str, at: datetime, cwd: str, thread: str, tool: str, given: dict[str, Any], result: Result
) -> Call:
    action = ACTIONS.get(tool, _OTHER)
    command = path = before = after = ""
    arguments: dict[str, Any] = {}
    unsandboxed = False
    if action is _SHELL:
        command = redact(string(given.get("command")))
        unsandboxed = given.get("dangerouslyDisableSandbox") is True or _is_escalated(given)
    else:
        path = _path(given)
        if action is _EDIT:
            before, after = _change(given)
        elif action is _CREATE:
            after = string(given.get("content"))
        elif action is not _READ and _is_shallow(given, MAX_NESTING):
            arguments = given
    output = result.output
    if output:
        output = tidy(output) if result.outcome is _OK else redact(tidy(output))
    return Call(
        ref=ref,
        at=at,
        cwd=cwd,
        tool=tool,
        action=action,
        outcome=result.outcome,
        exit_code=result.exit_code,
        command=command,
        path=path,
        before=before,
        after=after,
        arguments=arguments,
        output=output,
        unsandboxed=unsandboxed,
        thread=thread,
    )


def message(ref: str, at: datetime, text: str, channel: Channel = Channel.PROMPT) -> Message:
    return Message(ref=ref, at=at, text=redact(text), channel=channel)


def without_lone_prompt(steps: Sequence[Call | Message]) -> list[Call | Message]:
    """For a session that a program started: one prompt is its script, several a conversation."""
    lone = sum(isinstance(step, Message) for step in steps) == 1
    return [step for step in steps if not (lone and isinstance(step, Message))]


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def slashed(path: str) -> str:
    return path.removeprefix("\\\\?\\").replace("\\", "/") if "\\" in path else path


def folder_in(cwd: str, given: Any) -> str:
    """The folder that a call asked to run in, which may be relative to the session's."""
    if not (folder := slashed(string(given))):
        return cwd
    has_drive = folder[1:3] == ":/"
    return folder if has_drive else posixpath.normpath(posixpath.join(cwd, folder))


def _is_escalated(given: dict[str, Any]) -> bool:
    return (
        given.get("sandbox_permissions") == "require_escalated"
        or given.get("with_escalated_permissions") is True
    )


def _path(given: dict[str, Any]) -> str:
    for key in _PATH_KEYS:
        if isinstance(path := given.get(key), str):
            return slashed(path)
    return ""


def _change(given: dict[str, Any]) -> tuple[str, str]:
    if isinstance(edits := given.get("edits"), list):
        edits = [edit for edit in edits if isinstance(edit, dict)]
        return (
            "\n".join(string(edit.get("old_string")) for edit in edits),
            "\n".join(string(edit.get("new_string")) for edit in edits),
        )
    after = given.get("new_string") or given.get("new_source")
    return string(given.get("old_string")), string(after)


def _is_shallow(value: dict[str, Any] | list[Any], levels: int) -> bool:
    for item in value.values() if isinstance(value, dict) else value:
        if type(item) in (dict, list) and not (levels > 1 and _is_shallow(item, levels - 1)):
            return False
    return True
