"""Codex: its transcripts, which it calls rollouts, and AGENTS.md."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import unquote

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from ..domain.errors import UserError
from ..domain.session import Action, Call, Message, Outcome, Reply, Session
from ..text.files import real_path
from ..text.shell import resolve
from ..transcripts import steps
from ..transcripts.content import as_string, between, text_of, typed_text
from ..transcripts.lines import open_lines
from ..transcripts.patches import patch_calls
from ..transcripts.records import RecordStream, parse_json
from ..transcripts.steps import (
    NO_RESULT,
    OK_WITHOUT_OUTPUT,
    AgentWords,
    Stopwatch,
    ToolResult,
    ToolTable,
    TranscriptClock,
    command_line,
    exit_result,
    forward_slashes,
)
from .base import Agent, SizeProblem, TranscriptFile
from .hooks import Hook, Json, PlannedCall, input_of
from .loading import AGENTS_MD, OVERRIDE_MD, WorkingFolder, has_content, read_or_empty
from .settings import folder_from, markdown_names, nested

_DEFAULT_MAX_BYTES = 32 * 1024
_RECORD_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")
# A fork starts with a copy of the original's records, all written at once. This pause ends them.
_PAUSE_AFTER_COPY = timedelta(seconds=1)
# Codex can import another agent's session. It replays it as turns with ids like this, and lists
# the original in this file.
_IMPORTED_TURN, _IMPORTS = "external-import-turn-", "external_agent_session_imports.json"
# A patch comes to the hook as a command: bare, or in a here-document.
_PATCH = re.compile(r"\s*(?:\*\*\* Begin Patch|(?:cd (?P<folder>[^&\n]+?) *&& *)?apply_patch\b)")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


class CodexHook(Hook):
    tools = ("Bash", "apply_patch")

    def settings_file(self) -> Path:
        return _home() / "hooks.json"

    def recognises(self, event: Json) -> bool:
        """Any other command is reported, and denied, just as in Claude Code."""
        return super().recognises(event) and bool(_PATCH.match(input_of(event, "command")))

    def planned_call(self, event: Json) -> PlannedCall:
        patch = input_of(event, "command")
        entered = found["folder"] if (found := _PATCH.match(patch)) else None
        paths = tuple(path.strip() for path in _PATCHED_FILE.findall(patch))
        return PlannedCall(resolve((entered or ".").strip("'\""), event["cwd"]), "", paths)

    def why_skipped(self, settings: Json, position: int) -> str:
        config = _toml(_home() / "config.toml")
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
        return own + [file for file in later if _parent_id_in(file) == session_id]

    def recognises(self, record: dict[str, Any]) -> bool:
        return record.get("type") in _RECORD_TYPES

    def starting_folder(self, transcript: TranscriptFile) -> str:
        folders = (record.payload.cwd for record in RecordStream(transcript.lines, CodexRecord))
        return forward_slashes(next(filter(None, folders), ""))

    def read(self, transcript: TranscriptFile) -> Session:
        records = RecordStream(transcript.lines, CodexRecord)
        parser = _CodexParser(transcript.clock, transcript.tools)
        for record in records:
            parser.add(record)
        meta = parser.meta or RecordPayload()
        own_id = meta.id or transcript.path.name.partition(".")[0]
        thread = own_id if isinstance(meta.source, dict) and "subagent" in meta.source else ""
        found = list(parser.finish(thread))
        original = parser.original_id or own_id
        if parser.has_imported_turns:
            original = _imported_from(transcript.path, original) or original
        return Session(
            id=_parent_id(meta) or own_id,
            agent=self.id,
            cwd=parser.first_cwd,
            started=transcript.clock.started,
            ended=transcript.clock.ended,
            steps=tuple(found),
            taken_back=tuple(parser.taken_back),
            lineage="" if thread else original,
            branch=(meta.git and meta.git.branch) or "",
            remote=(meta.git and meta.git.repository_url) or "",
            instructions=tuple(filter(None, parser.instructions)),
            headless=meta.source in ("exec", "mcp"),
            malformed=records.malformed,
        )

    def file_names(self, root: Path) -> list[str]:
        fallbacks = _settings(root).get("project_doc_fallback_filenames")
        return [OVERRIDE_MD, AGENTS_MD, *markdown_names(fallbacks)]

    def global_file(self) -> Path:
        return _home() / (OVERRIDE_MD if has_content(_home() / OVERRIDE_MD) else AGENTS_MD)

    def loaded_files(self, working: WorkingFolder) -> list[Path]:
        """At most one file from each folder, and no imports."""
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


def _settings(root: Path) -> dict[str, Any]:
    """The user's settings, overridden by the project's own if the user trusts the project."""
    settings = _toml(_home() / "config.toml")
    projects = settings.get("projects")
    is_trusted = isinstance(projects, dict) and any(
        nested(project, "trust_level") == "trusted" and real_path(Path(folder)) == root
        for folder, project in projects.items()
        if "\0" not in folder
    )
    return settings | _toml(root / ".codex" / "config.toml") if is_trusted else settings


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_or_empty(path))
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def _imported_from(rollout: Path, thread: str) -> str:
    """The id of the session that a thread was imported from, which is its file's name."""
    for folder in rollout.absolute().parents[:5]:
        imports = parse_json(read_or_empty(folder / _IMPORTS))
        records = imports.get("records") if isinstance(imports, dict) else None
        for record in records if isinstance(records, list) else ():
            if isinstance(record, dict) and record.get("imported_thread_id") == thread:
                return Path(forward_slashes(as_string(record.get("source_path")))).stem
    return ""


def _parent_id_in(path: Path) -> str:
    """The id of the session that started this subagent, from the file's first record."""
    try:
        with open_lines(path) as lines:
            return _parent_id(next(iter(RecordStream(lines, CodexRecord)), CodexRecord()).payload)
    except UserError:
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


class CodexRecord(Struct, gc=False):
    timestamp: str = ""  # Kept as text, because it is the only id that a typed message has.
    type: str = ""
    payload: RecordPayload = field(default_factory=RecordPayload)


# From records to steps.


class _OpenCall(Struct):
    """A call whose result may still change, as its output and later polls are read.

    A poll is a `write_stdin` call, with which the model checks on a command that is still running.
    """

    ref: str
    at: datetime
    cwd: str
    tool: str
    tool_input: dict[str, Any]
    reply: Reply
    said: str = ""
    seconds: float | None = None
    result: ToolResult = NO_RESULT
    earlier: list[str] = []  # What it printed before the last poll.
    is_final: bool = False  # Codex recorded its result separately, so no output changes it.


class _Script(Struct):
    """The JavaScript of an `exec` call. If it is slow, `wait` calls fetch its output."""

    calls: list[_OpenCall]
    printed: list[str] = []  # A block for each `text(…)`.


def _parent_id(meta: RecordPayload) -> str:
    return as_string(nested(meta.source, "subagent", "thread_spawn", "parent_thread_id"))


class _CodexParser:
    def __init__(self, clock: TranscriptClock, tools: ToolTable) -> None:
        self.meta: RecordPayload | None = None
        self.first_cwd = self.original_id = ""
        self.instructions: dict[str, None] = {}
        self.taken_back: list[str] = []
        self.has_imported_turns = False
        self._clock = clock
        self._tools = tools
        self._cwd = ""
        self._fork = ""  # A fork's id, while the records copied from its original are read.
        self._in_imported_turn = False
        self._turn_starts: list[int] = []  # Positions among the steps.
        self._words = AgentWords()
        self._stopwatch = Stopwatch()
        self._reply = Reply()  # The one being read. Its tokens are recorded after its calls.
        self._total_usage: TokenUsage | None = None
        self._steps: list[_OpenCall | Message] = []
        self._calls_by_id: dict[str, list[_OpenCall]] = {}  # A script's calls share one id.
        self._scripts: dict[str, _Script] = {}  # By the id of the `exec` or `wait` call.
        self._slow_scripts: dict[str, _Script] = {}  # By cell id.
        self._running: dict[str, _OpenCall] = {}  # By process id.
        self._scripted: dict[str, list[_OpenCall]] = {}  # Awaiting their own record, by command.
        self._messages: dict[str, list[str]] = {}  # By timestamp.
        self._last_message = ("", "")  # The type of its record, and its text.

    def add(self, record: CodexRecord) -> None:
        payload, before = record.payload, self._clock.now
        at = self._clock.advance(_time(record.timestamp))
        if record.type == "session_meta":
            self._add_meta(payload)
        elif self._fork and _copy_has_ended(self._fork, payload.turn_id, at - before):
            self._fork = ""
        if payload.turn_id:
            is_imported = payload.turn_id.startswith(_IMPORTED_TURN)
            self.has_imported_turns |= is_imported
            self._in_imported_turn = is_imported and payload.type != "task_complete"
        if record.type in ("session_meta", "turn_context"):
            self._cwd = forward_slashes(payload.cwd) or self._cwd
            self.first_cwd = self.first_cwd or self._cwd
            self.instructions[payload.user_instructions or ""] = None
        elif payload.role == "user":
            self._add_instructions(parse_json(payload.content))
        elif not (self._fork or self._in_imported_turn):
            self._add_step(record, at)

    def finish(self, thread: str) -> Iterator[Call | Message]:
        for step in self._steps:
            if isinstance(step, _OpenCall):
                yield from _finished_calls(step, thread, self._tools)
            elif not thread:
                yield step

    def _add_meta(self, meta: RecordPayload) -> None:
        self.meta = self.meta or meta
        # A fork of a fork copies each ancestor's record in turn, the oldest last.
        self.original_id = meta.forked_from_id or self.original_id
        if meta.forked_from_id and not self._fork:
            self._fork = meta.id or "fork"

    def _add_instructions(self, content: Any) -> None:
        for block in content if isinstance(content, list) else ():
            text = text_of(block)
            if text.startswith("# AGENTS.md instructions"):
                text = between(text, "<INSTRUCTIONS>", "</INSTRUCTIONS>")
                self.instructions[text.strip()] = None
            elif text.startswith("<user_instructions>"):
                text = between(text, "<user_instructions>", "</user_instructions>")
                self.instructions[text.strip()] = None

    def _add_step(self, record: CodexRecord, at: datetime) -> None:
        payload = record.payload
        if payload.type in ("function_call", "custom_tool_call", "local_shell_call"):
            self._add_call(payload, at)
        elif payload.type in ("function_call_output", "custom_tool_call_output"):
            self._add_output(payload)
        elif payload.role == "assistant":
            self._words.add(text_of(parse_json(payload.content)))
        elif payload.type == "agent_message" and record.type == "event_msg":
            self._words.add(text_of(payload.message))
        elif payload.type == "user_message":
            self._add_message(record, at, text_of(payload.message))
        elif payload.type == "task_started":
            self._stopwatch.lap(at)
        elif payload.info:
            self._add_tokens(payload.info)
        elif payload.type == "thread_rolled_back":
            self._roll_back(payload.num_turns)
        elif payload.type == "item_completed" and payload.item:
            if payload.item.type == "UserMessage":
                self._add_message(record, at, text_of(payload.item.content))
            elif payload.item.type == "CommandExecution":
                self._add_execution(payload.item, at)

    def _add_tokens(self, count: TokenCount) -> None:
        # The same count is recorded again whenever the rate limits change.
        if (usage := count.last_token_usage) and count.total_token_usage != self._total_usage:
            self._reply.input_tokens = usage.input_tokens
            self._reply.output_tokens = usage.output_tokens
            self._reply, self._total_usage = Reply(), count.total_token_usage

    def _roll_back(self, turns: int) -> None:
        if turns > 0 and (starts := self._turn_starts[-turns:]):
            self.taken_back += (step.ref for step in self._steps[starts[0] :])
            del self._steps[starts[0] :], self._turn_starts[-turns:]
            self._words, self._last_message = AgentWords(), ("", "")

    def _add_execution(self, item: CompletedItem, at: datetime) -> None:
        """The record of a command that has ended, whatever the model was shown of it."""
        command = command_line(item.command)
        if item.source == "user_shell" or item.status == "declined" or not command:
            return
        if item.id in self._calls_by_id:
            call = next(iter(self._calls_by_id[item.id]), None)
        elif waiting := self._scripted.get(command):
            call = waiting.pop(0)
        else:
            call = self._add_computed_command(item, command, at) if self._scripts else None
        if call and not call.is_final and item.exit_code is not None:
            call.result = exit_result(item.exit_code, item.aggregated_output or "")
            call.earlier, call.is_final = [], True

    def _add_computed_command(self, item: CompletedItem, command: str, at: datetime) -> _OpenCall:
        """A command that a script built from variables, so that only its record has it."""
        ref = item.id or f"{at.isoformat()}#{len(self._steps)}"
        folder = re.sub(r"^file://(?:/(?=\w:))?", "", item.cwd)
        given = {"cmd": command, "workdir": folder if folder == item.cwd else unquote(folder)}
        call = _OpenCall(ref, at, self._cwd, "exec_command", given, self._reply)
        call.said, call.seconds = self._words.take_for_call(), self._stopwatch.lap(at)
        self._reply.calls += 1
        self._calls_by_id[ref] = [call]
        self._steps.append(call)
        return call

    def _add_message(self, record: CodexRecord, at: datetime, text: str) -> None:
        self._stopwatch.lap(at)
        self._reply = Reply()
        # The editor extension puts the open files before the request.
        if text.lstrip().startswith(("# Context from my IDE", "# Files mentioned by the user")):
            text = text.partition("## My request for Codex:")[2]
        words = typed_text(text)
        # Some versions record each message twice, in records of different types.
        last_type, last_words = self._last_message
        if words == last_words and last_type not in ("", record.payload.type):
            return
        self._last_message = (record.payload.type, words)
        self._turn_starts.append(len(self._steps))
        stamp = record.timestamp or at.isoformat()
        simultaneous = self._messages.setdefault(stamp, [])
        if words and words not in simultaneous:
            simultaneous.append(words)
            ref, answers = _numbered(stamp, len(simultaneous)), self._words.take_for_message()
            moved_to = "" if self._cwd == self.first_cwd else self._cwd
            self._steps.append(steps.message(ref, at, words, answers=answers, moved_to=moved_to))

    def _add_call(self, payload: RecordPayload, at: datetime) -> None:
        if not payload.call_id or payload.call_id in self._calls_by_id:
            return
        calls = [
            _OpenCall(
                _numbered(payload.call_id, number), at, self._cwd, tool, tool_input, self._reply
            )
            for number, (tool, tool_input) in enumerate(_invocations(payload), 1)
        ]
        cell = str(calls[0].tool_input.get("cell_id"))
        if payload.name == "wait" and cell in self._slow_scripts:
            script = self._scripts[payload.call_id] = self._slow_scripts[cell]
            self._calls_by_id[payload.call_id] = script.calls
            return
        self._calls_by_id[payload.call_id] = calls
        is_script = payload.name == "exec"
        if is_script:
            self._scripts[payload.call_id] = _Script(calls)
            self._scripted.update((_command(call.tool_input), []) for call in calls)
        for call in calls:
            if is_script and call.tool in self._tools.shells:
                if not (command := _command(call.tool_input)):
                    continue  # It is built from variables.
                self._scripted[command].append(call)
            self._reply.calls += 1
            if call.tool != "write_stdin":
                call.said = self._words.take_for_call()
                self._steps.append(call)

    def _add_output(self, payload: RecordPayload) -> None:
        calls = self._calls_by_id.get(payload.call_id or "", [])
        if (seconds := self._stopwatch.lap(self._clock.now)) is not None:
            for call in calls:
                call.seconds = (call.seconds or 0) + seconds / len(calls)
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

    def _add_result(self, call: _OpenCall, result: ToolResult, process: str) -> None:
        if call.is_final:
            return
        call.result = result
        if call.tool != "write_stdin":
            if process:
                self._running[process] = call
        # Otherwise the poll itself failed or was cancelled.
        elif process or result.exit_code is not None or result.outcome is Outcome.OK:
            self._add_poll(call)

    def _add_poll(self, poll: _OpenCall) -> None:
        """Give a poll's output and exit code to the call that started the process."""
        process = str(poll.tool_input.get("session_id"))
        first, result = self._running.get(process), poll.result
        if first is None:
            return
        if first.seconds is not None:
            first.seconds += poll.seconds or 0
        if first.result.exit_code is None:
            first.earlier.append(first.result.output)
            first.result = result
        # After Ctrl-C, the exit code means nothing.
        if "\x03" in as_string(poll.tool_input.get("chars")):
            first.result, first.is_final = ToolResult(Outcome.UNKNOWN, first.result.output), True
        if first.is_final or result.exit_code is not None:
            del self._running[process]


def _invocations(payload: RecordPayload) -> list[tuple[str, dict[str, Any]]]:
    if isinstance(payload.input, str):
        scripted = _script_calls(payload.input) if payload.name == "exec" else []
        return scripted or [(payload.name, {"input": payload.input})]
    tool_input = payload.arguments or payload.action
    if isinstance(tool_input, str):
        tool_input = parse_json(tool_input)
    return [(payload.name or "local_shell", tool_input if isinstance(tool_input, dict) else {})]


def _finished_calls(call: _OpenCall, thread: str, tools: ToolTable) -> list[Call]:
    """One call, or for a patch one call for each file that it changes."""
    tool_input = call.tool_input
    workdir = tool_input.get("workdir") or tool_input.get("working_directory")
    cwd = steps.call_folder(call.cwd, workdir)
    result = replace(call.result, output="".join([*call.earlier, call.result.output]))
    if command := _command(tool_input):
        tool_input = {**tool_input, "command": command}
    is_patch = call.tool == "apply_patch" or command.startswith("apply_patch")
    patch = (as_string(tool_input.get("input")) or command) if is_patch else ""
    if result.outcome is Outcome.OK and (patch or call.tool in tools.file_tools):
        result = OK_WITHOUT_OUTPUT
    finished = tools.call(
        call.ref,
        call.at,
        cwd,
        thread,
        call.tool,
        tool_input,
        result,
        call.said,
        call.seconds,
        call.reply,
    )
    return patch_calls(finished, patch) or [finished]


def _copy_has_ended(fork: str, turn: str | None, pause: timedelta) -> bool:
    # Version 7 UUIDs sort by time, so the fork's own turns are those made after it.
    if turn and turn[14:15] == fork[14:15] == "7":
        return turn > fork
    return pause >= _PAUSE_AFTER_COPY


def _numbered(ref: str, number: int) -> str:
    return ref if number == 1 else f"{ref}#{number}"


def _time(stamp: str) -> datetime | None:
    try:
        return datetime.fromisoformat(stamp)
    except ValueError:
        return None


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
_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
_PLACEHOLDER = re.compile(r"(?<!\\)\$\{")
_SCRIPT_TOKEN = (
    rf"\btools\.(?P<tool>\w+)\("
    rf"""|["']?\b(?P<key>\w+)["']?\s*+:\s*+(?P<value>{_STRING}|\d+)(?P<joined>\s*+[+.])?"""
    rf"|(?P<text>{_STRING})"
    r"""|(?P<unclosed>["'`])|//[^\n]*"""
)


def _tool_result(text: str) -> tuple[ToolResult, str]:
    """The result so far, and the id of the process if it is still running."""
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


def _script_calls(script: str) -> list[tuple[str, dict[str, Any]]]:
    """The tools that a piece of JavaScript calls, with those arguments that are literals."""
    calls: list[tuple[str, dict[str, Any]]] = []
    patch = ""
    for token in re.finditer(_SCRIPT_TOKEN, script, re.DOTALL):
        if token["unclosed"]:
            break
        if token["tool"]:
            calls.append((token["tool"], {}))
        elif token["key"] and calls:
            value = token["value"]
            is_computed = token["joined"] or (value[0] == "`" and _PLACEHOLDER.search(value))
            calls[-1][1].setdefault(token["key"], "" if is_computed else _literal(value))
        elif token["text"] and "*** Begin Patch" in token["text"]:
            patch = _literal(token["text"])
    return [
        (tool, {"input": patch} if tool == "apply_patch" else tool_input)
        for tool, tool_input in calls
    ]


def _literal(source: str) -> str:
    if source.isdigit():
        return source
    as_json = re.sub(r'\\(.)|"', _json_escape, source[1:-1], flags=re.DOTALL)
    return as_string(parse_json(f'"{as_json}"'))


def _json_escape(found: re.Match[str]) -> str:
    character = found[1] or '"'
    return f"\\{character}" if character in '"\\bfnrtu' else character
