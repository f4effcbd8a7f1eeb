"""Claude Code: its session files, subagent files and `stream-json` captures, and CLAUDE.md."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar
from zlib import crc32

from msgspec import UNSET, Raw, Struct, UnsetType, field

from ..domain.session import Action, Channel, Message, Outcome, Session
from ..text.files import real_path
from ..transcripts.builder import OpenCall, SessionBuilder
from ..transcripts.content import as_string, between, objects, text_of, typed_text, without_blocks
from ..transcripts.records import RecordStream, parse_json
from ..transcripts.steps import NO_RESULT, OK_WITHOUT_OUTPUT, ToolResult, forward_slashes
from .base import Agent, Plugin, TranscriptFile
from .hooks import Hook, Json, PlannedCall, input_of
from .loading import AGENTS_MD, CLAUDE_MD, ImportSyntax, WorkingFolder, has_content
from .settings import folder_from, json_settings

PERSONAL_MD = "CLAUDE.local.md"
_FILE_NAMES = (CLAUDE_MD, f".claude/{CLAUDE_MD}", PERSONAL_MD)
_FALLBACK_NAMES = (AGENTS_MD, f".claude/{AGENTS_MD}")  # Loaded if there is none of those.
_RECORD_TYPES = ("user", "assistant", "system", "progress", "attachment", "queue-operation")


class ClaudeHook(Hook):
    tools = ("Bash", "Edit", "MultiEdit", "NotebookEdit", "Write")

    def settings_file(self) -> Path:
        return _home() / "settings.json"

    def planned_call(self, event: Json) -> PlannedCall:
        path = input_of(event, "file_path") or input_of(event, "notebook_path")
        return PlannedCall(event["cwd"], input_of(event, "command"), (path,) if path else ())

    def why_skipped(self, settings: Json, position: int) -> str:
        if settings.get("disableAllHooks") is True:
            return f"No hook runs. Take `disableAllHooks` out of {self.settings_file()}."
        return ""


class ClaudeCode(Agent):
    id = "claude"
    name = "Claude Code"
    variables = ("CLAUDE_CONFIG_DIR",)
    tools: ClassVar[Mapping[Action, str]] = {
        Action.SHELL: "Bash PowerShell",
        Action.READ: "Read NotebookRead",
        Action.SEARCH: "Grep Glob LS",
        Action.CREATE: "Write",
        Action.EDIT: "Edit MultiEdit NotebookEdit",
    }
    has_other_files = True  # Only a summary, say, or a list of backed-up files.
    hook = ClaudeHook()
    default_file = CLAUDE_MD
    personal_file = PERSONAL_MD
    rules_folder = ".claude/rules"
    imports = ImportSyntax(depth=4, after="*_", before=".,;:!?*_", in_list_code=True)

    def installed_plugins(self) -> list[Plugin]:
        plugins = json_settings(_home() / "plugins" / "installed_plugins.json").get("plugins")
        found = []
        for name, installs in plugins.items() if isinstance(plugins, dict) else ():
            if name.startswith("signkeeper@"):
                for install in objects(installs) or objects([installs]):
                    scope = as_string(install.get("scope")) or "user"
                    command = ["claude", "plugin", "uninstall", name, "--scope", scope]
                    found.append(Plugin(name, as_string(install.get("projectPath")), command))
        return found

    def transcript_folders(self) -> list[Path]:
        return [_home() / "projects"]

    def find_session(
        self, session_id: str, files: list[Path], id_of: Callable[[Path], str]
    ) -> list[Path]:
        own = [file for file in files if file.stem == session_id]
        folders = {file.parent for file in own}
        below = [file for file in files if (session_id, "subagents") in pairwise(file.parts)]
        # Older versions put a subagent's file beside its parent's.
        beside = [
            file for file in files if file.parent in folders and file.name.startswith("agent-")
        ]
        return own + below + [file for file in beside if id_of(file) == session_id]

    def recognises(self, record: dict[str, Any]) -> bool:
        has_id = any(as_string(record.get(key)) for key in ("uuid", "sessionId", "session_id"))
        has_message = isinstance(record.get("message"), dict)
        return record.get("type") in _RECORD_TYPES and (has_id or has_message)

    def starting_folder(self, transcript: TranscriptFile) -> str:
        folders = (record.cwd for record in RecordStream(transcript.lines, ClaudeRecord))
        return forward_slashes(next(filter(None, folders), ""))

    def read(self, transcript: TranscriptFile) -> Session:
        records = RecordStream(map(_without_result_copy, transcript.lines), ClaudeRecord)
        builder = transcript.builder(unique_ids=True)
        parser = _Parser(builder)
        parser.add_all(records)
        return builder.finish(
            self.id,
            parser.id or transcript.path.stem,
            malformed=records.malformed,
            headless=parser.headless,
            is_subagent=not parser.lineage,
            copied_from=parser.lineage,
        )

    def file_names(self, root: Path) -> list[str]:
        return [*_FILE_NAMES, *_FALLBACK_NAMES]

    def global_file(self) -> Path:
        return _home() / CLAUDE_MD

    def loaded_files(self, working: WorkingFolder) -> list[Path]:
        files = working.files(_FILE_NAMES)
        if not files and not _ignores_agents_md(working.path):
            files = working.files(_FALLBACK_NAMES)
        return self.with_rules_and_imports(working, files)

    def file_hidden_by(self, path: Path, project_files: Callable[[], list[Path]]) -> Path | None:
        """The first CLAUDE.md hides every AGENTS.md in its folder, above it and below it."""
        folder = path.parent.parent if path.parent.name == ".claude" else path.parent
        if path.name not in _FILE_NAMES or _ignores_agents_md(folder):
            return None
        for file in (
            above / name for above in (folder, *folder.parents) for name in _FALLBACK_NAMES
        ):
            if has_content(file):
                return file
        files = project_files()
        # A sparse checkout leaves out files that the rest of the team has.
        left_out = {file for file in files if not os.path.lexists(file)}
        for file in files:
            if file.name != AGENTS_MD or folder not in file.parents:
                continue
            hiding = (above / name for above in file.parents for name in _FILE_NAMES)
            is_hidden = _ignores_agents_md(file.parent) or not left_out.isdisjoint(hiding)
            if (file in left_out or has_content(file)) and not is_hidden:
                return file
        return None


AGENT = ClaudeCode()


def _home() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def _ignores_agents_md(folder: Path) -> bool:
    """True if there is a CLAUDE.md in the folder or above it, even above the repository.

    The user's global file does not count.
    """
    global_files = {_home() / CLAUDE_MD, Path.home() / ".claude" / CLAUDE_MD}
    global_files |= {real_path(path.parent) / CLAUDE_MD for path in global_files}
    paths = (above / name for above in (folder, *folder.parents) for name in _FILE_NAMES)
    return any(has_content(path) for path in paths if path not in global_files)


# The records of a transcript. Fields that are not listed here are skipped without being decoded.


class ContentBlock(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    tool_use_id: str = ""
    is_error: bool | None = None
    # Decoded only on demand: most results are the contents of files, which are not needed.
    content: Raw = Raw(b"null")


class Usage(Struct, gc=False):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    output_tokens: int = 0


class MessageBody(Struct, gc=False):
    id: str = ""
    usage: Usage | None = None
    content: str | list[ContentBlock] = ""


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Any = None
    command_mode: str = "prompt"
    is_meta: bool = False
    origin: Any = None
    files: Any = None
    content: Any = None


class SubagentProgress(Struct, rename="camel", gc=False):
    agent_id: str = ""
    message: "ClaudeRecord | str | None" = None


class ClaudeRecord(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str = ""
    parent_uuid: str | UnsetType | None = UNSET
    timestamp: datetime | None = None
    cwd: str = ""
    session_id: str = ""
    git_branch: str | None = None
    message: MessageBody | None = None
    data: SubagentProgress | None = None
    attachment: Attachment | None = None
    operation: str = ""
    content: Any = None
    entrypoint: str = ""
    version: str = ""
    origin: Any = None
    agent_id: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_synthetic: bool = False
    plan_content: str | None = None
    stream_id: str = field(default="", name="session_id")
    stream_parent: str | None = field(default=None, name="parent_tool_use_id")


_LONG_LINE = 2000
_KEY_AFTER_COPY = b',"sourceToolAssistantUUID":"'


def _without_result_copy(line: bytes) -> bytes:
    """For speed, cut out `toolUseResult`: it repeats the result, and is half of all bytes.

    The cut is made only if the keys are in their usual order, and the line names the same parent
    at both ends. Otherwise the line might hold two records, and the cut would lose one.
    """
    if len(line) < _LONG_LINE or (end := line.rfind(_KEY_AFTER_COPY, -1000)) < 0:
        return line
    parent = line[end + len(_KEY_AFTER_COPY) :].partition(b'"')[0]
    if not line.startswith(b'{"parentUuid":"%b"' % parent):
        return line
    start = line.find(b'Z","toolUseResult":', 0, end)
    if start < 0 or line.find(b'"tool_result"', 0, start) < 0:
        return line
    return line[: start + len(b'Z"')] + line[end:]


# From records to steps.


class _Parser:
    def __init__(self, builder: SessionBuilder) -> None:
        self.id = self.lineage = ""
        self.headless = False
        self._builder = builder
        self._cwd = self._version = ""
        self._early_results: dict[str, ContentBlock] = {}  # Results that came before their calls.
        self._threads: dict[str | None, str] = {}
        self._enqueued: list[tuple[int, Message]] = []  # Each with its position among the steps.

    def add_all(self, records: Iterable[ClaudeRecord]) -> None:
        builder, last = self._builder, ClaudeRecord()
        add_to_turn, found = builder.turns.add, builder.steps
        for record in records:
            add_to_turn(record.uuid, record.parent_uuid or None, len(found))
            if (body := record.message) is not None:
                last = record
                # For speed: half of the model's records are only text or thinking.
                if record.type == "assistant" and self.lineage and not record.is_sidechain:
                    blocks = body.content
                    if type(blocks) is list and len(blocks) == 1 and not blocks[0].id:
                        if blocks[0].text:
                            builder.words.add(blocks[0].text, record.stream_parent or "")
                        continue
                self._add_turn(record)
            elif record.data is None:
                self._add_other(record)
            elif isinstance(relayed := record.data.message, ClaudeRecord):
                self._advance(record, record.data.agent_id or "agent")
                self._add_blocks(relayed)
        self._advance(last)
        for call_id, answer in self._early_results.items():
            if (call := builder.call(call_id)) and call.result is NO_RESULT:
                self._add_result(call, answer)
        if self._enqueued:
            self._add_undelivered()

    def _add_turn(self, record: ClaudeRecord) -> None:
        thread = self._thread(record) if record.is_sidechain or record.stream_parent else ""
        self._advance(record, thread)
        if not self.lineage and not thread:
            self.lineage = record.uuid
        self._version = record.version or self._version
        if self._add_blocks(record) and record.type == "user" and not thread:
            self._add_prompt(record)

    def _add_other(self, record: ClaudeRecord) -> None:
        self._advance(record)
        if record.operation == "enqueue":
            builder, (words, _) = self._builder, _typed_in_prompt(text_of(record.content))
            if words and not words.startswith(("<", "{", "/")) and not record.is_sidechain:
                queued = builder.message(self._derived_ref(words), words, Channel.QUEUED)
                self._enqueued.append((len(builder.steps), queued))
                builder.steps.append(None)
        elif record.attachment is not None:
            self._add_attachment(record, record.attachment)

    def _advance(self, record: ClaudeRecord, thread: str = "") -> None:
        """Note the record's folder, session id, branch and time."""
        builder = self._builder
        if record.cwd != self._cwd and record.cwd:
            self._cwd = record.cwd
            builder.work_in(record.cwd)
        # A fork may start with records that carry the original's id, so the last id wins.
        self.id = record.session_id or record.stream_id or self.id
        builder.branch = builder.branch or record.git_branch or ""
        builder.thread = thread
        builder.clock.advance(record.timestamp)

    def _thread(self, record: ClaudeRecord) -> str:
        if named := record.agent_id or record.stream_parent:
            return named
        # Version 1.0 mixes its subagents' records. Only the chain of parents tells them apart.
        thread = self._threads.get(record.parent_uuid or None) or record.uuid or "agent"
        self._threads[record.uuid] = thread
        return thread

    def _add_blocks(self, record: ClaudeRecord) -> bool:
        """Add the record's calls and results. Returns whether it also holds text."""
        builder, content = self._builder, record.message.content if record.message else ""
        if isinstance(content, str):
            self._add_text(record, content)
            return True
        has_text = False
        for block in content:
            if block.type == "tool_result":
                if (call := builder.call(block.tool_use_id)) is None:
                    self._early_results[block.tool_use_id] = block
                elif call.result is NO_RESULT:
                    builder.lap(call)
                    self._add_result(call, block)
            elif block.type == "tool_use":
                if block.id:
                    self._continue_reply(record)
                    builder.add_call(block.id, block.name, block.input or {})
            elif block.text:
                has_text = True
                self._add_text(record, block.text)
        return has_text

    def _add_text(self, record: ClaudeRecord, text: str) -> None:
        if record.type == "assistant":
            self._builder.add_words(text)
        else:
            self._builder.lap()

    def _continue_reply(self, record: ClaudeRecord) -> None:
        """Each block of a reply has a record of its own. The last one has the final usage."""
        body = record.message or MessageBody()
        reply = self._builder.continue_reply(body.id or record.uuid)
        if usage := body.usage:
            cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
            reply.input_tokens = usage.input_tokens + cached
            reply.output_tokens = usage.output_tokens

    def _add_result(self, call: OpenCall, answer: ContentBlock) -> None:
        builder, tool, given = self._builder, call.tool, call.tool_input
        # In a `stream-json` capture, the first calls come before any timestamp.
        if call.at is builder.clock.modified:
            call.at = builder.clock.now
        if tool in builder.tools.file_tools and not answer.is_error:
            call.result = OK_WITHOUT_OUTPUT
            return
        text = text_of(parse_json(answer.content))
        result = call.result = _tool_result(text, tool in builder.tools.shells, answer.is_error)
        if not (answer.is_error or tool == "AskUserQuestion"):
            return
        if result.outcome is Outcome.REFUSED:
            if not self._writes_its_own_errors(tool):
                builder.add_message(call.ref, _typed_in_refusal(text, given), Channel.REFUSAL)
        elif result.outcome is Outcome.OK:
            asked = (as_string(one.get("question")) for one in objects(given.get("questions")))
            builder.words.last = " ".join(asked)
            builder.add_message(call.ref, _typed_in_answers(result.output, given), Channel.ANSWER)

    def _writes_its_own_errors(self, tool: str) -> bool:
        """Such a tool could imitate a refusal word for word.

        Since version 2, a command's error starts with its exit code, so it cannot.
        """
        is_old_shell = tool in self._builder.tools.shells and self._version.startswith(("0.", "1."))
        return is_old_shell or "mcp" in tool.lower()

    def _add_prompt(self, record: ClaudeRecord) -> None:
        injected = record.is_meta or record.is_compact_summary or record.is_synthetic
        if injected or record.plan_content or not record.message or _is_automated(record.origin):
            return
        if not self.headless and record.origin is None:
            self.headless = record.entrypoint.startswith("sdk")
        content = record.message.content
        texts = [content] if isinstance(content, str) else [block.text for block in content]
        parts = [pair for pair in map(_typed_in_prompt, texts) if pair[0]]
        is_command = any("<command-name>" in text and "/clear<" not in text for text in texts)
        if (parts or is_command) and not _has_result(content):
            self._builder.start_turn(record.uuid, record.parent_uuid)
        if parts:
            words = "\n".join(text for text, _ in parts)
            self._builder.add_prompt(record.uuid or self._derived_ref(words), words, parts[0][1])

    def _add_attachment(self, record: ClaudeRecord, attachment: Attachment) -> None:
        if attachment.type == "queued_command":
            injected = attachment.is_meta or record.is_sidechain or _is_automated(attachment.origin)
            if attachment.command_mode == "prompt" and not injected:
                words, _ = _typed_in_prompt(text_of(attachment.prompt))
                ref = record.uuid or self._derived_ref(words)
                self._builder.add_prompt(ref, words, Channel.QUEUED)
        elif attachment.type in ("instructions", "nested_memory"):
            files = attachment.files if isinstance(attachment.files, list) else [attachment.content]
            texts = (file.get("content") if isinstance(file, dict) else file for file in files)
            self._builder.add_instructions(map(as_string, texts))

    def _add_undelivered(self) -> None:
        """Add the queued messages that do not appear again later, alone or within another."""
        steps = self._builder.steps
        messages = {place: step for place, step in enumerate(steps) if isinstance(step, Message)}
        refs = {message.ref for message in messages.values()}
        last_position = {
            line.strip(): position
            for position, message in messages.items()
            for line in message.text.splitlines()
        }
        for position, queued in self._enqueued:
            lines = queued.text.splitlines()
            delivered = all(last_position.get(line.strip(), -1) > position for line in lines)
            if not delivered and queued.ref not in refs:
                refs.add(queued.ref)
                steps[position] = queued

    def _derived_ref(self, words: str) -> str:
        """A ref for a message that has no id."""
        return f"{self._builder.clock.now.isoformat()}-{crc32(words.encode()):08x}"


def _has_result(content: str | list[ContentBlock]) -> bool:
    return not isinstance(content, str) and any(block.tool_use_id for block in content)


def _is_automated(origin: Any) -> bool:
    return isinstance(origin, dict) and origin.get("kind", "human") != "human"


# Claude Code tells only in prose how a call ended and who wrote a message.

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b\n?")
_REFUSED_BY_PERSON = (
    "The user doesn't want to",
    "User rejected tool use",
    "Permission for this tool use was",
)
_BEFORE_REASON = re.compile(
    r"(?:The user doesn't want to proceed with this tool use"
    r"|Permission for this tool use was denied)\. [^\n]{0,200}[Tt]he user said:\n"
)
_REFUSED_BY_RULE = re.compile(
    r"Permission (?:to \w+|for this \w+) |Claude requested permissions|PreToolUse:|Blocked: "
    r"|Hook PreToolUse|[^\n]{0,80}(?:operation blocked by hook|requires? approval)"
)
_CANCELLED = ("Sibling tool call errored", "Cancelled: ", "[Request interrupted", "Interrupted by")
_BACKGROUND = (
    "Command running in background",
    "Command was manually backgrounded",
    "Command did not complete within",
)
_NOT_TYPED = (
    "Implement the following plan:",
    "[Request interrupted by user",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "This session is being continued from a previous",
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
    "Unknown slash command:",
    "Unknown skill:",
    "[Image: ",
    "Tool loaded.",
)
_BARE_COMMANDS = re.compile(r"/[\w:-]++(?>(?:\s++/[\w:-]++)*)")
_AFTER_ANSWERS = re.compile(r"\. (?:You can now continue|Read the answers)[^\n]*\Z")
_OK = Outcome.OK  # For speed: looking up an enum's member is slow.


def _tool_result(text: str, is_shell: bool, is_error: bool | None) -> ToolResult:
    if "<" in text:
        text = _unwrapped(text)
    if is_shell and (reset := text.rfind("Shell cwd was reset to ", -1000)) >= 0:
        text = text[:reset]
    if is_error:
        return _error_result(text)
    if not is_shell:
        return ToolResult(_OK, text)
    return (
        ToolResult(Outcome.UNKNOWN, text)
        if text.startswith(_BACKGROUND)
        else ToolResult(_OK, text, 0)
    )


def _unwrapped(text: str) -> str:
    text = without_blocks(text, "system-reminder")
    if text.startswith("<tool_use_error>"):
        return between(text, "<tool_use_error>", "</tool_use_error>")
    if text.startswith("<persisted-output>"):
        return between(text, "):\n", "</persisted-output>").removesuffix("...\n")
    return text


def _error_result(text: str) -> ToolResult:
    if status := _EXIT.match(text):
        output = text[status.end() :]
        if output.startswith("[Request interrupted"):
            return ToolResult(Outcome.UNKNOWN, output)
        return ToolResult(Outcome.FAILED, output, int(status[1]))
    if text.startswith(_REFUSED_BY_PERSON) or _REFUSED_BY_RULE.match(text):
        return ToolResult(Outcome.REFUSED, text)
    return ToolResult(Outcome.UNKNOWN if text.startswith(_CANCELLED) else Outcome.FAILED, text)


def _typed_in_prompt(text: str) -> tuple[str, Channel]:
    """The part of a prompt that the person typed, and where they typed it."""
    if text.lstrip().startswith(("<command-name>", "<command-message>")):
        return between(text, "<command-args>", "</command-args>").strip(), Channel.ARGUMENTS
    words = typed_text(text)
    if words.startswith(_NOT_TYPED) or _BARE_COMMANDS.fullmatch(words):
        words = ""
    return words, Channel.PROMPT


def _typed_in_refusal(refusal: str, tool_input: dict[str, Any]) -> str:
    """What the person typed when they refused a call."""
    if not (opening := _BEFORE_REASON.match(refusal)):
        return ""
    words = without_blocks(refusal[opening.end() :], "system-reminder")
    words = words.partition("\n\nNote: The user's next")[0]
    # If the person chooses to discuss a question instead, Claude Code writes this text for them.
    if "questions" in tool_input and words.lstrip().startswith(("The user ", "User ")):
        return ""
    return words.strip()


def _typed_in_answers(text: str, tool_input: dict[str, Any]) -> str:
    """What the person typed in `"question"="answer", …`, leaving out the options they picked."""
    questions = {
        as_string(asked.get("question")): asked for asked in objects(tool_input.get("questions"))
    }
    starts = sorted((text.find(f'"{question}"='), question) for question in questions)
    text = _AFTER_ANSWERS.sub("", text)
    words = []
    for start, question in reversed(starts):
        if start >= 0:
            reply = text[start:].removeprefix(f'"{question}"=').removesuffix(", ")
            words.append(_typed_in_answer(reply, objects(questions[question].get("options"))))
            text = text[:start]
    return "\n".join(filter(None, reversed(words)))


def _typed_in_answer(reply: str, options: list[dict[str, Any]]) -> str:
    reply, _, notes = reply.partition(" user notes: ")
    reply = re.split(r" selected (?:preview|markdown):", reply)[0]
    answer = reply[1:].removesuffix('"') if reply.startswith('"') else ""
    # Several choices are joined by commas, but a label may contain commas too.
    rest = f", {answer}, "
    for label in sorted(
        (as_string(option.get("label")) for option in options), key=len, reverse=True
    ):
        rest = rest.replace(f", {label}, ", ", ")
    own = dict.fromkeys([rest[2:-2].strip(), notes.strip()])
    return "\n".join(filter(None, own))
