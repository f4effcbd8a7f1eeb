"""Gemini CLI: its chats, saved as one JSON object or as lines, and GEMINI.md."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct, field
from msgspec.structs import replace

from ..domain.session import Action, Outcome, Session
from ..text.shell import resolve
from ..transcripts.builder import SessionBuilder
from ..transcripts.content import as_string, between, text_of, typed_text
from ..transcripts.records import RecordStream
from ..transcripts.steps import ToolResult, exit_result, forward_slashes
from .base import Agent, TranscriptFile
from .hooks import TIMEOUT_SECONDS, Hook, Json, PlannedCall, input_of
from .loading import GEMINI_MD, ImportSyntax, read_or_empty
from .settings import context_file_names, folder_from, json_settings, nested

_WORKSPACE = re.compile(
    r"\*\*Workspace Directories:\*\*\s+- (.+)|I'm currently working in the directory: (.+)"
    r"|I'm currently working in the following directories:\s+- (.+)"
)
_NOT_TYPED = ("I ran the following shell command:", "This is the Gemini CLI.", "System: ")
_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
_UNFINISHED = ("Command moved to background", "Command is running in", "Command was cancelled")
_REFUSED = re.compile(r"User (?:denied|did not allow)|denied by policy|execution blocked")


class GeminiHook(Hook):
    event = "BeforeTool"
    tools = ("run_shell_command", "replace", "write_file")
    timeout = TIMEOUT_SECONDS * 1000

    def settings_file(self) -> Path:
        return _home() / "settings.json"

    def planned_call(self, event: Json) -> PlannedCall:
        folder = resolve(input_of(event, "dir_path"), event["cwd"])
        path = input_of(event, "file_path")
        return PlannedCall(folder, input_of(event, "command"), (path,) if path else ())

    def denial(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def why_skipped(self, settings: Json, position: int) -> str:
        if nested(settings, "hooksConfig", "enabled") is False:
            return f"No hook runs. Take `hooksConfig.enabled` out of {self.settings_file()}."
        return ""


class GeminiCli(Agent):
    id = "gemini"
    name = "Gemini CLI"
    variables = ("GEMINI_CLI_HOME",)
    tools: ClassVar[Mapping[Action, str]] = {
        Action.SHELL: "run_shell_command",
        Action.READ: "read_file",
        Action.SEARCH: "glob grep_search search_file_content list_directory read_many_files",
        Action.CREATE: "write_file",
        Action.EDIT: "replace",
    }
    hook = GeminiHook()
    has_other_files = True  # Logs, and what tools printed.
    default_file = GEMINI_MD
    imports = ImportSyntax()

    def transcript_folders(self) -> list[Path]:
        return [_home() / "tmp"]

    def extra_transcript_names(self, folder: str, names: set[str]) -> Iterable[str]:
        """Chats saved as one JSON object, unless the same chat is there as `.jsonl` too."""
        in_chats = "chats" in Path(folder).parts[-2:]
        documents = (name for name in names if name.endswith(".json") and f"{name}l" not in names)
        return (name for name in documents if in_chats or name.startswith("session-"))

    def find_session(
        self, session_id: str, files: list[Path], id_of: Callable[[Path], str]
    ) -> list[Path]:
        named = [file for file in files if file.stem.endswith(f"-{session_id[:8]}")]
        subagents = [file for file in files if ("chats", session_id) in pairwise(file.parts)]
        return [file for file in named if id_of(file) == session_id] + subagents

    def recognises(self, record: dict[str, Any]) -> bool:
        has_details = any(as_string(record.get(key)) for key in ("projectHash", "startTime"))
        is_header = has_details and bool(as_string(record.get("sessionId")))
        return is_header or record.get("type") == "gemini"

    def starting_folder(self, transcript: TranscriptFile) -> str:
        records = islice(RecordStream(transcript.lines, GeminiRecord), 3)
        return _starting_folder(transcript.path, list(records))

    def read(self, transcript: TranscriptFile) -> Session:
        path, builder = transcript.path, transcript.builder(unique_ids=True)
        stream = RecordStream(transcript.lines, GeminiRecord)
        records = list(stream)
        header = next((record for record in records if record.session_id), GeminiRecord())
        own_id = header.session_id or path.stem
        is_nested = path.parent.parent.name == "chats"  # A subagent's is in `chats/<parent id>/`.
        builder.thread = own_id if is_nested or header.kind == "subagent" else ""
        builder.work_in(_starting_folder(path, records))
        builder.add_instructions(
            between(text, "<loaded_context>", "</loaded_context>") for text in _contexts(records)
        )
        builder.clock.advance(header.start_time)
        kept, rewound = _history(records)
        for entry in kept:
            _add_entry(builder, entry)
        standing = len(builder.steps)
        for entry in rewound:
            _add_entry(builder, entry, is_rewound=True)
        builder.take_back(standing)
        session = builder.finish(
            self.id,
            path.parent.name if is_nested else own_id,
            malformed=stream.malformed,
            headless=True,  # Nothing marks `gemini -p`, so any session may be one.
            is_subagent=bool(builder.thread),
            copied_from=own_id,
        )
        return session if session.cwd else replace(session, cwd_hash=header.project_hash)

    def preferred_file(self, root: Path) -> str:
        return self.file_names(root)[0]

    def file_names(self, root: Path) -> list[str]:
        """The names in its settings come first, and add to GEMINI.md."""
        return list(dict.fromkeys([*context_file_names(root / ".gemini", _home()), GEMINI_MD]))

    def global_file(self) -> Path:
        return _home() / [*context_file_names(_home()), GEMINI_MD][0]


AGENT = GeminiCli()


def _home() -> Path:
    return folder_from("GEMINI_CLI_HOME", "~") / ".gemini"


# The records of a transcript. Fields that are not listed here are skipped without being decoded.


class ToolCall(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: dict[str, Any] = {}
    result: Any = None
    status: str = ""
    timestamp: datetime | None = None


class Tokens(Struct, gc=False):
    input: int = 0  # Cached ones too.
    output: int = 0
    thoughts: int = 0


class GeminiRecord(Struct, rename="camel"):
    """A header, a message or an update."""

    session_id: str = ""
    project_hash: str = ""
    kind: str = ""
    start_time: datetime | None = None
    messages: "list[GeminiRecord]" = []
    id: str = ""
    type: str = ""
    timestamp: datetime | None = None
    content: Any = None
    display_content: Any = None
    tool_calls: list[ToolCall] = []
    tokens: Tokens | None = None
    update: "GeminiRecord | None" = field(default=None, name="$set")
    rewind_to: str = field(default="", name="$rewindTo")


# The folder that a session started in, and the instructions that it loaded.


def _starting_folder(path: Path, records: list[GeminiRecord]) -> str:
    chats = next((folder for folder in path.absolute().parents[:2] if folder.name == "chats"), None)
    registered = _registered_folder(chats.parent) if chats else ""
    return forward_slashes(registered or _workspace_folder(records))


def _registered_folder(project: Path) -> str:
    """The project folder that Gemini has on file for `tmp/<project>`."""
    if root := read_or_empty(project / ".project_root").strip():
        return root
    projects = json_settings(project.parent.parent / "projects.json").get("projects")
    if not isinstance(projects, dict):
        return ""
    return next((as_string(root) for root, name in projects.items() if name == project.name), "")


def _workspace_folder(records: list[GeminiRecord]) -> str:
    named = next(filter(None, map(_WORKSPACE.search, _contexts(records))), None)
    return next(filter(None, named.groups())).strip() if named else ""


def _contexts(records: list[GeminiRecord]) -> Iterator[str]:
    """What Gemini told the model at the start of the chat, and again whenever it was resumed."""
    for record in records:
        for entry in (record, *(record.update or record).messages[:1]):
            if (text := text_of(entry.content)).startswith("<session_context>"):
                yield text


# From records to steps.


def _add_entry(builder: SessionBuilder, entry: GeminiRecord, *, is_rewound: bool = False) -> None:
    at = builder.clock.advance(entry.timestamp)
    if entry.type == "user":
        builder.add_prompt(_ref(entry.id, at), _typed_in(entry))
    elif entry.type == "gemini":
        builder.add_words(text_of(entry.content))
    tokens = entry.tokens or Tokens()
    builder.start_reply(tokens.input, tokens.output + tokens.thoughts)
    for call in entry.tool_calls:
        ref = _ref(call.id, builder.clock.advance(call.timestamp), call.name)  # When it ended.
        if not (is_rewound and builder.call(ref)):
            folder = call.args.get("dir_path") or call.args.get("directory")
            opened = builder.add_call(ref, call.name, call.args, folder)
            builder.add_result(opened, _tool_result(call))


def _history(records: list[GeminiRecord]) -> tuple[list[GeminiRecord], list[GeminiRecord]]:
    """Each message in its last form: those that stand, and those that a rewind took back.

    `$set.messages` only repeats and summarises them, under new ids that a rewind may name.
    """
    entries: dict[str, GeminiRecord] = {}
    rewound: list[GeminiRecord] = []
    positions: dict[str, int] = {}  # By id, how many messages a rewind to it leaves.
    for record in records:
        for entry in record.messages or [record]:
            if entry.type:
                key = entry.id or str(len(entries))
                if key not in entries:
                    positions[key] = len(entries)
                entries[key] = entry
        if record.update and record.update.messages:
            positions = _positions_of_copies(record.update.messages, entries) | positions
        if record.rewind_to in positions:
            rewound += map(entries.pop, list(entries)[positions[record.rewind_to] :])
    return list(entries.values()), rewound


def _positions_of_copies(
    copies: list[GeminiRecord], entries: dict[str, GeminiRecord]
) -> dict[str, int]:
    """Match a compaction's copies of the last messages to their originals, by their text."""
    texts = [text_of(entry.content) for entry in entries.values()]
    positions, position = {}, len(texts)
    for copy in reversed(copies):
        if copy.type == "user" and (text := text_of(copy.content)):
            earlier = (place for place in reversed(range(position)) if texts[place] == text)
            position = next(earlier, position)
        positions[copy.id] = position
    positions.pop("", None)
    return positions


def _ref(step_id: str, at: datetime, tool: str = "") -> str:
    """Most ids have a random part. An id that is only a counter needs its time to be unique."""
    is_random = re.search(r"[^\W_]{8}", step_id.removeprefix(tool))
    return step_id if is_random else f"{step_id}@{at.isoformat()}"


def _typed_in(entry: GeminiRecord) -> str:
    parts = entry.content if isinstance(entry.content, list) else []
    if any(isinstance(part, dict) and "functionResponse" in part for part in parts):
        return ""  # Any text beside a tool's response is that tool's too.
    # If Gemini expanded a command or an @file, `display_content` has what was typed.
    text = text_of(entry.display_content or entry.content)
    text = text.partition("--- Content from referenced files ---")[0]
    words = typed_text(text).partition("<hook_context>")[0].strip()
    return "" if words.startswith((*_NOT_TYPED, "/")) else words


def _tool_result(call: ToolCall) -> ToolResult:
    text = _response(call.result)
    if text.startswith("<untrusted_context>"):
        text = text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    if call.status != "success":
        if _REFUSED.search(text[:200]):
            return ToolResult(Outcome.REFUSED, text)
        return ToolResult(Outcome.FAILED if call.status == "error" else Outcome.UNKNOWN, text)
    return _shell_result(text) if call.name == "run_shell_command" else ToolResult(Outcome.OK, text)


def _response(result: Any) -> str:
    for part in result if isinstance(result, list) else [result]:
        response = nested(part, "functionResponse", "response")
        if isinstance(response, dict):
            return as_string(response.get("error")) or as_string(response.get("output"))
    return text_of(result)


def _shell_result(text: str) -> ToolResult:
    if text.startswith(_UNFINISHED):
        return ToolResult(Outcome.UNKNOWN, text)
    if text.startswith("Command was automatically cancelled"):
        return ToolResult(Outcome.FAILED, text)
    if text.startswith("Command: "):
        text = text.partition("\nDirectory: ")[2].partition("\n")[2]
    lines = text.removeprefix("Output: ").split("\n")
    # Each label is accepted once and in order, so that similar lines of output are left alone.
    trailer = {}
    for label in reversed(_TRAILER):
        if lines and lines[-1].startswith(label):
            trailer[label] = lines.pop().removeprefix(label)
    output = "\n".join(lines).removesuffix("\nError: (none)").removeprefix("(empty)")
    code = trailer.get("Exit Code: ", "0")
    if trailer.get("Signal: ", "0") in ("0", "(none)") and re.fullmatch(r"-?\d{1,10}", code):
        return exit_result(int(code), output)
    return ToolResult(Outcome.UNKNOWN, output)
