"""Codex: its transcripts, which it calls rollouts, and AGENTS.md."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import unquote

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from ..domain.session import Action, Outcome, Session
from ..text.files import real_path
from ..text.shell import resolve
from ..transcripts.builder import OpenCall, SessionBuilder
from ..transcripts.content import as_string, between, objects, text_of, typed_text
from ..transcripts.javascript import script_calls
from ..transcripts.patches import patch_folder, patched_files
from ..transcripts.records import RecordStream, first_record, parse_json
from ..transcripts.steps import (
    NO_RESULT,
    OK_WITHOUT_OUTPUT,
    ToolResult,
    call_folder,
    command_line,
    exit_result,
    forward_slashes,
    numbered,
    parse_time,
)
from .base import Agent, SizeProblem, TranscriptFile
from .hooks import Hook, Json, PlannedCall, input_of
from .loading import AGENTS_MD, OVERRIDE_MD, WorkingFolder, has_content, read_or_empty
from .settings import folder_from, json_settings, markdown_names, nested, toml_settings

_DEFAULT_MAX_BYTES = 32 * 1024
_POLL = "write_stdin"
_RECORD_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")
# A fork starts with a copy of the original's records, all written at once. This pause ends them.
_PAUSE_AFTER_COPY = timedelta(seconds=1)
# Codex can import another agent's session. It replays it as turns with ids like this, and lists
# the original in this file.
_IMPORTED_TURN, _IMPORTS = "external-import-turn-", "external_agent_session_imports.json"


class CodexHook(Hook):
    tools = ("Bash", "apply_patch")

    def settings_file(self) -> Path:
        return _home() / "hooks.json"

    def recognises(self, event: Json) -> bool:
        """Any other command is reported, and denied, just as in Claude Code."""
        return super().recognises(event) and bool(patch_folder(input_of(event, "command")))

    def planned_call(self, event: Json) -> PlannedCall:
        patch = input_of(event, "command")
        folder = resolve(patch_folder(patch) or ".", event["cwd"])
        return PlannedCall(folder, "", patched_files(patch))

    def why_skipped(self, settings: Json, position: int) -> str:
        config = toml_settings(_home() / "config.toml")
        if nested(config, "features", "hooks") is False:
            return f"No hook runs. Take `features.hooks` out of {_home() / 'config.toml'}."
        for path in (self.settings_file(), real_path(_home()) / "hooks.json"):
            trust = nested(config, "hooks", "state", f"{path}:pre_tool_use:{position}:0")
            if nested(trust, "trusted_hash") and nested(trust, "enabled") is not False:
                return ""
        return "It skips the hook until you trust it. Start Codex, and use /hooks."


class Codex(Agent):
    id = "codex"
    name = "Codex"
    variables = ("CODEX_HOME",)
    tools: ClassVar[Mapping[Action, str]] = {
        Action.SHELL: "exec_command shell shell_command local_shell",
        Action.READ: "read_file view_image",
        Action.SEARCH: "grep_files list_dir",
        Action.EDIT: "apply_patch",
    }
    loads_subfolder_files = False
    hook = CodexHook()

    def transcript_folders(self) -> list[Path]:
        return [_home() / "sessions", _home() / "archived_sessions"]

    def extra_transcript_names(self, folder: str, names: set[str]) -> Iterable[str]:
        """Compressed rollouts, unless the uncompressed file is there too."""
        compressed = (name for name in names if name.endswith(".jsonl.zst"))
        return (name for name in compressed if name.removesuffix(".zst") not in names)

    def find_session(
        self, session_id: str, files: list[Path], id_of: Callable[[Path], str]
    ) -> list[Path]:
        # A file is named `rollout-<time>-<id>`, and a subagent starts no earlier than its parent.
        named = [file for file in files if file.name.partition(".")[0].endswith(f"-{session_id}")]
        own = [file for file in named if id_of(file) == session_id]
        if not own:
            return []
        since = own[0].name.partition(session_id)[0]
        later = [file for file in files if file.name >= since]
        parents = {file: _parent_id(first_record(file, CodexRecord).payload) for file in later}
        return own + [file for file, parent in parents.items() if parent == session_id]

    def recognises(self, record: dict[str, Any]) -> bool:
        return record.get("type") in _RECORD_TYPES

    def starting_folder(self, transcript: TranscriptFile) -> str:
        folders = (record.payload.cwd for record in RecordStream(transcript.lines, CodexRecord))
        return forward_slashes(next(filter(None, folders), ""))

    def read(self, transcript: TranscriptFile) -> Session:
        records = RecordStream(transcript.lines, CodexRecord)
        builder = transcript.builder(unique_ids=True)
        parser = _Parser(builder, transcript.path.name.partition(".")[0])
        for record in records:
            parser.add(record)
        meta, original = parser.meta or RecordPayload(), parser.original_id or parser.own_id
        if parser.has_imported_turns:
            original = _imported_from(transcript.path, original) or original
        return builder.finish(
            self.id,
            _parent_id(meta) or parser.own_id,
            malformed=records.malformed,
            headless=meta.source in ("exec", "mcp"),
            is_subagent=bool(builder.thread),
            copied_from=original,
        )

    def file_names(self, root: Path) -> list[str]:
        fallbacks = _settings(root).get("project_doc_fallback_filenames")
        return [OVERRIDE_MD, AGENTS_MD, *markdown_names(fallbacks)]

    def global_file(self) -> Path:
        return _home() / (OVERRIDE_MD if has_content(_home() / OVERRIDE_MD) else AGENTS_MD)

    def loaded_files(self, working: WorkingFolder) -> list[Path]:
        """At most one file from each folder, and no imports."""
        if _trust_level(_users_settings(), working.root) == "untrusted":
            return []
        return working.first_files(self.file_names(working.root))

    def size_problem(self, root: Path, path: Path, text: str) -> SizeProblem | None:
        """Codex joins its files, the root's first, and reads only so many bytes of them."""
        loaded = self.loaded_files(WorkingFolder(root, path.parent, planned_file=path))
        if path not in loaded:
            return None
        earlier = [read_or_empty(file) for file in loaded[: loaded.index(path)]]
        setting = _settings(root).get("project_doc_max_bytes")
        limit = setting if isinstance(setting, int) else _DEFAULT_MAX_BYTES
        if len("".join([*earlier, text]).encode()) <= limit:
            return None
        return SizeProblem(
            f"is cut off by Codex after {limit / 1024:g} KiB, before the sign",
            "Shorten it, or raise project_doc_max_bytes in Codex's config",
        )


AGENT = Codex()


def _home() -> Path:
    return folder_from("CODEX_HOME", "~/.codex")


def _users_settings() -> dict[str, Any]:
    return toml_settings(_home() / "config.toml")


def _settings(root: Path) -> dict[str, Any]:
    """The user's settings, overridden by the project's own if the user trusts the project."""
    settings = _users_settings()
    is_trusted = _trust_level(settings, root) == "trusted"
    return settings | toml_settings(root / ".codex" / "config.toml") if is_trusted else settings


def _trust_level(settings: dict[str, Any], root: Path) -> object:
    """What the user has said of the project, or None."""
    projects = settings.get("projects")
    for folder, project in projects.items() if isinstance(projects, dict) else ():
        if "\0" not in folder and real_path(Path(folder)) == root:
            return nested(project, "trust_level")
    return None


def _imported_from(rollout: Path, thread: str) -> str:
    """The id of the session that a thread was imported from, which is its file's name."""
    for folder in rollout.absolute().parents[:5]:
        for record in objects(json_settings(folder / _IMPORTS).get("records")):
            if record.get("imported_thread_id") == thread:
                return Path(forward_slashes(as_string(record.get("source_path")))).stem
    return ""


# The records of a transcript. Fields that are not listed here are skipped without being decoded.


class CompletedItem(Struct, gc=False):
    type: str = ""
    id: str = ""
    content: Any = None
    command: Any = None
    cwd: str = ""
    source: Any = None
    status: Any = None
    exit_code: int | None = None
    aggregated_output: str | None = None


class GitInfo(Struct, gc=False):
    branch: str | None = None
    repository_url: str | None = None


class TokenUsage(Struct, gc=False):
    input_tokens: int = 0  # Cached ones too.
    output_tokens: int = 0


class TokenCount(Struct, gc=False):
    total_token_usage: TokenUsage | None = None
    last_token_usage: TokenUsage | None = None


class RecordPayload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    forked_from_id: str | None = None
    source: Any = None
    git: GitInfo | None = None
    cwd: str = ""
    turn_id: str | None = None
    num_turns: int = 0
    role: str = ""
    content: Raw = Raw(b"null")
    message: Any = None
    item: CompletedItem | None = None
    name: str = ""
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    user_instructions: str | None = None
    info: TokenCount | None = None
    command: Any = None
    status: Any = None
    exit_code: int | None = None
    aggregated_output: str | None = None


class CodexRecord(Struct, gc=False):
    timestamp: str = ""  # Kept as text, because it is the only id that a typed message has.
    type: str = ""
    payload: RecordPayload = field(default_factory=RecordPayload)


# From records to steps.


class _Script(Struct):
    """The JavaScript of an `exec` call. If it is slow, `wait` calls fetch its output."""

    calls: list[OpenCall]
    printed: list[str] = []  # A block for each `text(…)`.


def _parent_id(meta: RecordPayload) -> str:
    return as_string(nested(meta.source, "subagent", "thread_spawn", "parent_thread_id"))


class _Parser:
    """A poll is a `write_stdin` call, with which the model checks on a running command."""

    def __init__(self, builder: SessionBuilder, file_name: str) -> None:
        self.meta: RecordPayload | None = None
        self.own_id, self.original_id = file_name, ""
        self.has_imported_turns = False
        self._builder = builder
        self._fork = ""  # A fork's id, while the records copied from its original are read.
        self._in_imported_turn = False
        self._turn_starts: list[int] = []  # Positions among the steps.
        self._total_usage: TokenUsage | None = None
        self._calls_by_id: dict[str, list[OpenCall]] = {}  # A script's calls share one id.
        self._final: set[str] = set()  # The refs of calls whose result no later output changes.
        self._scripts: dict[str, _Script] = {}  # By the id of the `exec` or `wait` call.
        self._slow_scripts: dict[str, _Script] = {}  # By cell id.
        self._running: dict[str, OpenCall] = {}  # By process id.
        self._scripted: dict[str, list[OpenCall]] = {}  # Awaiting their own record, by command.
        self._messages: dict[str, list[str]] = {}  # By timestamp.
        self._last_message = ("", "")  # The type of its record, and its text.

    def add(self, record: CodexRecord) -> None:
        builder, payload = self._builder, record.payload
        before, at = builder.clock.now, builder.clock.advance(parse_time(record.timestamp))
        if record.type == "session_meta":
            self._add_meta(payload)
        elif self._fork and _copy_has_ended(self._fork, payload.turn_id, at - before):
            self._fork = ""
        if payload.turn_id:
            is_imported = payload.turn_id.startswith(_IMPORTED_TURN)
            self.has_imported_turns |= is_imported
            self._in_imported_turn = is_imported and payload.type != "task_complete"
        if record.type in ("session_meta", "turn_context"):
            builder.work_in(payload.cwd)
            builder.add_instructions([payload.user_instructions or ""])
        elif payload.role == "user":
            blocks = objects(parse_json(payload.content))
            builder.add_instructions(_instructions_in(text_of(block)) for block in blocks)
        elif not (self._fork or self._in_imported_turn):
            self._add_step(record)

    def _add_meta(self, meta: RecordPayload) -> None:
        if self.meta is None:
            builder, git = self._builder, meta.git or GitInfo()
            self.meta, self.own_id = meta, meta.id or self.own_id
            builder.branch, builder.remote = git.branch or "", git.repository_url or ""
            if isinstance(meta.source, dict) and "subagent" in meta.source:
                builder.thread = self.own_id
        # A fork of a fork copies each ancestor's record in turn, the oldest last.
        self.original_id = meta.forked_from_id or self.original_id
        if meta.forked_from_id and not self._fork:
            self._fork = meta.id or "fork"

    def _add_step(self, record: CodexRecord) -> None:
        builder, payload = self._builder, record.payload
        if payload.type in ("function_call", "custom_tool_call", "local_shell_call"):
            self._add_calls(payload)
        elif payload.type in ("function_call_output", "custom_tool_call_output"):
            self._add_output(payload)
        elif payload.role == "assistant":
            builder.add_words(text_of(parse_json(payload.content)))
        elif payload.type == "agent_message" and record.type == "event_msg":
            builder.add_words(text_of(payload.message))
        elif payload.type == "user_message":
            self._add_message(record, text_of(payload.message))
        elif payload.type == "task_started":
            builder.lap()
        elif payload.info:
            self._add_tokens(payload.info)
        elif payload.type == "thread_rolled_back":
            self._roll_back(payload.num_turns)
        elif payload.type == "exec_command_end":  # What older versions call `CommandExecution`.
            self._add_execution(payload.call_id or "", payload)
        elif payload.type == "item_completed" and payload.item:
            if payload.item.type == "UserMessage":
                self._add_message(record, text_of(payload.item.content))
            elif payload.item.type == "CommandExecution":
                self._add_execution(payload.item.id, payload.item)

    def _add_tokens(self, count: TokenCount) -> None:
        """A reply's tokens come after its calls, and again whenever the rate limits change."""
        if (usage := count.last_token_usage) and count.total_token_usage != self._total_usage:
            reply, self._total_usage = self._builder.reply, count.total_token_usage
            reply.input_tokens, reply.output_tokens = usage.input_tokens, usage.output_tokens
            self._builder.start_reply()

    def _roll_back(self, turns: int) -> None:
        if turns > 0 and (starts := self._turn_starts[-turns:]):
            self._builder.take_back(starts[0])
            del self._turn_starts[-turns:]
            self._last_message = ("", "")

    def _add_execution(self, ref: str, ended: CompletedItem | RecordPayload) -> None:
        """The record of a command that has ended, whatever the model was shown of it."""
        command = command_line(ended.command)
        if ended.source == "user_shell" or ended.status == "declined" or not command:
            return
        if ref in self._calls_by_id:
            call = self._calls_by_id[ref][0]
        elif waiting := self._scripted.get(command):
            call = waiting.pop(0)
        elif self._scripts:
            call = self._add_computed_command(ref, command, ended.cwd)
        else:
            return
        if call.tool != _POLL and call.ref not in self._final and ended.exit_code is not None:
            result = exit_result(ended.exit_code, ended.aggregated_output or "")
            self._builder.set_result(call, result)
            self._final.add(call.ref)
            call.earlier = None

    def _add_computed_command(self, ref: str, command: str, cwd: str) -> OpenCall:
        """A command that a script built from variables, so that only its record has it."""
        builder = self._builder
        ref = ref or f"{builder.clock.now.isoformat()}#{len(builder.steps)}"
        path = re.sub(r"^file://(?:/(?=\w:))?", "", cwd)
        folder = cwd if path == cwd else unquote(path)
        call = builder.add_call(ref, "exec_command", {"command": command}, folder)
        builder.lap(call)
        self._calls_by_id[ref] = [call]
        return call

    def _add_message(self, record: CodexRecord, text: str) -> None:
        builder = self._builder
        builder.lap()
        builder.start_reply()
        # The editor extension puts the open files before the request.
        if text.lstrip().startswith(("# Context from my IDE", "# Files mentioned by the user")):
            text = text.partition("## My request for Codex:")[2]
        words = typed_text(text)
        # Some versions record each message twice, in records of different types.
        last_type, last_words = self._last_message
        if words == last_words and last_type not in ("", record.payload.type):
            return
        self._last_message = (record.payload.type, words)
        self._turn_starts.append(len(builder.steps))
        stamp = record.timestamp or builder.clock.now.isoformat()
        simultaneous = self._messages.setdefault(stamp, [])
        if words and words not in simultaneous:
            simultaneous.append(words)
            builder.add_prompt(numbered(stamp, len(simultaneous)), words)

    def _add_calls(self, payload: RecordPayload) -> None:
        if not (call_id := payload.call_id) or call_id in self._calls_by_id:
            return
        invocations = _invocations(payload)
        cell = str(invocations[0][1].get("cell_id"))
        if payload.name == "wait" and cell in self._slow_scripts:
            script = self._scripts[call_id] = self._slow_scripts[cell]
            self._calls_by_id[call_id] = script.calls
            return
        calls = self._calls_by_id[call_id] = [
            self._add_call(numbered(call_id, number), tool, given, payload.name == "exec")
            for number, (tool, given) in enumerate(invocations, 1)
        ]
        if payload.name == "exec":
            self._scripts[call_id] = _Script(calls)
            self._scripted.update((_command(call.tool_input), []) for call in calls)
            for call in calls:
                self._scripted[_command(call.tool_input)].append(call)

    def _add_call(self, ref: str, tool: str, given: dict[str, Any], in_script: bool) -> OpenCall:
        builder, command = self._builder, _command(given)
        if tool == _POLL:
            builder.reply.calls += 1
            return builder.open_call(ref, tool, given)
        if tool in builder.tools.shells:
            if in_script and not command:  # It is built from variables.
                return builder.open_call(ref, tool, given)
            given = {**given, "command": command}
        folder = given.get("workdir") or given.get("working_directory")
        if command.startswith("apply_patch") and patched_files(command):
            tool, given = "apply_patch", {"command": command}
        call = builder.add_call(ref, tool, given)
        call.cwd = call_folder(call.cwd, folder)
        return call

    def _add_output(self, payload: RecordPayload) -> None:
        calls = self._calls_by_id.get(payload.call_id or "", [])
        self._builder.lap(*calls)
        text = text_of(payload.output)
        script = self._scripts.get(payload.call_id or "")
        if script and text.startswith("Script"):
            self._add_script_output(script, payload.output)
        elif len(calls) == 1 and calls[0].result is NO_RESULT:
            self._add_result(calls[0], *_tool_result(text))

    def _add_script_output(self, script: _Script, output: Any) -> None:
        first, *blocks = map(text_of, output if isinstance(output, list) else [output])
        header, _, rest = first.partition("Output:")
        script.printed += [rest.lstrip("\n"), *blocks] if rest.strip() else blocks
        if cell := _CELL.match(header):
            self._slow_scripts[cell[1]] = script
            return
        results = _script_results(header, script.printed, len(script.calls))
        for call, (result, process) in zip(script.calls, results, strict=False):
            self._add_result(call, result, process)

    def _add_result(self, call: OpenCall, result: ToolResult, process: str) -> None:
        if call.ref in self._final:
            return
        self._builder.set_result(call, result)
        if call.tool != _POLL:
            if process:
                self._running[process] = call
        # Otherwise the poll itself failed or was cancelled.
        elif process or result.exit_code is not None or result.outcome is Outcome.OK:
            self._add_poll(call)

    def _add_poll(self, poll: OpenCall) -> None:
        """Give a poll's output and exit code to the call that started the process."""
        process = str(poll.tool_input.get("session_id"))
        first, result = self._running.get(process), poll.result
        if first is None:
            return
        if first.seconds is not None:
            first.seconds += poll.seconds or 0
        if first.result.exit_code is None:
            first.continue_with(result)
        # After Ctrl-C, the exit code means nothing.
        if "\x03" in as_string(poll.tool_input.get("chars")):
            first.result = ToolResult(Outcome.UNKNOWN, first.result.output)
            self._final.add(first.ref)
        if first.ref in self._final or result.exit_code is not None:
            del self._running[process]


def _invocations(payload: RecordPayload) -> list[tuple[str, dict[str, Any]]]:
    if isinstance(payload.input, str):
        scripted = script_calls(payload.input) if payload.name == "exec" else []
        return scripted or [(payload.name, {"input": payload.input})]
    tool_input = payload.arguments or payload.action
    if isinstance(tool_input, str):
        tool_input = parse_json(tool_input)
    return [(payload.name or "local_shell", tool_input if isinstance(tool_input, dict) else {})]


def _instructions_in(text: str) -> str:
    if text.startswith("# AGENTS.md instructions"):
        return between(text, "<INSTRUCTIONS>", "</INSTRUCTIONS>")
    is_older_form = text.startswith("<user_instructions>")
    return between(text, "<user_instructions>", "</user_instructions>") if is_older_form else ""


def _copy_has_ended(fork: str, turn: str | None, pause: timedelta) -> bool:
    # Version 7 UUIDs sort by time, so the fork's own turns are those made after it.
    if turn and turn[14:15] == fork[14:15] == "7":
        return turn > fork
    return pause >= _PAUSE_AFTER_COPY


# What the tools are given and what they answer: status headers and scripts.

_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output)\b.*\n)+"
    r"Output:\n?"
)
_EXIT = re.compile(r"(?:Process exited with code|Exit code:) (-?\d{1,10})")
_RUNNING = re.compile(r"Process running with session ID (\d+)")
_TRUNCATED = re.compile(r"\A(?:(?:Warning: truncated output|Total output lines:).*\n+)+")
_REFUSED = re.compile(
    r"rejected by user|reject command|\bRejected\(|^[\w ]{0,30}\brejected\b"
    r"|^[\w ]{0,30}\bblocked by PreToolUse hook"
)
_FAILED = re.compile(r"[\w ]{0,40}\b(?:failed|error)\b|unable to |unsupported call", re.IGNORECASE)
_CELL = re.compile(r"Script running with cell ID (\S+)")
# What scripts print after a command's output, such as `SESSION_ID=7` or `exit:1`.
_PRINTED_STATUS = re.compile(
    r"(?i)\s*(?:(session)(?:[ _]?id)?|exit(?:[ _]?code)?)[=: ]+(-?\d{1,10})\s*"
)


def _tool_result(text: str) -> tuple[ToolResult, str]:
    """The result so far, and the id of the process if it is still running."""
    if text.startswith("Command: "):  # Some versions repeat it, on as many lines as it has.
        text = text[text.find("\nChunk ID: ") + 1 :]
    if header := _HEADER.match(text):
        body = _TRUNCATED.sub("", text[header.end() :])
        if status := _EXIT.search(header[0]):
            return exit_result(int(status[1]), body), ""
        if running := _RUNNING.search(header[0]):
            return ToolResult(Outcome.UNKNOWN, body), running[1]
        return ToolResult(Outcome.OK, body), ""
    return _json_result(text) or (_prose_result(text), "")


def _script_results(header: str, printed: list[str], calls: int) -> list[tuple[ToolResult, str]]:
    """A result for each of a script's calls. Empty if its output cannot be split between them."""
    if not header.startswith("Script completed"):
        text = "\n".join(printed).removeprefix("Script error:\n")
        outcome = Outcome.REFUSED if _REFUSED.search(text[:300]) else Outcome.FAILED
        outcome = outcome if header.startswith("Script failed") else Outcome.UNKNOWN
        return [(ToolResult(outcome, text), "")] if calls == 1 else []
    results: list[tuple[ToolResult, str]] = []
    for text in printed:
        if results and (status := _PRINTED_STATUS.fullmatch(text)):
            results[-1] = _with_status(results[-1][0].output, status)
        else:
            # If the script printed only the command's output, the exit code is lost.
            text = _TRUNCATED.sub("", text)
            results.append(_json_result(text) or (ToolResult(Outcome.OK, text), ""))
    if calls == 1:
        last, process = results[-1] if results else (OK_WITHOUT_OUTPUT, "")
        return [(replace(last, output="\n".join(result.output for result, _ in results)), process)]
    labels = [result.output for result, _ in results[::2]]
    if len(results) == 2 * calls and all(len(label) < 80 and label.strip() for label in labels):
        return results[1::2]
    return results if len(results) == calls else []


def _with_status(output: str, status: re.Match[str]) -> tuple[ToolResult, str]:
    if status[1]:
        return ToolResult(Outcome.UNKNOWN, output), status[2]
    return exit_result(int(status[2]), output), ""


def _json_result(text: str) -> tuple[ToolResult, str] | None:
    value = parse_json(text) if text.startswith("{") else None
    if not isinstance(value, dict) or not isinstance(output := value.get("output"), str):
        return None
    status = value["metadata"] if isinstance(value.get("metadata"), dict) else value
    if type(code := status.get("exit_code")) is int:
        return exit_result(code, output), ""
    if "session_id" in status:
        return ToolResult(Outcome.UNKNOWN, output), str(status["session_id"])
    return None


def _prose_result(text: str) -> ToolResult:
    if text.startswith("aborted"):
        return ToolResult(Outcome.UNKNOWN, text)
    if _REFUSED.search(text[:300].partition("\n")[0]):
        return ToolResult(Outcome.REFUSED, text)
    return ToolResult(Outcome.FAILED if _FAILED.match(text) else Outcome.OK, text)


def _command(tool_input: dict[str, Any]) -> str:
    return command_line(tool_input.get("cmd") or tool_input.get("command"))
