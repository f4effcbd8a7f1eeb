"""Factory's Droid: its sessions, each with a settings file, and AGENTS.md with CLAUDE.md."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct, structs

from ..domain.errors import UserError
from ..domain.session import Action, Outcome, Session
from ..transcripts.builder import SessionBuilder
from ..transcripts.content import (
    all_between,
    as_string,
    objects,
    text_of,
    typed_text,
    without_blocks,
)
from ..transcripts.lines import open_lines
from ..transcripts.records import RecordStream, first_record
from ..transcripts.steps import ToolResult, TranscriptClock, exit_result
from .base import Agent, TranscriptFile
from .loading import AGENTS_MD, CLAUDE_MD
from .settings import folder_from, json_settings

_VERSION = 2
_EXIT = re.compile(r"\[Process exited with code (-?\d{1,10})\]")
_FAILED = re.compile(r"Error: Command failed \(exit code: -?\d+\)\n?")
_CANCELLED = re.compile(r"(?:Error: )?(?:Tool (?:execution (?:was )?)?|Command )(?:cancel|interr)")
_NOT_TYPED = ("Request interrupted by user", "Request cancelled by user")


class Droid(Agent):
    id = "droid"
    name = "Droid"
    variables = ("FACTORY_HOME_OVERRIDE",)
    tools: ClassVar[Mapping[Action, str]] = {
        Action.SHELL: "Execute",
        Action.READ: "Read",
        Action.SEARCH: "Grep Glob LS",
        Action.CREATE: "Create",
        Action.EDIT: "Edit MultiEdit ApplyPatch",
    }
    argument_names: ClassVar[Mapping[str, str]] = {
        "old_str": "old_string",
        "new_str": "new_string",
        "directory_path": "path",
        "folder": "path",
    }

    def transcript_folders(self) -> list[Path]:
        return [_home() / "sessions"]

    def find_session(
        self, session_id: str, files: list[Path], id_of: Callable[[Path], str]
    ) -> list[Path]:
        own = [file for file in files if file.stem == session_id]
        folders = {file.parent for file in own}
        beside = (file for file in files if file.parent in folders)
        callers = {file: first_record(file, DroidRecord).calling_session_id for file in beside}
        return own + [file for file, caller in callers.items() if caller == session_id]

    def recognises(self, record: dict[str, Any]) -> bool:
        return record.get("type") == "session_start" and "id" in record

    def read(self, transcript: TranscriptFile) -> Session:
        session, header = self._read_file(transcript)
        if header.parent and not header.calling_session_id:
            return structs.replace(session, taken_back=self._rewound(transcript, session, header))
        return session

    def _read_file(self, transcript: TranscriptFile) -> tuple[Session, "DroidRecord"]:
        records, builder = RecordStream(transcript.lines, DroidRecord), transcript.builder()
        header = DroidRecord()
        for record in records:
            builder.clock.advance(record.timestamp)
            if record.type == "session_start":
                header = record
                builder.work_in(record.cwd)
                builder.thread = (record.id or "agent") if record.calling_session_id else ""
            elif record.type == "message" and record.message:
                _add_message(builder, record.id, record.message)
        path = transcript.path
        settings = json_settings(path.with_name(f"{path.stem}.settings.json"))
        tags = [tag.get("name") for tag in objects(settings.get("tags"))]
        session = builder.finish(
            self.id,
            header.calling_session_id or header.id or path.stem,
            malformed=records.malformed,
            headless="exec" in tags or not settings,  # Without them, it may be one.
            is_subagent=bool(header.calling_session_id),
            copied_from=header.parent or "",
            newer_format=header.version > _VERSION,
        )
        return session, header

    def _rewound(
        self, transcript: TranscriptFile, copy: Session, header: "DroidRecord"
    ) -> tuple[str, ...]:
        """A rewind copies the start of a session to a new file, and leaves the rest behind."""
        modified = transcript.clock.modified
        path = transcript.path.with_name(f"{Path(header.parent or '').name}.jsonl")
        try:
            with open_lines(path) as lines:
                file = replace(transcript, path=path, lines=lines, clock=TranscriptClock(modified))
                original, _ = self._read_file(file)
        except (UserError, ValueError):
            return ()
        if copy.started != original.started:  # After a compaction, nothing is copied.
            return ()
        copied, earlier = ({step.ref for step in each.steps} for each in (copy, original))
        # What was added to the original after that moment is other work, as after a fork.
        rewound_at = next((step.at for step in copy.steps if step.ref not in earlier), modified)
        left = (step for step in original.steps if step.ref not in copied)
        return tuple(step.ref for step in left if step.at < rewound_at)

    def file_names(self, root: Path) -> list[str]:
        return [AGENTS_MD, CLAUDE_MD]

    def global_file(self) -> Path:
        return _home() / AGENTS_MD

    def global_files(self) -> list[Path]:
        return [self.global_file(), _home().parent / ".agents" / AGENTS_MD]


AGENT = Droid()


def _home() -> Path:
    return folder_from("FACTORY_HOME_OVERRIDE", "~") / ".factory"


class MessageBody(Struct, gc=False):
    role: str = ""
    content: Any = None
    visibility: str = "both"


class DroidRecord(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    timestamp: datetime | None = None
    version: int = 1
    cwd: str = ""
    parent: str | None = None
    calling_session_id: str | None = None
    message: MessageBody | None = None


def _add_message(builder: SessionBuilder, message_id: str, message: MessageBody) -> None:
    text, blocks = text_of(message.content), objects(message.content)
    if message.role == "assistant":
        builder.start_reply()  # Only the session's total of tokens is recorded.
        builder.add_words(text)
        for block in blocks:
            if block.get("type") == "tool_use":
                call_id, tool = as_string(block.get("id")), as_string(block.get("name"))
                builder.add_call(call_id, tool, block.get("input"))
    elif results := [block for block in blocks if block.get("type") == "tool_result"]:
        _add_results(builder, results)
    elif message.visibility == "llm_only":
        builder.add_instructions(all_between(text, "<coding_guidelines>", "</coding_guidelines>"))
    elif message.role == "user" and message.visibility == "both":
        words = typed_text(text)
        builder.add_prompt(message_id, "" if words.startswith(_NOT_TYPED) else words)


def _add_results(builder: SessionBuilder, blocks: Iterable[dict[str, Any]]) -> None:
    for block in blocks:
        if call := builder.call(as_string(block.get("tool_use_id"))):
            text = without_blocks(text_of(block.get("content")), "system-reminder").rstrip()
            is_shell = builder.action(call) is Action.SHELL
            builder.add_result(call, _tool_result(text, is_shell, bool(block.get("is_error"))))


def _tool_result(text: str, is_shell: bool, is_error: bool) -> ToolResult:
    output, _, last_line = text.rpartition("\n")
    if is_error and _CANCELLED.match(text):
        return ToolResult(Outcome.UNKNOWN, text)
    if is_shell and (status := _EXIT.fullmatch(last_line)):
        opening = _FAILED.match(output)
        return exit_result(int(status[1]), output[opening.end() :] if opening else output)
    if is_error:
        return ToolResult(Outcome.FAILED, text)
    return ToolResult(Outcome.UNKNOWN if is_shell else Outcome.OK, text)
