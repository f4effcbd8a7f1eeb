"""A project's stored notes: loading them, and deleting the episodes that taught nothing."""

import asyncio
from datetime import timedelta
from typing import Any

from ..context import Context
from ..domain.project import Project
from ..extractors.contract import Extractor
from ..extractors.registry import EPISODE_EXTRACTORS
from ..judges.history import History
from ..store import transcripts
from .conclude import originals, unique_notes
from .notes import DecodedNotes, decode_notes

EPISODES_KEPT = timedelta(days=180)


async def load_notes(ctx: Context, project: Project, *extractors: Extractor[Any]) -> DecodedNotes:
    forks = originals(await transcripts.lineages(ctx.store.read, project))
    loaded = DecodedNotes()
    for extractor in extractors:
        names = [extractor.name, *extractor.predecessors]
        stored = await transcripts.notes(ctx.store.read, project, names)
        decoded = await asyncio.to_thread(decode_notes, extractor, stored)
        loaded.notes += unique_notes(decoded.notes, forks)
        loaded.unreadable += decoded.unreadable
    return loaded


async def load_history(ctx: Context, project: Project) -> History:
    return History.of((await load_notes(ctx, project, *EPISODE_EXTRACTORS)).notes)


async def forget_episodes(ctx: Context) -> None:
    """Delete those of sessions that taught nothing: after months, or at once if excluded."""
    names = [name for each in EPISODE_EXTRACTORS for name in (each.name, *each.predecessors)]
    for project in await transcripts.projects(ctx.store.read):
        kept = EPISODES_KEPT if ctx.wants(project.root) else timedelta()
        async with ctx.store.transaction() as db:
            await transcripts.delete_unused_notes(db, project, names, ctx.now() - kept)
