"""A scan: the one pipeline from transcripts to proposals.

`extract`, the daemon and `preview` all run it.

1. Ingest: each file that changed is read as a session, and the extractors take notes on it.
2. Save lessons: a project's notes, old and new, are concluded into findings, stored as lessons.
3. Propose: lessons become proposals, and strong ones are queued for a card.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path

from ..agents.registry import all_agents
from ..agents.sessions import find_session, find_transcripts, transcripts_of
from ..config.locations import execution_logs, expand_home
from ..context import Context
from ..domain.errors import NotFound
from ..review.propose import propose
from ..review.teammates import adopt_from_checkout
from ..store import state, transcripts
from ..store.transcripts import IngestedFile
from .ingest import Ingester
from .parallel import ingest_all
from .save_lessons import save_lessons
from .signs_loaded import record_signs_loaded

LAST_SCAN = "last_scan"

Progress = Callable[[int, int], None]  # bytes read, of how many


@dataclass
class Scanned:
    files: int
    read: int = 0
    malformed: int = 0  # lines
    skipped: Counter[str] = field(default_factory=Counter)  # files, by reason
    new: list[int] = field(default_factory=list)  # lessons
    strengthened: list[int] = field(default_factory=list)
    backlog_problems: int = 0  # in backlogs that have changed; `status` says what they are


def all_transcripts() -> list[Path]:
    return [file for agent in all_agents() for file in transcripts_of(agent)]


def named_transcripts(name: str) -> list[Path]:
    """The files meant by a path or a session's id."""
    path = expand_home(name)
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
    on_file: Callable[[IngestedFile], None] = lambda file: None,
) -> Scanned:
    """With no `files`, scan every agent's transcripts on this machine, and the backlogs.

    With a `project`, every session counts for it. `here` is a project whose backlog is imported
    even if it has no session yet.
    """
    everything = files is None
    if files is None:
        files = await asyncio.to_thread(all_transcripts)
        files += execution_logs(ctx.folder).glob("*.jsonl")
    scanned = Scanned(len(files))

    ingester = Ingester(ctx.config, await transcripts.checkouts(ctx.store.read), project)
    # A skipped file that is asked for by name gets another chance.
    stamps = await transcripts.stamps(ctx.store.read, with_skipped=everything)
    unread = await asyncio.to_thread(ingester.changed, files, stamps)
    done, total = 0, sum(file.size for file in unread)
    async with aclosing(ingest_all(ingester, unread)) as batches:
        async for batch in batches:
            await _store(ctx, batch, scanned)
            for file in batch:
                on_file(file)
                done += file.size
            progress(done, total)

    for changed, noted in await transcripts.unconcluded(ctx.store.read):
        saved = await save_lessons(ctx, changed)
        scanned.new += saved.new
        scanned.strengthened += saved.strengthened
        await adopt_from_checkout(ctx, changed)
        await propose(ctx, changed)
        async with ctx.store.transaction() as db:
            await transcripts.mark_concluded(db, changed, noted)

    if everything:
        await _import_backlogs(ctx, here, scanned)
        async with ctx.store.transaction() as db:
            await state.put(db, LAST_SCAN, ctx.now())
    return scanned


async def _store(ctx: Context, batch: list[IngestedFile], scanned: Scanned) -> None:
    await record_signs_loaded(ctx, batch)
    async with ctx.store.transaction() as db:
        for file in batch:
            await transcripts.save(db, file, ctx.now())
            if file.session:
                scanned.read += 1
                scanned.malformed += file.session.malformed
            else:
                scanned.skipped[file.skipped] += 1


async def _import_backlogs(ctx: Context, here: Path | None, scanned: Scanned) -> None:
    # YAML is slow to import, and `status` imports this module.
    from ..exchange.backlog_import import import_if_changed

    known = [project.root for project in await transcripts.projects(ctx.store.read)]
    for root in dict.fromkeys([*known, here] if here else known):
        imported = await import_if_changed(ctx, root)
        scanned.new += [proposal.lesson.id for proposal in imported.new]
        scanned.backlog_problems += len(imported.problems)
