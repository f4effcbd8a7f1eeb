"""OpenCode 1 and 2: the sessions in their database, and AGENTS.md.

Version 1 has the tables `session`, `message` and `part`. Version 2 copies them, with the same ids,
to `session_v2` and `session_message`, and leaves the old rows as they were.
"""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote, unquote

from msgspec import Struct, field

from ..domain.errors import UserError
from ..domain.session import Action, Outcome, Session
from ..transcripts.builder import OpenCall, SessionBuilder
from ..transcripts.content import as_string, objects, text_of, typed_text
from ..transcripts.database import is_database, open_database, table_names
from ..transcripts.records import RecordStream, parse_json
from ..transcripts.steps import NO_RESULT, ToolResult, exit_result
from .base import DatabaseAgent, Stamp, TranscriptFile
from .loading import AGENTS_MD, CLAUDE_MD, WorkingFolder, is_file
from .settings import folder_from, nested

_DATABASES = "opencode*.db"  # Other release channels have `opencode-CHANNEL.db`.
_BYTES_A_MESSAGE = 4096  # An estimate, for the progress bar.
_REFUSED = ("The user rejected permission", "The user has specified a rule", "The user dismissed")
_BEFORE_REASON = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)
_CANCELLED = ("Tool execution aborted", "Tool execution interrupted", "[Tool execution was")


class OpenCode(DatabaseAgent):
    id = "opencode"
    name = "OpenCode"
    variables = ("OPENCODE_DB", "XDG_DATA_HOME", "XDG_CONFIG_HOME")
    tools: ClassVar[Mapping[Action, str]] = {
        Action.SHELL: "shell bash",
        Action.READ: "read",
        Action.SEARCH: "glob grep list",
        Action.CREATE: "write",
        Action.EDIT: "edit multiedit patch apply_patch",
    }
    argument_names: ClassVar[Mapping[str, str]] = {
        "filePath": "path",
        "oldString": "old_string",
        "newString": "new_string",
    }
    tables = (
        *("session", "message", "part"),
        *("session_v2", "session_message", "session_part", "instruction_state", "instruction_blob"),
    )
    transcript_globs = (_DATABASES,)
    deletes_on_rewind = True

    def transcript_folders(self) -> list[Path]:
        moved = os.environ.get("OPENCODE_DB", "")
        if moved in ("", ":memory:"):
            return [_data()]
        is_found_anyway = (_data() / moved).parent == _data() and Path(moved).match(_DATABASES)
        return [_data()] if is_found_anyway else [_data(), _data() / moved]

    def extra_transcript_names(self, folder: str, names: set[str]) -> Iterable[str]:
        return (name for name in names if name.startswith("opencode") and name.endswith(".db"))

    def list_sessions(self, db: sqlite3.Connection) -> dict[str, Stamp] | None:
        """A subagent's name is `ROOT.ID`, where ROOT is the session that the person started."""
        if not (layouts := _layouts(db)):
            return None
        rows = [_Row(*row) for layout in layouts for row in db.execute(layout.listing)]
        # Of a session that is in both layouts, the one that was written last, or else version 2's.
        latest = {row.id: row for row in sorted(rows, key=lambda row: _number(row.updated))}
        return {_name(row, latest): _stamp(row) for row in latest.values() if row.id}

    def session_lines(self, db: sqlite3.Connection, name: str) -> Iterator[bytes]:
        root, session = unquote(name.partition(".")[0]), unquote(name.rpartition(".")[2])
        found = [
            (layout, row) for layout in _layouts(db) for row in db.execute(layout.header, [session])
        ]
        if not found:
            return
        layout, (_, folder, revert, permission) = sorted(found, key=lambda f: _number(f[1][0]))[-1]
        header = {
            "id": session,
            "root": root,
            "directory": _text(folder),
            "revertedFrom": nested(parse_json(_text(revert)), "messageID"),
            # Nothing marks `opencode run` in version 2, so any session may be one.
            "headless": layout is _VERSION_2 or _cannot_ask(parse_json(_text(permission))),
            "instructions": _instructions(db, session) if layout is _VERSION_2 else [],
        }
        yield json.dumps({"opencodeSession": header}).encode() + b"\n"
        has_parts = layout.parts_table in table_names(db)
        for message_id, kind, data in db.execute(layout.messages, [session]):
            parts = db.execute(layout.parts, [message_id]) if has_parts else ()
            yield _message_line(message_id, kind, data, (part for (part,) in parts))

    def recognises(self, record: dict[str, Any]) -> bool:
        return "opencodeSession" in record

    def read(self, transcript: TranscriptFile) -> Session:
        lines, builder = RecordStream(transcript.lines, Line), transcript.builder()
        header, undone_from = Header(), None
        for line in lines:
            if line.opencode_session:
                header = line.opencode_session
                builder.work_in(header.directory)
                builder.add_instructions(header.instructions)
                builder.thread = header.id if header.id != header.root else ""
                continue
            # Until the next prompt deletes them, undone messages are only marked.
            if line.id == header.reverted_from:
                undone_from = len(builder.steps)
            _add_message(builder, line, header)
        if undone_from is not None:
            builder.take_back(undone_from)
        return builder.finish(
            self.id,
            header.root,
            malformed=lines.malformed,
            headless=header.headless,
            is_subagent=bool(builder.thread),
        )

    def file_names(self, root: Path) -> list[str]:
        return [AGENTS_MD, CLAUDE_MD]

    def global_file(self) -> Path:
        own = folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode" / AGENTS_MD
        fallback = Path.home() / ".claude" / CLAUDE_MD  # Creating its own would hide this one.
        uses_fallback = not is_file(own) and is_file(fallback) and self._is_version_1()
        return fallback if uses_fallback else own

    def loaded_files(self, working: WorkingFolder) -> list[Path]:
        """Version 1 falls back on CLAUDE.md, and version 2 does not."""
        own, with_fallback = working.files([AGENTS_MD]), working.first_files([AGENTS_MD, CLAUDE_MD])
        return with_fallback if with_fallback != own and self._is_version_1() else own

    def _is_version_1(self) -> bool:
        databases = [*self.transcript_folders()[1:], *sorted(_data().glob(_DATABASES))]
        layouts = []
        for database in filter(is_database, databases):
            with suppress(UserError), open_database(database, ()) as db:
                layouts += _layouts(db)
        return set(layouts) == {_VERSION_1}


AGENT = OpenCode()


def _data() -> Path:
    return folder_from("XDG_DATA_HOME", "~/.local/share") / "opencode"


# From rows to lines. Every query is answered from an index, since the tables can hold gigabytes.


class _Layout(NamedTuple):
    listing: str
    header: str
    messages: str
    parts_table: str
    parts: str


_VERSION_1 = _Layout(
    listing="""
        SELECT s.id, s.parent_id, s.time_updated, s.revert IS NULL,
          (SELECT count(*) FROM message WHERE session_id = s.id),
          max(m.time_updated, coalesce(
            (SELECT max(time_updated) FROM part WHERE message_id = m.id), 0))
        FROM session s LEFT JOIN message m ON m.id = (
          SELECT id FROM message WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1
        )""",
    header="SELECT time_updated, directory, revert, permission FROM session WHERE id = ?",
    messages="SELECT id, '', data FROM message WHERE session_id = ? ORDER BY time_created, id",
    parts_table="part",
    parts="SELECT data FROM part WHERE message_id = ? ORDER BY id",
)
_VERSION_2 = _Layout(
    listing="""
        SELECT s.id, s.parent_id, s.time_updated, s.revert IS NULL,
          (SELECT count(*) FROM session_message WHERE session_id = s.id),
          (SELECT time_updated FROM session_message WHERE session_id = s.id
           ORDER BY seq DESC LIMIT 1)
        FROM session_v2 s""",
    header="SELECT time_updated, directory, revert, NULL FROM session_v2 WHERE id = ?",
    messages="SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq",
    parts_table="session_part",
    parts="SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal",
)


class _Row(NamedTuple):
    id: str
    parent: str | None
    updated: Any
    has_no_revert: int
    messages: int
    last_message_updated: Any


def _layouts(db: sqlite3.Connection) -> list[_Layout]:
    """Version 1 has an empty `session_message` too, so go by the tables of sessions."""
    tables, known = table_names(db), {"session": _VERSION_1, "session_v2": _VERSION_2}
    if any(re.fullmatch(r"session_v\d+", name) for name in tables - set(known)):
        return []  # A later version has left these tables behind.
    return [layout for name, layout in known.items() if name in tables]


def _name(row: _Row, rows: Mapping[str, _Row]) -> str:
    ancestry = [row.id]
    while ancestry[-1] in rows and (parent := rows[ancestry[-1]].parent) and parent not in ancestry:
        ancestry.append(parent)
    names = (quote(str(name), safe="").replace(".", "%2E") for name in (ancestry[-1], row.id))
    return ".".join(dict.fromkeys(names))


def _stamp(row: _Row) -> Stamp:
    modified = max(_number(row.updated), _number(row.last_message_updated))
    detail = f":{row.updated}:{row.last_message_updated}:{row.has_no_revert}"
    return Stamp(row.messages * _BYTES_A_MESSAGE, modified * 1_000_000, detail)


def _number(value: Any) -> int:
    return value if isinstance(value, int) else 0


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else as_string(value)


def _cannot_ask(permissions: Any) -> bool:
    """How version 1 marks a headless run."""
    denied = (rule for rule in objects(permissions) if rule.get("action") == "deny")
    return any(rule.get("permission") == "question" for rule in denied)


def _instructions(db: sqlite3.Connection, session: str) -> list[str]:
    with suppress(sqlite3.OperationalError):  # The session can be read without them.
        sql = "SELECT current_values FROM instruction_state WHERE session_id = ?"
        for (values,) in db.execute(sql, [session]):
            digest = as_string(nested(parse_json(_text(values)), "core/instructions"))
            for (blob,) in db.execute(
                "SELECT value FROM instruction_blob WHERE hash = ?", [digest]
            ):
                return [as_string(file.get("content")) for file in objects(parse_json(_text(blob)))]
    return []


def _message_line(message_id: Any, kind: Any, data: Any, parts: Iterable[Any]) -> bytes:
    """The rows hold JSON already, so they are joined without being decoded."""
    head = json.dumps({"id": _text(message_id), "type": _text(kind)}).removesuffix("}")
    return f'{head},"data":{_text(data)},"parts":[{",".join(map(_text, parts))}]}}\n'.encode()


# From lines to steps. Fields that are not listed here are skipped without being decoded.


class Times(Struct, gc=False):
    created: float | None = None
    completed: float | None = None
    start: float | None = None
    end: float | None = None


class Metadata(Struct, gc=False):
    exit: int | None = None
    timeout: Any = None
    answers: Any = None


class ToolState(Struct, gc=False):
    status: str = ""
    input: Any = None
    output: Any = None
    content: Any = None
    error: Any = None
    metadata: Metadata | None = None
    time: Times | None = None


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    id: str = ""
    call_id: str = field(default="", name="callID")
    name: str = ""
    tool: str = ""
    state: ToolState | None = None
    time: Times | None = None


class Tokens(Struct, gc=False):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: dict[str, int] = {}


class MessageData(Struct, gc=False):
    role: str = ""
    text: str = ""
    time: Times = field(default_factory=Times)
    tokens: Tokens = field(default_factory=Tokens)
    content: list[Part] = []


class Header(Struct, rename="camel"):
    id: str = ""
    root: str = ""
    directory: str = ""
    reverted_from: str | None = None
    headless: bool = False
    instructions: list[str] = []


class Line(Struct, rename="camel", gc=False):
    opencode_session: Header | None = None
    id: str = ""
    type: str = ""
    data: MessageData = field(default_factory=MessageData)
    parts: list[Part] = []


def _add_message(builder: SessionBuilder, line: Line, header: Header) -> None:
    data, role = line.data, line.type or line.data.role
    parts = line.parts or data.content
    builder.clock.advance_milliseconds(data.time.created)
    if role == "user":
        own = (part for part in parts if part.type == "text" and not part.synthetic | part.ignored)
        words = typed_text(data.text or "\n".join(part.text for part in own))
        # A fork gives each message a new id, so the ref is made from the words and their time.
        builder.add_prompt("", _unquoted(words) if header.headless else words)
    elif role == "assistant":
        tokens = data.tokens
        cached = sum(tokens.cache.values())
        builder.start_reply(tokens.input + cached, tokens.output + tokens.reasoning)
        for part in parts:
            if part.type == "text":
                builder.add_words(part.text)
            elif part.type == "tool" and part.state:
                _add_call(builder, part, part.state)


def _unquoted(words: str) -> str:
    """`opencode run "some words"` stores the quotes too."""
    is_quoted = re.fullmatch(r'"(?:[^"\\]|\\.)*+"', words, re.DOTALL)
    return words[1:-1].replace('\\"', '"') if is_quoted else words


def _add_call(builder: SessionBuilder, part: Part, state: ToolState) -> None:
    times, metadata = state.time or part.time or Times(), state.metadata or Metadata()
    builder.clock.advance_milliseconds(times.start or times.created)
    folder = nested(state.input, "workdir")
    call = builder.add_call(part.call_id or part.id, part.tool or part.name, state.input, folder)
    builder.clock.advance_milliseconds(times.end or times.completed)
    builder.add_result(call, _tool_result(builder, call, state, metadata))
    if as_string(state.error).startswith(_BEFORE_REASON):
        builder.add_reason(call, state.error.removeprefix(_BEFORE_REASON))
    elif call.tool == "question" and isinstance(metadata.answers, list):
        chosen = (answers for answers in metadata.answers if isinstance(answers, list))
        builder.add_answers(call, (as_string(one) for answers in chosen for one in answers))


def _tool_result(
    builder: SessionBuilder, call: OpenCall, state: ToolState, metadata: Metadata
) -> ToolResult:
    if state.status == "error":
        return _error_result(state.error)
    if state.status != "completed":
        return NO_RESULT
    text = as_string(state.output) or text_of(state.content)
    if builder.action(call) is not Action.SHELL:
        # Version 1 records a call to an unknown tool as one to `invalid` that worked.
        return ToolResult(Outcome.FAILED if call.tool == "invalid" else Outcome.OK, text)
    if metadata.exit is not None:  # A command that failed is `completed` too.
        output = text.removesuffix(f"Exited with code {metadata.exit}").removeprefix("(no output)")
        return exit_result(metadata.exit, output)
    timed_out = metadata.timeout is True or "command after exceeding timeout" in text[-400:]
    return ToolResult(Outcome.FAILED if timed_out else Outcome.UNKNOWN, text)


def _error_result(error: Any) -> ToolResult:
    text, kind = as_string(error) or as_string(nested(error, "message")), nested(error, "type")
    if kind == "permission.rejected" or text.startswith(_REFUSED):
        return ToolResult(Outcome.REFUSED, text)
    is_cancelled = kind == "aborted" or text.startswith(_CANCELLED)
    return ToolResult(Outcome.UNKNOWN if is_cancelled else Outcome.FAILED, text)
