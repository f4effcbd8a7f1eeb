"""GitHub Copilot CLI: its logs of events, and the instruction files that it loads together."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct, field

from ..domain.session import Action, Channel, Outcome, Session
from ..transcripts.builder import OpenCall, SessionBuilder
from ..transcripts.content import all_between, as_string, typed_text
from ..transcripts.records import RecordStream
from ..transcripts.steps import ToolResult, exit_result
from .base import Agent, TranscriptFile
from .loading import AGENTS_MD, CLAUDE_MD, GEMINI_MD, ImportSyntax
from .settings import folder_from, nested

_VERSION = 1
_OWN_MD = "copilot-instructions.md"
_EVENT_TYPES = ("session.start", "user.message", "assistant.message", "tool.execution_start")
_POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_HEADLESS = "You are running in non-interactive mode"
# The last line of a command's output.
_EXIT = re.compile(r"<[^<>]*\bexit code (-?\d{1,10})>")
_RUNNING = re.compile(r"<command [^<>]*\bshellId: ([\w.-]+)[^<>]*>")
_REFUSED = ("The user rejected this tool call", "Permission denied and could not", "Permission to")
_BEFORE_REASON = "The user rejected this tool call. User feedback: "


class CopilotCli(Agent):
    id = "copilot"
    name = "Copilot CLI"
    variables = ("COPILOT_HOME",)
    tools: ClassVar[Mapping[Action, str]] = {
        Action.SHELL: "bash powershell",
        Action.READ: "view",
        Action.SEARCH: "grep rg glob",
        Action.CREATE: "create",
        Action.EDIT: "edit apply_patch",
    }
    argument_names: ClassVar[Mapping[str, str]] = {
        "old_str": "old_string",
        "new_str": "new_string",
        "file_text": "content",
    }
    transcript_globs = ("*/events.jsonl", "*.jsonl")  # Older sessions have no folder.
    deletes_on_rewind = True
    rules_folder = ".claude/rules"
    imports = ImportSyntax(depth=10, after="(", before=".,;:!?)")

    def transcript_folders(self) -> list[Path]:
        return [_home() / "session-state"]

    def recognises(self, record: dict[str, Any]) -> bool:
        return record.get("type") in _EVENT_TYPES and isinstance(record.get("data"), dict)

    def read(self, transcript: TranscriptFile) -> Session:
        events, parser = RecordStream(transcript.lines, Event), _Parser(transcript.builder())
        for event in events:
            parser.add(event)
        path = transcript.path
        return parser.builder.finish(
            self.id,
            parser.start.session_id or (path.parent.name if path.stem == "events" else path.stem),
            malformed=events.malformed,
            headless=parser.headless,
            newer_format=type(parser.start.version) is int and parser.start.version > _VERSION,
        )

    def file_names(self, root: Path) -> list[str]:
        return [AGENTS_MD, CLAUDE_MD, GEMINI_MD, f".github/{_OWN_MD}"]

    def global_file(self) -> Path:
        return _home() / _OWN_MD


AGENT = CopilotCli()


def _home() -> Path:
    return folder_from("COPILOT_HOME", "~/.copilot")


class Usage(Struct, rename="camel", gc=False):
    input_tokens: int = 0  # Cached ones too.
    output_tokens: int = 0


class EventData(Struct, rename="camel", gc=False):
    """The fields of every type of event. Two types may give one name to different things."""

    session_id: str = ""
    version: Any = None
    context: Any = None
    cwd: Any = None
    content: Any = None
    source: Any = None
    delivery: Any = None
    is_autopilot_continuation: bool = False
    usage: Usage | None = None
    tool_call_id: str = ""
    parent_tool_call_id: str | None = None
    tool_name: str = ""
    arguments: Any = None
    success: bool | None = None
    result: Any = None
    error: Any = None
    shell_execution: Any = None


class Event(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    timestamp: datetime | None = None
    agent_id: str | None = None
    data: EventData = field(default_factory=EventData)


class _Parser:
    def __init__(self, builder: SessionBuilder) -> None:
        self.builder = builder
        self.start = EventData()
        self.headless = False
        self._run_by_person: set[str] = set()  # The ids of their own `!` commands.
        self._running: dict[str, OpenCall] = {}  # Commands that have not ended, by shell id.
        self._polls: dict[str, str] = {}  # The shell that a call reads from, by the call's id.

    def add(self, event: Event) -> None:
        builder, data = self.builder, event.data
        builder.clock.advance(event.timestamp)
        builder.thread = event.agent_id or data.parent_tool_call_id or ""
        if event.type in ("session.start", "session.resume"):
            self.start = self.start if self.start.session_id else data
            builder.work_in(as_string(nested(data.context, "cwd")))
            builder.branch = builder.branch or as_string(nested(data.context, "branch"))
        elif event.type == "session.context_changed":
            builder.work_in(as_string(data.cwd))
        elif event.type == "user.message":
            self._add_prompt(event)
        elif event.type == "system.message" and not builder.thread:
            text = as_string(data.content)
            self.headless = _HEADLESS in text[:1000]
            loaded = all_between(text, "<custom_instruction>", "</custom_instruction>")
            builder.add_instructions(loaded)
        elif event.type == "assistant.turn_start":
            builder.start_reply()
        elif event.type == "session.usage_record" and data.usage:
            builder.start_reply(data.usage.input_tokens, data.usage.output_tokens)
        elif event.type == "assistant.message":
            builder.add_words(as_string(data.content))
        elif event.type == "tool.user_requested":
            self._run_by_person.add(data.tool_call_id)
        elif event.type == "tool.execution_start":
            self._add_call(data)
        elif event.type == "tool.execution_complete":
            self._add_result(data)

    def _add_prompt(self, event: Event) -> None:
        data = event.data
        if data.source in (None, "user") and not data.is_autopilot_continuation:
            channel = Channel.PROMPT if data.delivery in (None, "idle") else Channel.QUEUED
            self.builder.add_prompt(event.id, typed_text(as_string(data.content)), channel)

    def _add_call(self, data: EventData) -> None:
        if data.tool_name in _POLLS:
            self._polls[data.tool_call_id] = as_string(nested(data.arguments, "shellId"))
        elif data.tool_call_id not in self._run_by_person:
            self.builder.add_call(data.tool_call_id, data.tool_name, data.arguments)

    def _add_result(self, data: EventData) -> None:
        if data.tool_call_id in self._polls:
            shell = self._polls[data.tool_call_id]
            if data.success and (call := self._running.pop(shell, None)):
                self._add_output(call, data, shell)
        elif call := self.builder.call(data.tool_call_id):
            if data.success is False:
                self._add_error(call, data)
            elif self.builder.action(call) is Action.SHELL:
                self._add_output(call, data)
            else:
                outcome = Outcome.OK if data.success else Outcome.UNKNOWN
                text = as_string(nested(data.result, "content"))
                self.builder.add_result(call, ToolResult(outcome, text))
                if call.tool == "ask_user" and text.startswith("User responded:"):
                    self.builder.add_answers(call, [text.partition(":")[2].strip()])

    def _add_error(self, call: OpenCall, data: EventData) -> None:
        message = as_string(nested(data.error, "message"))
        is_refusal = nested(data.error, "code") in ("rejected", "denied")
        outcome = Outcome.REFUSED if is_refusal or message.startswith(_REFUSED) else Outcome.FAILED
        self.builder.add_result(call, ToolResult(outcome, message))
        if message.startswith(_BEFORE_REASON):
            self.builder.add_reason(call, message.removeprefix(_BEFORE_REASON))

    def _add_output(self, call: OpenCall, data: EventData, shell: str = "") -> None:
        """A command that failed is a `success` too. One that is slow ends in a later poll."""
        text = as_string(nested(data.result, "content"))
        output, _, last_line = text.rpartition("\n")
        status, running = _EXIT.fullmatch(last_line), _RUNNING.fullmatch(last_line)
        output = output if status or running else text
        output = "\n".join(filter(None, (call.result.output, output)))
        code = nested(data.shell_execution, "exitCode")
        if type(code) is not int:
            code = int(status[1]) if status else None
        if code is None:
            self._running[running[1] if running else shell] = call
        result = ToolResult(Outcome.UNKNOWN, output) if code is None else exit_result(code, output)
        self.builder.add_result(call, result)
