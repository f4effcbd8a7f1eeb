"""Loading a project's stored notes."""

import asyncio
from typing import Any

from ..context import Context
from ..domain.project import Project
from ..extractors.contract import Extractor
from ..extractors.registry import EPISODE_EXTRACTORS
from ..judges.history import History
from ..store import transcripts
from .conclude import originals, unique_notes
from .notes import DecodedNotes, decode_notes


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
