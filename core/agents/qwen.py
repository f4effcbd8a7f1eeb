"""Qwen Code: its chats and its subagents' files, and QWEN.md beside AGENTS.md."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from ..domain.session import Action, Channel, Outcome, Session
from ..transcripts.builder import OpenCall, SessionBuilder
from ..transcripts.content import as_string, objects, typed_text
from ..transcripts.records import RecordStream
from ..transcripts.steps import ToolResult, exit_result
from .base import Agent, TranscriptFile
from .loading import AGENTS_MD, ImportSyntax
from .settings import context_file_names, folder_from, json_settings, nested

QWEN_MD = "QWEN.md"
_CHANNELS = {"": Channel.PROMPT, "mid_turn_user_message": Channel.QUEUED}
_EXIT = re.compile(r"\nExit Code: (-?\d{1,10})\nSignal: (?:\(none\)|0)(?:\n.*){0,2}\Z")
_REFUSED = ("[Operation Cancelled] Reason: User did not allow", "Qwen Code requires permission")


class QwenCode(Agent):
    id = "qwen"
    name = "Qwen Code"
    variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
    tools: ClassVar[Mapping[Action, str]] = {
        Action.SHELL: "run_shell_command",
        Action.READ: "read_file",
        Action.SEARCH: "glob grep_search list_directory read_many_files",
        Action.CREATE: "write_file",
        Action.EDIT: "edit notebook_edit",
    }
    transcript_globs = ("*/chats/**/*.jsonl", "*/subagents/*/*.jsonl")
    default_file = QWEN_MD
    loads_subfolder_files = False
    imports = ImportSyntax(in_list_code=True)

    def transcript_folders(self) -> list[Path]:
        """Earlier sessions stay in the usual folder when a setting moves the new ones."""
        setting = nested(json_settings(_home() / "settings.json"), "advanced", "runtimeOutputDir")
        moved = folder_from("QWEN_RUNTIME_DIR", as_string(setting) or _home())
        folders = dict.fromkeys([_home(), moved] if moved.is_absolute() else [_home()])
        return [folder / "projects" for folder in folders]

    def recognises(self, record: dict[str, Any]) -> bool:
        # Its records look like Claude Code's, but for these.
        has_parts = isinstance(nested(record, "message", "parts"), list)
        is_own = has_parts or "systemPayload" in record or record.get("provenance") == "real_user"
        return is_own and "sessionId" in record

    def read(self, transcript: TranscriptFile) -> Session:
        records, builder = RecordStream(transcript.lines, QwenRecord), transcript.builder()
        session_id, has_main_thread = "", False
        for record in records:
            session_id = record.session_id or session_id
            has_main_thread |= not record.is_sidechain
            builder.thread = (record.agent_id or "agent") if record.is_sidechain else ""
            builder.branch = builder.branch or record.git_branch or ""
            builder.work_in(record.cwd)
            builder.clock.advance(record.timestamp)
            builder.link(record.uuid, record.parent_uuid)
            _add_record(builder, record)
        return builder.finish(
            self.id,
            session_id or transcript.path.stem,
            malformed=records.malformed,
            headless=True,  # Nothing marks `qwen -p`, so any session may be one.
            is_subagent=not has_main_thread,
        )

    def preferred_file(self, root: Path) -> str:
        return self.file_names(root)[0]

    def file_names(self, root: Path) -> list[str]:
        return context_file_names(root / ".qwen", _home()) or [QWEN_MD, AGENTS_MD]

    def global_file(self) -> Path:
        return _home() / [*context_file_names(_home()), QWEN_MD][0]


AGENT = QwenCode()


def _home() -> Path:
    return folder_from("QWEN_HOME", "~/.qwen")


class FunctionCall(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: dict[str, Any] = {}


class FunctionResponse(Struct, gc=False):
    id: str = ""
    response: dict[str, Any] = {}


class Part(Struct, rename="camel", gc=False):
    text: str = ""
    thought: bool = False
    function_call: FunctionCall | None = None
    function_response: FunctionResponse | None = None


class MessageBody(Struct, gc=False):
    parts: list[Part] = []


class CallResult(Struct, rename="camel", gc=False):
    status: str = ""
    error_type: str | None = None
    result_display: Any = None


class Usage(Struct, rename="camel", gc=False):
    prompt_token_count: int = 0  # Cached ones too.
    candidates_token_count: int = 0


class Payload(Struct, rename="camel", gc=False):
    display_text: str = ""


class QwenRecord(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str = ""
    provenance: str = "real_user"  # Older versions have no such field.
    uuid: str = ""
    parent_uuid: str | None = None
    session_id: str = ""
    timestamp: datetime | None = None
    cwd: str = ""
    git_branch: str | None = None
    is_sidechain: bool = False
    agent_id: str = ""
    message: MessageBody | None = None
    tool_call_result: CallResult | None = None
    usage_metadata: Usage | None = None
    system_payload: Payload | None = None


def _add_record(builder: SessionBuilder, record: QwenRecord) -> None:
    parts = record.message.parts if record.message else []
    text = "\n".join(part.text for part in parts if part.text and not part.thought)
    if record.subtype == "rewind":
        builder.start_turn(record.uuid, record.parent_uuid)
    elif record.type == "user" and record.provenance == "real_user" and record.subtype in _CHANNELS:
        if not record.subtype and not builder.thread:
            builder.start_turn(record.uuid, record.parent_uuid)
        # If Qwen Code expanded a command or an @file, `display_text` has what was typed.
        shown = record.system_payload.display_text if record.system_payload else ""
        builder.add_prompt(record.uuid, _typed_in(shown or text), _CHANNELS[record.subtype])
    elif record.type == "assistant":
        if usage := record.usage_metadata:
            builder.start_reply(usage.prompt_token_count, usage.candidates_token_count)
        builder.add_words(text)
    for part in parts:
        if use := part.function_call:
            builder.add_call(use.id, use.name, use.args, use.args.get("directory"))
        elif part.function_response and (call := builder.call(part.function_response.id)):
            details = record.tool_call_result or CallResult()
            _add_result(builder, call, part.function_response.response, details)


def _typed_in(text: str) -> str:
    words = typed_text(text.partition("--- Content from referenced files ---")[0])
    return "" if words.startswith(("/", "I ran the following shell command:")) else words


def _add_result(
    builder: SessionBuilder, call: OpenCall, response: dict[str, Any], details: CallResult
) -> None:
    text = as_string(response.get("error")) or as_string(response.get("output"))
    has_failed = "error" in response or details.status == "error"
    if has_failed and (details.error_type == "execution_denied" or text.startswith(_REFUSED)):
        result = ToolResult(Outcome.REFUSED, text)
    elif details.status == "cancelled":
        result = ToolResult(Outcome.UNKNOWN, text)
    elif builder.action(call) is Action.SHELL:
        result = _shell_result(text, details.result_display, has_failed)
    else:
        result = ToolResult(Outcome.FAILED if has_failed else Outcome.OK, text)
    builder.add_result(call, result)
    if call.tool == "ask_user_question":
        answers = objects(nested(details.result_display, "answers"))
        builder.add_answers(call, (as_string(answer.get("answer")) for answer in answers))


def _shell_result(text: str, display: Any, has_failed: bool) -> ToolResult:
    if type(code := nested(display, "exitCode")) is int:
        return exit_result(code, as_string(display.get("output")))
    # A subagent's file, or an older version, has only the text that the model was given.
    if status := _EXIT.search(text, max(0, len(text) - 200)):
        output = text[: status.start()].partition("\nDirectory: ")[2].partition("\nOutput: ")[2]
        output = output.removesuffix("\nError: (none)").removeprefix("(empty)")
        return exit_result(int(status[1]), output)
    return ToolResult(Outcome.FAILED if has_failed else Outcome.UNKNOWN, text)
