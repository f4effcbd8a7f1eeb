"""Find transcripts, tell by its content which agent wrote each, and read it."""

import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol, cast

from msgspec import Struct, field

from ..domain.errors import NotFound, UserError
from ..domain.session import Agent, Session
from .lines import open_lines
from .records import Records
from .steps import Clock

# How far to look for a record that some agent would have written.
HEAD_LINES = 2000
_CLAUDE_TYPES = ("user", "assistant", "system", "progress", "attachment", "queue-operation")
_CODEX_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")
_BUS_TYPES = ("task.failed", "task.retried", "task.completed", "execution.completed")


class Reader(Protocol):
    """What each agent's module offers."""

    def read(self, path: Path, lines: Iterable[bytes], clock: Clock) -> Session: ...

    def starting_folder(self, path: Path, lines: Iterable[bytes]) -> str: ...


class Marks(Struct, rename="camel", gc=False):
    type: str = ""
    event: Any = None
    session_id: str = ""
    stream_id: str = field(default="", name="session_id")
    uuid: str = ""
    message: Any = None
    project_hash: str = ""
    start_time: str = ""


def find_transcripts(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise NotFound(f"There is no such file or folder. Check the path: {path}")
    return sorted(
        Path(folder, name)
        for folder, _, names in os.walk(path)
        for name in _transcript_names(folder, names)
    )


def _transcript_names(folder: str, names: list[str]) -> Iterator[str]:
    present = {name.lower() for name in names}
    in_chats = "chats" in Path(folder).parts[-2:]
    for name in names:
        lower = name.lower()
        if name.startswith("._"):  # macOS leaves these beside copied files
            continue
        is_packed = lower.endswith(".jsonl.zst") and lower.removesuffix(".zst") not in present
        is_chat = lower.endswith(".json") and (in_chats or lower.startswith("session-"))
        if lower.endswith(".jsonl") or is_packed or (is_chat and f"{lower}l" not in present):
            yield name


def read(path: Path) -> Session | None:
    """The session in a file, or None if the file is no transcript."""
    with open_lines(path) as source:
        reader, lines = _recognise(path, source)
        if reader is None:
            return None
        return reader.read(path, lines, Clock(datetime.fromtimestamp(path.stat().st_mtime, UTC)))


def starting_folder(path: Path) -> str:
    """Empty if the file's head does not say, or cannot be read: `read` tells why."""
    try:
        with open_lines(path) as source:
            reader, lines = _recognise(path, source)
            return reader.starting_folder(path, islice(lines, HEAD_LINES)) if reader else ""
    except Exception:
        return ""


def _recognise(path: Path, source: Iterator[bytes]) -> tuple[Reader | None, Iterable[bytes]]:
    """The reader for these lines, and all the lines again."""
    head: list[bytes] = []
    records = Records(_noting(islice(source, HEAD_LINES), head), Marks)
    is_json = False
    for marks in records:
        is_json = True
        if agent := _author(marks):
            module = "build_log" if agent is Agent.OTHER else agent
            return cast(Reader, import_module(f".{module}", __package__)), chain(head, source)
    if records.malformed and not is_json and not head[0].lstrip().startswith(b"["):
        raise UserError(
            f"{path.name} holds no JSON record, so it is damaged or is no transcript. "
            f"Restore it, or move it out of the folder. File: {path}"
        )
    return None, ()


def _noting(lines: Iterable[bytes], seen: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        seen.append(line)
        yield line


def _author(marks: Marks) -> Agent | None:
    if marks.type in _BUS_TYPES or marks.event in _BUS_TYPES:
        return Agent.OTHER
    if marks.type in _CODEX_TYPES:
        return Agent.CODEX
    if marks.type == "gemini" or (marks.session_id and (marks.project_hash or marks.start_time)):
        return Agent.GEMINI
    has_id = marks.uuid or marks.session_id or marks.stream_id
    if marks.type in _CLAUDE_TYPES and (has_id or isinstance(marks.message, dict)):
        return Agent.CLAUDE
    return None
