"""Gemini CLI's chats, as one JSON object or as lines."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from ..domain.session import Agent, Call, Message, Outcome, Session
from . import steps
from .records import Records, as_text, loads
from .steps import Clock, Result, slashed, string
from .text import text_of, typed

_WORKSPACE = re.compile(
    r"\*\*Workspace Directories:\*\*\s+- (.+)|I'm currently working in the directory: (.+)"
    r"|I'm currently working in the following directories:\s+- (.+)"
)
_NOT_TYPED = ("I ran the following shell command:", "This is the Gemini CLI.", "System: ")
_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
_UNFINISHED = ("Command moved to background", "Command is running in", "Command was cancelled")
_REFUSED = re.compile(r"User (?:denied|did not allow)|denied by policy|execution blocked")


class ToolCall(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: dict[str, Any] = {}
    result: Any = None
    status: str = ""
    timestamp: datetime | None = None


class Record(Struct, rename="camel"):
    """A header, a message or an update."""

    session_id: str = ""
    project_hash: str = ""
    kind: str = ""
    start_time: datetime | None = None
    messages: "list[Record]" = []
    id: str = ""
    type: str = ""
    timestamp: datetime | None = None
    content: Any = None
    display_content: Any = None
    tool_calls: list[ToolCall] = []
    update: "Record | None" = field(default=None, name="$set")
    rewind_to: str = field(default="", name="$rewindTo")


def read(path: Path, lines: Iterable[bytes], clock: Clock) -> Session:
    source = Records(lines, Record)
    records = list(source)
    header = next((record for record in records if record.session_id), Record())
    own_id = header.session_id or path.stem
    is_nested = path.parent.parent.name == "chats"
    thread = own_id if is_nested or header.kind == "subagent" else ""
    cwd = _folder(path, records)
    clock.tick(header.start_time)
    found = {step.ref: step for step in _steps(records, clock, cwd, thread)}
    return Session(
        id=path.parent.name if is_nested else own_id,
        agent=Agent.GEMINI,
        cwd=cwd,
        cwd_hash="" if cwd else header.project_hash,
        started=clock.started,
        ended=clock.ended,
        steps=tuple(found.values()),
        lineage="" if thread else own_id,
        malformed=source.malformed,
    )


def starting_folder(path: Path, lines: Iterable[bytes]) -> str:
    return _folder(path, list(islice(Records(lines, Record), 3)))


def _folder(path: Path, records: list[Record]) -> str:
    chats = next((folder for folder in path.absolute().parents[:2] if folder.name == "chats"), None)
    return slashed((_registered(chats.parent) if chats else "") or _workspace(records))


def _registered(project: Path) -> str:
    if root := _contents(project / ".project_root").strip():
        return root
    registry = loads(_contents(project.parent.parent / "projects.json"))
    projects = registry.get("projects") if isinstance(registry, dict) else None
    if not isinstance(projects, dict):
        return ""
    return next((string(root) for root, name in projects.items() if name == project.name), "")


def _contents(path: Path) -> str:
    try:
        return as_text(path.read_bytes()).removeprefix("\ufeff")
    except OSError:
        return ""


def _workspace(records: list[Record]) -> str:
    for record in records:
        for entry in (record, *(record.update or record).messages[:1]):
            text = text_of(entry.content)
            if text.startswith("<session_context>") and (named := _WORKSPACE.search(text)):
                return next(filter(None, named.groups())).strip()
    return ""


def _steps(records: list[Record], clock: Clock, cwd: str, thread: str) -> Iterator[Call | Message]:
    for entry in _history(records):
        at = clock.tick(entry.timestamp)
        if entry.type == "user" and not thread and (words := _words(entry)):
            yield steps.message(_ref(entry.id, at), at, words)
        for use in entry.tool_calls:
            at = clock.tick(use.timestamp)
            folder = steps.folder_in(cwd, use.args.get("dir_path") or use.args.get("directory"))
            ran_in = folder if use.name == "run_shell_command" else cwd
            ref = _ref(use.id, at, use.name)
            yield steps.call(ref, at, ran_in, thread, use.name, use.args, _result(use))


def _history(records: list[Record]) -> Iterable[Record]:
    """Each message in its last form. `$set.messages` only repeats and summarises them."""
    entries: dict[str, Record] = {}
    for record in records:
        for entry in record.messages or [record]:
            if entry.type:
                entries[entry.id or str(len(entries))] = entry
        if record.rewind_to in entries:
            # A rewind takes back what was said; what ran did run.
            for key in list(entries)[list(entries).index(record.rewind_to) :]:
                if not entries[key].tool_calls:
                    del entries[key]
    return entries.values()


def _ref(given: str, at: datetime, tool: str = "") -> str:
    """Most ids hold a random part; one that is only a counter is unique only with its time."""
    is_random = re.search(r"[^\W_]{8}", given.removeprefix(tool))
    return given if is_random else f"{given}@{at.isoformat()}"


def _words(entry: Record) -> str:
    # When the harness expanded a command or an @file, it keeps what was typed beside it.
    text = text_of(entry.display_content or entry.content)
    text = text.partition("--- Content from referenced files ---")[0]
    words = typed(text).partition("<hook_context>")[0].strip()
    return "" if words.startswith((*_NOT_TYPED, "/")) else words


def _result(use: ToolCall) -> Result:
    text = _response(use.result)
    if text.startswith("<untrusted_context>"):
        text = text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    if use.status != "success":
        if _REFUSED.search(text[:200]):
            return Result(Outcome.REFUSED, text)
        return Result(Outcome.FAILED if use.status == "error" else Outcome.UNKNOWN, text)
    if use.name == "run_shell_command":
        return _shell_result(text)
    return steps.WORKED if use.name in steps.QUIET_TOOLS else Result(Outcome.OK, text)


def _response(result: Any) -> str:
    for part in result if isinstance(result, list) else [result]:
        response = part
        for key in ("functionResponse", "response"):
            response = response.get(key) if isinstance(response, dict) else None
        if isinstance(response, dict):
            return string(response.get("error")) or string(response.get("output"))
    return text_of(result)


def _shell_result(text: str) -> Result:
    if text.startswith(_UNFINISHED):
        return Result(Outcome.UNKNOWN, text)
    if text.startswith("Command was automatically cancelled"):
        return Result(Outcome.FAILED, text)
    if text.startswith("Command: "):
        text = text.partition("\nDirectory: ")[2].partition("\n")[2]
    lines = text.removeprefix("Output: ").split("\n")
    # The labels come once each and in order, so a line of the output is not taken for one.
    trailer = {}
    for label in reversed(_TRAILER):
        if lines and lines[-1].startswith(label):
            trailer[label] = lines.pop().removeprefix(label)
    output = "\n".join(lines).removesuffix("\nError: (none)").removeprefix("(empty)")
    code = trailer.get("Exit Code: ", "0")
    if trailer.get("Signal: ", "0") in ("0", "(none)") and re.fullmatch(r"-?\d{1,10}", code):
        return steps.exited(int(code), output)
    return Result(Outcome.UNKNOWN, output)
