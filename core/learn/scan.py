"""One scan: read what changed, learn from it, and bring the proposals up to date."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..agents.registry import transcript_folders
from ..agents.sessions import find_session, find_transcripts
from ..config.locations import execution_logs, expanded
from ..context import Context
from ..domain.errors import NotFound
from ..store import model, state, transcripts
from ..store.transcripts import IngestedFile
from .ingest import Ingester
from .save_lessons import draw_lessons
from .signs_loaded import record_exposure

LAST_SCAN = "last_scan"
# Readings are stored this often, which bounds both memory and what a crash can cost.
BATCH_SECONDS = 0.25

Progress = Callable[[int, int], None]  # bytes read, of how many


@dataclass
class Scanned:
    files: int
    read: int = 0
    malformed: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    new: list[int] = field(default_factory=list)  # lessons
    strengthened: list[int] = field(default_factory=list)
    backlog_faults: int = 0  # in those that have changed; `status` has the words


def all_transcripts() -> list[Path]:
    folders = [folder for own in transcript_folders().values() for folder in own]
    return [file for folder in folders if folder.is_dir() for file in find_transcripts(folder)]


def named_transcripts(name: str) -> list[Path]:
    """The files meant by a path or a session's id."""
    path = expanded(name)
    if path.exists():
        return find_transcripts(path.resolve())
    if files := find_session(name):
        return files
    raise NotFound(f"`{name}` is neither a path nor the id of a session on this machine.")


async def scan(
    ctx: Context,
    files: Sequence[Path] | None = None,
    *,
    project: Path | None = None,
    here: Path | None = None,
    progress: Progress = lambda done, total: None,
) -> Scanned:
    """With no `files`, those of every agent on this machine, and the projects' backlogs.

    `here` is a project whose backlog is wanted even if no session has made it known.
    """
    everything = files is None
    if files is None:
        files = await asyncio.to_thread(all_transcripts)
        files += execution_logs(ctx.folder).glob("*.jsonl")
    reader = Ingester(ctx.config, await transcripts.places(ctx.store.read), project)
    # A file that is asked for by name gets another chance.
    stamps = await transcripts.stamps(ctx.store.read, with_skipped=everything)
    unread = deque(await asyncio.to_thread(reader.changed, files, stamps))
    scanned, done, total = Scanned(len(files)), 0, sum(file.size for file in unread)
    while unread:
        batch = await asyncio.to_thread(_read_some, reader, unread)
        await _store(ctx, batch, scanned)
        done += sum(reading.size for reading in batch)
        progress(done, total)
    for changed, noted in await transcripts.unconcluded(ctx.store.read):
        learned = await draw_lessons(ctx, changed, noted)
        scanned.new += learned.new
        scanned.strengthened += learned.strengthened
    if everything:
        await _pick_up_backlogs(ctx, here, scanned)
        async with ctx.store.transaction() as db:
            await state.put(db, LAST_SCAN, ctx.now())
    return scanned


async def _pick_up_backlogs(ctx: Context, here: Path | None, scanned: Scanned) -> None:
    from ..exchange.backlog_import import pick_up

    known = [one.root for one in await transcripts.projects(ctx.store.read)]
    for root in dict.fromkeys([*known, here] if here else known):
        imported = await pick_up(ctx, root)
        scanned.new += [one.lesson.id for one in imported.new]
        scanned.backlog_faults += len(imported.faults)


def _read_some(reader: Ingester, unread: deque[IngestedFile]) -> list[IngestedFile]:
    deadline = time.monotonic() + BATCH_SECONDS
    batch = [reader.read(unread.popleft())]
    while unread and time.monotonic() < deadline:
        batch.append(reader.read(unread.popleft()))
    return batch


async def _store(ctx: Context, batch: list[IngestedFile], scanned: Scanned) -> None:
    await record_exposure(ctx, batch)
    async with ctx.store.transaction() as db:
        for reading in batch:
            await transcripts.save(db, reading)
            if reading.session:
                scanned.read += 1
                scanned.malformed += reading.session.malformed
            else:
                scanned.skipped[reading.skipped] += 1
        if ctx.config.model:
            await model.queue_excerpts(db)
