"""Cline: its sessions, each a JSON document with a manifest beside it, and its folder of rules."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from ..domain.session import Action, Outcome, Session
from ..transcripts.builder import OpenCall, SessionBuilder
from ..transcripts.content import as_string, between, objects, text_of, typed_text
from ..transcripts.records import RecordStream, parse_json
from ..transcripts.steps import (
    ToolResult,
    TranscriptClock,
    command_line,
    exit_result,
    numbered,
    parse_time,
)
from .base import Agent, TranscriptFile
from .loading import AGENTS_MD, WorkingFolder
from .settings import folder_from, json_settings, nested

_VERSION = 1
_SUFFIX = ".messages.json"
# These tools take a list. Each item becomes a call: the list's name, and the item's.
_LISTS = {"run_commands": ("commands", "command"), "read_files": ("files", "path")}
_EXIT = re.compile(r"Command exited with code (-?\d{1,10})")
_REFUSED = ("This tool call was rejected by the user", "Tool execution denied by user")
# A slash command is replaced by its whole text, wherever it was typed.
_COMMAND = re.compile(r"<user_command\b.*?(?:</user_command>|\Z)", re.DOTALL)


class Cline(Agent):
    id = "cline"
    name = "Cline"
    variables = ("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR")
    tools: ClassVar[Mapping[Action, str]] = {
        Action.SHELL: "run_commands",
        Action.READ: "read_files",
        Action.SEARCH: "search_codebase",
        Action.EDIT: "editor apply_patch",
    }
    argument_names: ClassVar[Mapping[str, str]] = {
        "old_text": "old_string",
        "new_text": "new_string",
    }
    transcript_globs = (f"*/*{_SUFFIX}",)
    deletes_on_rewind = True
    rules_folder = ".clinerules"
    loads_subfolder_files = False

    def transcript_folders(self) -> list[Path]:
        data = folder_from("CLINE_DATA_DIR", folder_from("CLINE_DIR", "~/.cline") / "data")
        return [folder_from("CLINE_SESSION_DATA_DIR", data / "sessions")]

    def extra_transcript_names(self, folder: str, names: set[str]) -> Iterable[str]:
        return (name for name in names if name.endswith(_SUFFIX))

    def recognises(self, record: dict[str, Any]) -> bool:
        has_messages = isinstance(record.get("messages"), list)
        return has_messages and ("updated_at" in record or "origin" in record)

    def read(self, transcript: TranscriptFile) -> Session:
        documents, builder = RecordStream(transcript.lines, Document), transcript.builder()
        document = next(iter(documents), Document())
        own_id = document.session_id or transcript.path.name.removesuffix(_SUFFIX)
        is_subagent = document.agent != "lead"
        # A subagent's file is in its parent's folder.
        session_id = transcript.path.parent.name if is_subagent else own_id
        manifest = json_settings(transcript.path.parent / f"{Path(session_id).name}.json")
        metadata = manifest.get("metadata")
        builder.work_in(as_string(manifest.get("cwd") or manifest.get("workspace_root")))
        builder.branch = as_string(nested(metadata, "git", "branch"))
        builder.thread = own_id if is_subagent else ""
        parser = _Parser(builder)
        for message in _own_messages(document.messages, nested(metadata, "importedFrom")):
            parser.add(message)
        return builder.finish(
            self.id,
            (is_subagent and as_string(nested(document.origin, "parentThreadId"))) or session_id,
            malformed=documents.malformed,
            headless=manifest.get("interactive") is not True,
            is_subagent=is_subagent,
            copied_from=as_string(nested(metadata, "importedFrom", "sourceSessionId")),
            newer_format=document.version > _VERSION,
        )

    def global_file(self) -> Path:
        return Path.home() / ".agents" / AGENTS_MD

    def loaded_files(self, working: WorkingFolder) -> list[Path]:
        """Only those of the folder that it is started in, and not the root's."""
        return super().loaded_files(replace(working, root=working.path))


AGENT = Cline()


class Metrics(Struct, rename="camel", gc=False):
    input_tokens: int = 0
    output_tokens: int = 0


class ClineMessage(Struct, gc=False):
    id: str = ""
    role: str = ""
    content: Any = None
    ts: float | None = None
    metrics: Metrics | None = None


class Document(Struct, rename="camel"):
    version: int = 1
    agent: str = "lead"
    session_id: str = ""
    origin: Any = None
    messages: list[ClineMessage] = []


def _own_messages(messages: list[ClineMessage], imported: Any) -> list[ClineMessage]:
    """Without those that were imported from another agent, whose own file has them."""
    if not (imported_at := parse_time(nested(imported, "importedAt"))):
        return messages
    since = TranscriptClock(imported_at).advance(imported_at).timestamp() * 1000
    later = (place for place, message in enumerate(messages) if (message.ts or 0) > since)
    return messages[next(later, len(messages)) :]


class _Parser:
    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._calls: dict[str, list[OpenCall]] = {}  # One for each item of a list.

    def add(self, message: ClineMessage) -> None:
        builder, text = self._builder, text_of(message.content)
        builder.clock.advance_milliseconds(message.ts)
        if message.role == "assistant":
            metrics = message.metrics or Metrics()
            builder.start_reply(metrics.input_tokens, metrics.output_tokens)
            builder.add_words(text)
        elif message.role == "user" and (text.startswith("<user_input") or builder.thread):
            words = between(text, ">", "</user_input>")
            builder.add_prompt(message.id, typed_text(_COMMAND.sub("", words)))
        for block in objects(message.content):
            if block.get("type") == "tool_use":
                self._add_calls(block)
            elif block.get("type") == "tool_result":
                self._add_results(block)

    def _add_calls(self, block: dict[str, Any]) -> None:
        call_id, tool = as_string(block.get("id")), as_string(block.get("name"))
        self._calls[call_id] = [
            self._builder.add_call(numbered(call_id, number), tool, given)
            for number, given in enumerate(_inputs(tool, block.get("input")), 1)
        ]

    def _add_results(self, block: dict[str, Any]) -> None:
        content = block.get("content")
        text = text_of(content)
        value = parse_json(content) if isinstance(content, str) else content
        items = [item for item in objects([value]) or objects(value) if "success" in item]
        calls = self._calls.pop(as_string(block.get("tool_use_id")), [])
        for place, call in enumerate(calls):
            is_shell = self._builder.action(call) is Action.SHELL
            if len(items) == len(calls):
                result = _item_result(items[place], is_shell)
            elif block.get("is_error"):
                is_refusal = any(refusal in text[:200] for refusal in _REFUSED)
                result = ToolResult(Outcome.REFUSED if is_refusal else Outcome.FAILED, text)
            else:
                result = ToolResult(Outcome.UNKNOWN if is_shell else Outcome.OK, text)
            self._builder.add_result(call, result)
            if call.tool == "ask_question" and result.outcome is Outcome.OK:
                self._builder.add_answers(call, [text])


def _inputs(tool: str, given: Any) -> list[Any]:
    """Cline accepts a list, one item alone, and either of them without its name."""
    if tool not in _LISTS:
        return [given]
    list_name, item_name = _LISTS[tool]
    items = given.get(list_name, given) if isinstance(given, dict) else given
    return [_item_input(item, item_name) for item in (items if type(items) is list else [items])]


def _item_input(item: Any, name: str) -> Any:
    if not isinstance(item, dict):
        return {name: item}
    if isinstance(arguments := item.get("args"), list) and arguments:
        return {name: command_line([item.get(name), *arguments])}
    return item


def _item_result(item: dict[str, Any], is_shell: bool) -> ToolResult:
    output, error = text_of(item.get("result")), as_string(item.get("error"))
    if item["success"]:
        return ToolResult(Outcome.OK, output, 0 if is_shell else None)
    if is_shell and (status := _EXIT.fullmatch(error)):
        output = output.removeprefix(f"[{error}]").replace("\n[stderr]\n", "", 1)
        return exit_result(int(status[1]), output)
    outcome = Outcome.UNKNOWN if error.endswith("Command was aborted") else Outcome.FAILED
    return ToolResult(outcome, f"{error}\n{output}")
