"""A scan: the one pipeline from transcripts to proposals.

`extract`, the daemon and `preview` all run it.

1. Ingest: each file that changed is read as a session, and the extractors take notes on it.
2. Save lessons: a project's notes, old and new, are concluded into findings, stored as lessons.
3. Propose: lessons become proposals, and strong ones are queued for a card.
"""

import asyncio
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..agents.registry import all_agents
from ..agents.sessions import find_session, find_transcripts, transcripts_of, transcripts_under
from ..config.locations import BACKLOG_PATH, execution_logs, expand_home
from ..config.schema import Config
from ..context import Context
from ..domain.errors import NotFound
from ..domain.lesson import Source
from ..domain.project import Origin, Project
from ..projects import EXCLUDED, NO_FOLDER, NOT_HERE, UNREADABLE, NoProject
from ..repositories import follow_repositories
from ..review.propose import propose
from ..review.teammates import adopt_from_checkout
from ..store import clones, state, transcripts
from ..store.transcripts import IngestedFile
from .crashes import attempts_in, unless_it_crashes
from .ingest import Ingester
from .locator import Locator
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
    proposed: list[Project] = field(default_factory=list)  # whose proposals are now up to date
    backlog_problems: int = 0  # in backlogs that have changed; `status` says what they are


def all_transcripts(config: Config) -> list[Path]:
    own = (file for agent in all_agents() for file in transcripts_of(agent))
    return list(dict.fromkeys([*own, *transcripts_under(config.transcripts.more_folders)]))


def named_transcripts(config: Config, name: str) -> list[Path]:
    """The files meant by a path or a session's id."""
    path = expand_home(name)
    if path.exists():
        return find_transcripts(path.resolve())
    if files := find_session(name, config.transcripts.more_folders):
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
        files = await asyncio.to_thread(all_transcripts, ctx.config)
        files += execution_logs(ctx.folder).glob("*.jsonl")
    scanned = Scanned(len(files))

    judged: dict[bytes, bytes] = {}

    def stored(file: IngestedFile) -> None:
        judged.update(file.memo)
        on_file(file)

    has_moved = await follow_repositories(ctx)
    # A skipped file that is asked for by name gets another chance.
    stamps = await transcripts.stamps(ctx.store.read, with_skipped=everything)
    ingested = await _ingest(ctx, files, stamps, project, progress, stored)
    # The sessions that were just read may have shown whose worktree a deleted folder was.
    if not project and (placeable := await _placeable(ctx, bool(ingested) or has_moved)):
        again = [file for file in files if file in placeable]
        ingested |= await _ingest(ctx, again, {}, None, lambda done, total: None, stored)
    for skipped, malformed in ingested.values():
        scanned.read += not skipped
        scanned.malformed += malformed
        scanned.skipped.update([skipped] if skipped else [])

    for changed, noted in await transcripts.unconcluded(ctx.store.read):
        save = partial(save_lessons, ctx, changed, judged)
        saved = await unless_it_crashes(ctx, f"search for lessons in {changed.root}", save)
        if saved is None:
            continue
        scanned.new += saved.new
        scanned.strengthened += saved.strengthened
        await adopt_from_checkout(ctx, changed)
        await propose(ctx, changed)
        scanned.proposed.append(changed)
        async with ctx.store.transaction() as db:
            await transcripts.mark_concluded(db, changed, noted)

    if everything:
        await _import_backlogs(ctx, here, scanned)
        async with ctx.store.transaction() as db:
            await state.put(db, LAST_SCAN, ctx.now())
    return scanned


async def _ingest(
    ctx: Context,
    files: Sequence[Path],
    stamps: Mapping[str, str],
    project: Path | None,
    progress: Progress,
    on_file: Callable[[IngestedFile], None],
) -> dict[Path, tuple[str, int]]:
    """Read and store the files that changed. For each: why it was skipped, and its bad lines."""
    ingester = Ingester(ctx.config, ctx.named, await _locator(ctx), project)
    unread = await asyncio.to_thread(ingester.changed, files, stamps)
    done, total, ingested = 0, sum(file.size for file in unread), {}
    async with aclosing(ingest_all(ingester, unread, attempts_in(ctx))) as batches:
        async for batch in batches:
            await _store(ctx, batch)
            for file in batch:
                on_file(file)
                ingested[file.path] = file.skipped, file.session.malformed if file.session else 0
                done += file.size
            progress(done, total)
    if any(skipped == EXCLUDED for skipped, _ in ingested.values()):
        await _remember_excluded(ctx)
    if ingested:
        await follow_repositories(ctx)  # The sessions may have changed which clone is used most.
    return ingested


async def _remember_excluded(ctx: Context) -> None:
    """A repository that is excluded by its name must stay so under another."""
    locator, roots = await _locator(ctx), set()
    for _, why, origin in await transcripts.skipped_origins(ctx.store.read):
        with suppress(NoProject):
            if why == EXCLUDED:
                roots.add(locator.checkout(origin.folder).root)
    await ctx.named.remember(ctx.store, ctx.config, roots)


async def _store(ctx: Context, batch: list[IngestedFile]) -> None:
    roots = dict.fromkeys(part.checkout.root for file in batch for part in file.parts)
    if new := [r for r in roots if not (await transcripts.find_project(ctx.store.read, r)).id]:
        async with ctx.store.transaction() as db:
            for root in new:
                await transcripts.project_at(db, root)
        await follow_repositories(ctx)  # Each may be a clone of a project that has signs.
    await record_signs_loaded(ctx, batch)
    async with ctx.store.transaction() as db:
        for file in batch:
            await transcripts.save(db, file, ctx.now())


async def _locator(ctx: Context) -> Locator:
    db = ctx.store.read
    known = await clones.all_clones(db)
    return Locator(ctx.config.transcripts, known, await transcripts.checkouts(db))


async def _placeable(ctx: Context, knows_more: bool) -> set[Path]:
    """The files that were skipped for want of a project, and would now get one."""
    skipped = await transcripts.skipped_origins(ctx.store.read)
    waiting = [each for each in skipped if each[1] in (NO_FOLDER, NOT_HERE, UNREADABLE)]
    if not waiting:
        return set()
    locator = await _locator(ctx)

    def has_project(origin: Origin) -> bool:
        with suppress(NoProject, ValueError):
            is_worth_a_look = knows_more or os.access(locator.here(origin.folder), os.X_OK)
            return is_worth_a_look and bool(locator.start(origin))
        return False

    origins = {origin for _, _, origin in waiting}
    placed = await asyncio.to_thread(lambda: set(filter(has_project, origins)))
    return {path for path, _, origin in waiting if origin in placed}


async def _import_backlogs(ctx: Context, here: Path | None, scanned: Scanned) -> None:
    known = [project.root for project in await transcripts.projects(ctx.store.read)]
    known += await clones.live_roots(ctx.store.read)
    for root in dict.fromkeys([*known, here] if here else known):
        had_one = await state.get(ctx.store.read, f"{Source.BACKLOG}:{root}")
        if not (had_one or os.path.lexists(root / BACKLOG_PATH)):
            continue
        from ..exchange.backlog_import import import_if_changed  # YAML is slow to import.

        imported = await import_if_changed(ctx, root)
        scanned.new += [proposal.lesson.id for proposal in imported.new]
        scanned.backlog_problems += len(imported.problems)
