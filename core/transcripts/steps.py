"""Build a session's steps (calls and messages) in the same way for every agent.

Secrets are removed from commands, messages and errors here, while the text is still whole.
After an extractor has split or shortened it, a secret might no longer be recognised.
"""

import posixpath
import shlex
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct

from ..domain.session import Action, Call, Outcome, Reply
from .content import as_string, clean_output, objects

MAX_NESTING = 64
# Characters of the agent's words. Far more than is stored, so that a secret which this cut
# splits is not in the part that is kept.
LONGEST_SAID = 1000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SHELL_PROGRAMS = ("bash", "sh", "zsh", "pwsh", "powershell")
_PATH_KEYS = ("file_path", "path", "notebook_path", "absolute_path", "dir_path")
# For speed: looking up an enum's member takes as long as building a step.
_SHELL, _READ, _CREATE, _EDIT = Action.SHELL, Action.READ, Action.CREATE, Action.EDIT
_OTHER, _OK = Action.OTHER, Outcome.OK


class ToolResult(Struct, frozen=True, gc=False):
    outcome: Outcome
    output: str = ""
    exit_code: int | None = None


NO_RESULT = ToolResult(Outcome.UNKNOWN)
OK_WITHOUT_OUTPUT = ToolResult(Outcome.OK)


class TranscriptClock:
    """Follows the time through a transcript.

    A record without a timestamp gets the previous record's, or else the file's modification time.
    """

    def __init__(self, modified: datetime) -> None:
        self.now = self.modified = modified
        self.is_recorded = False  # Whether the latest record had a timestamp of its own.
        self._timestamps: list[datetime] = []

    def advance(self, stamp: datetime | None) -> datetime:
        # Ignore placeholders such as year 1, which would overflow later date arithmetic.
        if stamp is not None and 1970 < stamp.year < 3000:
            if stamp.tzinfo is not UTC:
                stamp = stamp.astimezone(UTC) if stamp.tzinfo else stamp.replace(tzinfo=UTC)
            self.now, self.is_recorded = stamp, True
            self._timestamps.append(stamp)
        else:
            self.is_recorded = False
        return self.now

    def advance_milliseconds(self, since_1970: float | None) -> datetime:
        if since_1970 is None or not 0 < since_1970 < 1e14:
            return self.advance(None)
        is_seconds = since_1970 < 1e11  # As milliseconds, that would be before 1974.
        return self.advance(
            _EPOCH + timedelta(milliseconds=since_1970 * (1000 if is_seconds else 1))
        )

    @property
    def started(self) -> datetime:
        return min(self._timestamps, default=self.now)

    @property
    def ended(self) -> datetime:
        return max(self._timestamps, default=self.now)


class Stopwatch:
    """Times each call from the previous result or prompt in its thread.

    That covers the model writing the call as well as the tool running it, and counts no second
    twice when calls run in parallel.
    """

    def __init__(self) -> None:
        self._last: dict[str, datetime] = {}

    def lap(self, now: datetime, thread: str = "") -> float | None:
        """Call it at each prompt and result. Returns the seconds since the last, if any."""
        last = self._last.get(thread)
        if last is not None and now <= last:
            return 0.0
        self._last[thread] = now
        return None if last is None else (now - last).total_seconds()


def exit_result(code: int, output: str) -> ToolResult:
    is_real = abs(code) < 1 << 32  # A longer number could not be stored.
    return ToolResult(Outcome.FAILED if code else Outcome.OK, output, code if is_real else None)


class ToolTable:
    """What each of an agent's tools does, by its name."""

    def __init__(self, tools: Mapping[Action, str], renames: Mapping[str, str]) -> None:
        self._actions = {tool: action for action, names in tools.items() for tool in names.split()}
        self._renames = renames
        self.shells = self._tools_for(_SHELL)
        # When one of these succeeds, its output is only a file's content, and is not kept.
        self.file_tools = self._tools_for(_READ, _CREATE, _EDIT)

    def _tools_for(self, *actions: Action) -> frozenset[str]:
        return frozenset(tool for tool, action in self._actions.items() if action in actions)

    def action(self, tool: str) -> Action:
        return self._actions.get(tool, _OTHER)

    def renamed(self, tool: str, tool_input: dict[str, Any]) -> dict[str, Any]:
        """A known tool's arguments, under the names that `call` looks for."""
        if not self._renames or tool not in self._actions:
            return tool_input
        renamed = {self._renames.get(name, name): value for name, value in tool_input.items()}
        if edits := objects(renamed.get("edits")):
            renamed["edits"] = [
                {self._renames.get(name, name): value for name, value in edit.items()}
                for edit in edits
            ]
        return renamed

    def call(
        self,
        ref: str,
        at: datetime,
        cwd: str,
        thread: str,
        tool: str,
        tool_input: dict[str, Any],
        result: ToolResult,
        said: str = "",
        seconds: float | None = None,
        reply: Reply | None = None,
    ) -> Call:
        action = self._actions.get(tool, _OTHER)
        command = path = before = after = ""
        arguments: dict[str, Any] = {}
        unsandboxed = False
        if action is _SHELL:
            command = as_string(tool_input.get("command"))
            unsandboxed = _asks_to_leave_sandbox(tool_input)
        else:
            path = _path(tool_input)
            if action is _EDIT:
                before, after = _old_and_new_text(tool_input)
            elif action is _CREATE:
                after = as_string(tool_input.get("content"))
            elif action is not _READ and _is_shallow(tool_input, MAX_NESTING):
                arguments = tool_input
        output = result.output
        if output:
            output = clean_output(output)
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
            said=said and said[:LONGEST_SAID].strip(),
            unsandboxed=unsandboxed,
            thread=thread,
            seconds=seconds,
            reply=reply,
        )


class AgentWords:
    """What the agent last wrote, for the next call and the next message."""

    def __init__(self) -> None:
        self._before_call: dict[str, str] = {}  # By thread.
        self.last = ""  # The main agent's, since the person's last message.

    def add(self, text: str, thread: str = "") -> None:
        if text and not text.isspace():
            self._before_call[thread] = text
            if not thread:
                self.last = text

    def take_for_call(self, thread: str = "") -> str:
        """Only the first of several parallel calls gets them."""
        return self._before_call.pop(thread, "")

    def forget(self) -> None:
        """The person has answered them."""
        self._before_call.pop("", None)
        self.last = ""


def parse_time(stamp: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(as_string(stamp))
    except ValueError:
        return None


def numbered(ref: str, number: int) -> str:
    """A ref for each of several steps that were recorded under one id, counted from 1."""
    return ref if number == 1 else f"{ref}#{number}"


def forward_slashes(path: str) -> str:
    return path.removeprefix("\\\\?\\").replace("\\", "/") if "\\" in path else path


def command_line(command: Any) -> str:
    """A command that was given as text or as a list of words, without a `bash -c` around it."""
    if not isinstance(command, list):
        return as_string(command)
    words = [as_string(word) for word in command]
    program = forward_slashes(words[0]).rpartition("/")[2].removesuffix(".exe") if words else ""
    if program in _SHELL_PROGRAMS and len(words) > 2 and words[-2] in ("-c", "-lc", "-Command"):
        return words[-1]
    return shlex.join(words)


def call_folder(cwd: str, tool_input: Any) -> str:
    """The folder that a call asked to run in, which may be relative to the session's."""
    if not (folder := forward_slashes(as_string(tool_input))):
        return cwd
    has_drive = folder[1:3] == ":/"
    return folder if has_drive else posixpath.normpath(posixpath.join(cwd, folder))


def _asks_to_leave_sandbox(tool_input: dict[str, Any]) -> bool:
    return (
        tool_input.get("dangerouslyDisableSandbox") is True
        or tool_input.get("sandbox_permissions") == "require_escalated"
        or tool_input.get("with_escalated_permissions") is True
    )


def _path(tool_input: dict[str, Any]) -> str:
    for key in _PATH_KEYS:
        if isinstance(path := tool_input.get(key), str):
            return forward_slashes(path)
    return ""


def _old_and_new_text(tool_input: dict[str, Any]) -> tuple[str, str]:
    if isinstance(edits := tool_input.get("edits"), list):
        edits = [edit for edit in edits if isinstance(edit, dict)]
        return (
            "\n".join(as_string(edit.get("old_string")) for edit in edits),
            "\n".join(as_string(edit.get("new_string")) for edit in edits),
        )
    after = tool_input.get("new_string") or tool_input.get("new_source")
    return as_string(tool_input.get("old_string")), as_string(after)


def _is_shallow(value: dict[str, Any] | list[Any], levels: int) -> bool:
    for item in value.values() if isinstance(value, dict) else value:
        if type(item) in (dict, list) and not (levels > 1 and _is_shallow(item, levels - 1)):
            return False
    return True
