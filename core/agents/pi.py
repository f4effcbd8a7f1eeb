"""Pi: its sessions, each a tree of entries in one file, and the one file a folder that it loads."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from ..domain.session import Action, Outcome, Session
from ..transcripts.builder import SessionBuilder
from ..transcripts.content import all_between, as_string, objects, text_of, typed_text
from ..transcripts.records import RecordStream
from ..transcripts.steps import ToolResult, exit_result
from .base import Agent, TranscriptFile
from .loading import AGENTS_MD, CLAUDE_MD, OVERRIDE_MD, WorkingFolder, is_file
from .settings import folder_from, json_settings

_VERSION = 3
_FILE_NAMES = (OVERRIDE_MD, AGENTS_MD, CLAUDE_MD)
_EXIT = re.compile(r"Command exited with code (-?\d{1,10})")
_CANCELLED = ("Command aborted", "Operation aborted", "Skipped due to queued user message")


class Pi(Agent):
    id = "pi"
    name = "Pi"
    variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")
    tools: ClassVar[Mapping[Action, str]] = {
        Action.SHELL: "bash powershell",
        Action.READ: "read",
        Action.SEARCH: "grep find ls",
        Action.CREATE: "write",
        Action.EDIT: "edit",
    }
    argument_names: ClassVar[Mapping[str, str]] = {"oldText": "old_string", "newText": "new_string"}
    loads_subfolder_files = False

    def transcript_folders(self) -> list[Path]:
        """Earlier sessions stay in the usual folder when a setting moves the new ones."""
        usual = _home() / "sessions"
        setting = json_settings(_home() / "settings.json").get("sessionDir")
        moved = folder_from("PI_CODING_AGENT_SESSION_DIR", as_string(setting) or usual)
        # A relative folder is a different one in each project.
        return [usual, moved] if moved != usual and moved.is_absolute() else [usual]

    def recognises(self, record: dict[str, Any]) -> bool:
        return record.get("type") == "session" and "cwd" in record

    def read(self, transcript: TranscriptFile) -> Session:
        entries, builder = RecordStream(transcript.lines, Entry), transcript.builder()
        header = Entry()
        for entry in entries:
            builder.clock.advance(entry.timestamp)
            if entry.type == "session":
                header = entry
                builder.work_in(entry.cwd)
                continue
            builder.link(entry.id, entry.parent_id)
            if entry.type == "branch_summary":
                builder.start_turn(entry.id, entry.parent_id)
            elif entry.type == "message" and entry.message:
                _add_message(builder, entry, entry.message)
        return builder.finish(
            self.id,
            header.id or transcript.path.stem,
            malformed=entries.malformed,
            headless=True,  # Nothing marks `pi -p`, so any session may be one.
            newer_format=header.version > _VERSION,
        )

    def file_names(self, root: Path) -> list[str]:
        return list(_FILE_NAMES)

    def global_file(self) -> Path:
        paths = (_home() / name for name in _FILE_NAMES)
        return next(filter(is_file, paths), _home() / AGENTS_MD)

    def loaded_files(self, working: WorkingFolder) -> list[Path]:
        return working.first_files(_FILE_NAMES)


AGENT = Pi()


def _home() -> Path:
    return folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent")


class Usage(Struct, rename="camel", gc=False):
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0


class MessageBody(Struct, rename="camel", gc=False):
    role: str = ""
    content: Any = None
    sections: dict[str, Any] = {}
    usage: Usage | None = None
    tool_call_id: str = ""
    is_error: bool | None = None


class Entry(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    parent_id: str | None = None
    timestamp: datetime | None = None
    version: int = 1
    cwd: str = ""
    message: MessageBody | None = None


def _add_message(builder: SessionBuilder, entry: Entry, message: MessageBody) -> None:
    if message.role == "user":
        builder.start_turn(entry.id, entry.parent_id)
        builder.add_prompt(entry.id, typed_text(text_of(message.content)))
    elif message.role == "assistant":
        usage = message.usage or Usage()
        builder.start_reply(usage.input + usage.cache_read + usage.cache_write, usage.output)
        builder.add_words(text_of(message.content))
        for block in objects(message.content):
            if block.get("type") == "toolCall":
                call_id, tool = as_string(block.get("id")), as_string(block.get("name"))
                builder.add_call(call_id, tool, block.get("arguments"))
    elif message.role == "toolResult" and (call := builder.call(message.tool_call_id)):
        builder.add_result(call, _tool_result(message, builder.action(call) is Action.SHELL))
    elif message.role == "system":
        context = as_string(message.sections.get("project_context"))
        files = all_between(context, "<project_instructions", "</project_instructions>")
        builder.add_instructions(file.partition(">")[2] for file in files)


def _tool_result(message: MessageBody, is_shell: bool) -> ToolResult:
    text = text_of(message.content)
    output, _, last_line = text.rpartition("\n")
    if message.is_error is None or (message.is_error and last_line.startswith(_CANCELLED)):
        return ToolResult(Outcome.UNKNOWN, text)
    if not message.is_error:
        return ToolResult(Outcome.OK, _printed(text), 0 if is_shell else None)
    if is_shell and (status := _EXIT.fullmatch(last_line)):
        return exit_result(int(status[1]), _printed(output))
    return ToolResult(Outcome.FAILED, text)


def _printed(output: str) -> str:
    return "" if output.strip() == "(no output)" else output
