"""Find transcripts, tell from its content which agent wrote each, and read it.

A transcript is known by its path. A session in a database has the path `DATABASE/NAME`.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..domain.errors import NotFound, UserError
from ..domain.session import Session
from ..text.credentials import without_secrets
from ..transcripts.database import is_database, open_database, resting_state
from ..transcripts.lines import open_lines
from ..transcripts.records import RecordStream
from ..transcripts.steps import ToolTable, TranscriptClock
from .base import Agent, DatabaseAgent, Stamp, TranscriptFile, TranscriptReader
from .build_log import BuildLogReader
from .hooks import was_blocked_by_a_guard
from .registry import all_agents

# How far into a file to look for a record that some agent recognises.
HEAD_LINES = 2000


def find_transcripts(path: Path) -> list[Path]:
    """The file itself, or every file below the folder that is named like a transcript.

    A database gives its sessions.
    """
    if path.is_file():
        return _expanded([path])
    if not path.is_dir():
        raise NotFound(f"There is no such file or folder. Check the path: {path}")
    return _expanded(
        Path(folder, name)
        for folder, names in walk(path)
        for name in _transcript_names(folder, names)
    )


def walk(
    top: Path, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its files' names. Links are followed, but no folder is visited twice."""
    tops, inside = [str(top)], [os.path.join(os.path.realpath(top), "")]  # noqa: PTH118
    for start in tops:
        for folder, subfolders, names in os.walk(start, onerror=on_error):
            yield folder, names
            for link in filter(os.path.islink, (f"{folder}/{name}" for name in sorted(subfolders))):
                real = f"{os.path.realpath(link).rstrip('/')}/"
                # A link to a folder above would lead through all that is beside this one.
                if not any(real.startswith(seen) or seen.startswith(real) for seen in inside):
                    tops.append(link)
                    inside.append(real)


def transcripts_under(folders: Iterable[Path]) -> list[Path]:
    """The transcripts of any agent in these folders, which need not exist."""
    return [file for folder in filter(os.path.exists, folders) for file in find_transcripts(folder)]


def transcripts_in(agent: Agent, folder: Path) -> list[Path]:
    """The transcripts in one of an agent's own folders, which need not exist."""
    if not os.path.exists(folder):  # noqa: PTH110  # `Path.exists` raises without permission.
        return []
    if agent.transcript_globs and folder.is_dir():
        files = (file for pattern in agent.transcript_globs for file in folder.glob(pattern))
        return _expanded(file for file in files if not _is_macos_metadata(file.name))
    return find_transcripts(folder)


def transcripts_of(agent: Agent) -> list[Path]:
    found = (transcripts_in(agent, folder) for folder in agent.transcript_folders())
    return list(dict.fromkeys(chain.from_iterable(found)))


def find_session(session_id: str, more_folders: Iterable[Path] = ()) -> list[Path]:
    """A session's own file, then those of its subagents. Empty if there is no such session."""
    agents = all_agents() if session_id else ()
    more = transcripts_under(more_folders)
    found = (
        file
        for agent in agents
        for file in agent.find_session(session_id, transcripts_of(agent) + more, _session_id)
    )
    return list(dict.fromkeys(found))


def transcript_stamps(paths: Iterable[Path]) -> dict[Path, Stamp]:
    """Transcripts that no longer exist are left out."""
    found: dict[Path, Stamp] = {}
    in_database = cache(_listing_or_empty)
    for path in paths:
        try:
            stat = path.stat()
        except NotADirectoryError:
            if stamp := in_database(path.parent).get(path.name):
                found[path] = stamp
            continue
        except OSError:
            try:
                stat = path.lstat()  # A broken link is read too, so that it is reported.
            except OSError:
                continue
        found[path] = Stamp(stat.st_size, stat.st_mtime_ns)
    return found


def read(path: Path, secrets: Collection[str] = ()) -> Session | None:
    """The session in a file, redacted, or None if the file is not a transcript."""
    session = read_as_recorded(path)
    if session is None:
        return None
    if any(map(was_blocked_by_a_guard, session.steps)):
        # Such a call never ran, and a lesson from it would only repeat the guard's rule.
        kept = filterfalse(was_blocked_by_a_guard, session.steps)
        session = replace(session, steps=tuple(kept))
    calls = session.calls
    if session.headless and len(session.steps) == len(calls) + 1:
        session = replace(session, steps=tuple(calls))  # Its only prompt came from a script.
    return without_secrets(session, secrets)


def read_as_recorded(path: Path) -> Session | None:
    """With its secrets, so store and show nothing of it."""
    with _open(path) as source:
        reader, lines = _recognise(path, source)
        return reader.read(_transcript(reader, path, lines)) if reader else None


def starting_folder(path: Path) -> str:
    """The folder that a session started in, from the file's first lines.

    Empty if they do not say. Also empty if the file cannot be read: `read` reports that error.
    """
    with suppress(Exception), _open(path) as source:
        reader, lines = _recognise(path, source)
        if reader:
            return reader.starting_folder(_transcript(reader, path, islice(lines, HEAD_LINES)))
    return ""


def _transcript_names(folder: str, names: list[str]) -> Iterator[str]:
    lowered = {name.lower() for name in names}
    extra = {
        name for agent in all_agents() for name in agent.extra_transcript_names(folder, lowered)
    }
    for name in names:
        is_named_so = name.lower().endswith(".jsonl") or name.lower() in extra
        if is_named_so and not _is_macos_metadata(name):
            yield name


def _is_macos_metadata(name: str) -> bool:
    return name.startswith("._")


def _expanded(files: Iterable[Path]) -> list[Path]:
    """A database that cannot be listed stays as it is, so that `read` reports the reason."""
    found: list[Path] = []
    for file in sorted(files):
        try:
            found += [file / name for name in _listing(file)] if is_database(file) else [file]
        except UserError:
            found.append(file)
    return found


def _listing(database: Path) -> dict[str, Stamp]:
    """While its agent is idle, the daemon's scans do not open a database."""
    state = resting_state(database)
    return _remembered_listing(database, state) if state else _read_listing(database)


@lru_cache(maxsize=8)
def _remembered_listing(database: Path, state: tuple[int, ...]) -> dict[str, Stamp]:
    return _read_listing(database)


def _read_listing(database: Path) -> dict[str, Stamp]:
    for agent in _database_agents():
        with open_database(database, agent.tables) as db:
            if (sessions := agent.list_sessions(db)) is not None:
                return sessions
    raise UserError(
        f"{database.name} has no table of sessions that signkeeper knows. "
        f"If an agent wrote it, update signkeeper. File: {database}"
    )


def _listing_or_empty(database: Path) -> dict[str, Stamp]:
    try:
        return _listing(database)
    except UserError:
        return {}


def _database_agents() -> list[DatabaseAgent]:
    return [agent for agent in all_agents() if isinstance(agent, DatabaseAgent)]


@contextmanager
def _open(path: Path) -> Iterator[Iterator[bytes]]:
    if is_database(path.parent):
        for agent in _database_agents():
            with open_database(path.parent, agent.tables) as db:
                lines = agent.session_lines(db, path.name)
                if first := next(lines, None):
                    yield chain([first], lines)
                    return
        yield iter(())
    elif is_database(path):
        _listing(path)  # It raises the reason why the database was not split into sessions.
        yield iter(())
    else:
        with open_lines(path) as lines:
            yield lines


def _transcript(reader: TranscriptReader, path: Path, lines: Iterable[bytes]) -> TranscriptFile:
    file = path if path.is_file() else path.parent
    clock = TranscriptClock(datetime.fromtimestamp(file.stat().st_mtime, UTC))
    return TranscriptFile(path, lines, clock, ToolTable(reader.tools, reader.argument_names))


def _session_id(path: Path) -> str:
    try:
        session = read_as_recorded(path)
    except UserError:
        return ""
    return session.id if session else ""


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
