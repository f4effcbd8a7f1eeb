"""The hook that an agent runs before each tool call, through which guards work.

An agent that has one subclasses `Hook` in its own file, and sets `Agent.hook`.
"""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from ..domain.session import Call, Message, Outcome
from ..transcripts.content import as_string

# Every denial's reason starts with this, so that a transcript shows which calls a guard blocked.
GUARD_MARK = "signkeeper guard:"
TIMEOUT_SECONDS = 5

Json = dict[str, Any]


class PlannedCall(NamedTuple):
    """What an agent is about to do: run a command, or edit files."""

    cwd: str
    command: str = ""
    edited: tuple[str, ...] = ()


class Hook(ABC):
    event: ClassVar[str] = "PreToolUse"
    tools: ClassVar[tuple[str, ...]]  # the shell and the editing tools, as the event names them
    timeout: ClassVar[int] = TIMEOUT_SECONDS  # in the unit that its settings take

    @abstractmethod
    def settings_file(self) -> Path:
        """The user's own JSON file of hooks. Never one in a project."""

    def recognises(self, event: Json) -> bool:
        return event.get("hook_event_name") == self.event and event.get("tool_name") in self.tools

    @abstractmethod
    def planned_call(self, event: Json) -> PlannedCall: ...

    def denial(self, reason: str) -> Json:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.event, **decision}}

    @abstractmethod
    def why_skipped(self, settings: Json, position: int) -> str:
        """Why the agent would not run our entry, which is at `position` in the event's list."""


def input_of(event: Json, name: str) -> str:
    given = event.get("tool_input")
    return as_string(given.get(name)) if isinstance(given, dict) else ""


def was_blocked_by_a_guard(step: Call | Message) -> bool:
    if isinstance(step, Message) or step.outcome is not Outcome.REFUSED:
        return False
    return GUARD_MARK in step.output[:200]
