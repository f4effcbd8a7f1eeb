"""Find transcripts, tell from its content which agent wrote each, and read it."""

import os
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..domain.errors import NotFound, UserError
from ..domain.session import Session
from ..text.credentials import without_secrets
from ..transcripts.lines import open_lines
from ..transcripts.records import RecordStream
from ..transcripts.steps import ToolTable, TranscriptClock
from .base import TranscriptFile, TranscriptReader
from .build_log import BuildLogReader
from .registry import all_agents

# How far into a file to look for a record that some agent recognises.
HEAD_LINES = 2000


def find_transcripts(path: Path) -> list[Path]:
    """The file itself, or every file below the folder that is named like a transcript."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise NotFound(f"There is no such file or folder. Check the path: {path}")
    return sorted(
        Path(folder, name)
        for folder, _, names in os.walk(path)
        for name in _transcript_names(folder, names)
    )


def find_session(session_id: str) -> list[Path]:
    """A session's own file, then those of its subagents. Empty if there is no such session."""
    if not session_id:
        return []
    found = []
    for agent in all_agents():
        folders = filter(Path.is_dir, agent.transcript_folders())
        files = [file for folder in folders for file in find_transcripts(folder)]
        found += agent.find_session(session_id, files, _session_id)
    return found


def read(path: Path, secrets: Collection[str] = ()) -> Session | None:
    """The session in a file, redacted, or None if the file is not a transcript."""
    with open_lines(path) as source:
        reader, lines = _recognise(path, source)
        if reader is None:
            return None
        clock = TranscriptClock(datetime.fromtimestamp(path.stat().st_mtime, UTC))
        session = reader.read(TranscriptFile(path, lines, clock, _tool_table()))
    return session and without_secrets(session, secrets)


def starting_folder(path: Path) -> str:
    """The folder that a session started in, from the file's first lines.

    Empty if they do not say. Also empty if the file cannot be read: `read` reports that error.
    """
    try:
        with open_lines(path) as source:
            reader, lines = _recognise(path, source)
            return reader.starting_folder(path, islice(lines, HEAD_LINES)) if reader else ""
    except Exception:
        return ""


def _transcript_names(folder: str, names: list[str]) -> Iterator[str]:
    lowered = {name.lower() for name in names}
    extra = {
        name for agent in all_agents() for name in agent.extra_transcript_names(folder, lowered)
    }
    for name in names:
        is_macos_metadata = name.startswith("._")
        if not is_macos_metadata and (name.lower().endswith(".jsonl") or name.lower() in extra):
            yield name


def _session_id(path: Path) -> str:
    try:
        session = read(path)
    except UserError:
        return ""
    return session.id if session else ""


@cache
def _tool_table() -> ToolTable:
    # One table for all: an MCP server, or a model by mistake, may use another agent's tool name.
    return ToolTable(agent.tools for agent in all_agents())


def _recognise(
    path: Path, source: Iterator[bytes]
) -> tuple[TranscriptReader | None, Iterable[bytes]]:
    """The reader for a file, and the file's lines from the first one again."""
    # The default agent is asked last, because other agents' records resemble its own.
    readers = (BuildLogReader(), *reversed(all_agents()))
    head: list[bytes] = []
    records = RecordStream(_copying(islice(source, HEAD_LINES), head), dict[str, Any])
    has_json = False
    for record in records:
        has_json = True
        for reader in readers:
            if reader.recognises(record):
                return reader, chain(head, source)
    if records.malformed and not has_json and not head[0].lstrip().startswith(b"["):
        raise UserError(
            f"{path.name} holds no JSON record, so it is damaged or is no transcript. "
            f"Restore it, or move it out of the folder. File: {path}"
        )
    return None, ()


def _copying(lines: Iterable[bytes], copy: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        copy.append(line)
        yield line
