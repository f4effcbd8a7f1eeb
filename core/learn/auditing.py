"""Running the audit: when a person asks, when the daemon sees new sessions, and with the editor."""

import asyncio
import os
import time
from datetime import timedelta
from functools import partial
from pathlib import Path

from msgspec import structs

from ..audit import prose
from ..audit.run import Audit, audit, documents_of, last_reading, save_reading
from ..config.schema import ModelSettings
from ..context import Context
from ..domain.errors import UserError
from ..domain.project import Project
from ..model.asking import BYTES_PER_TOKEN
from ..model.question import ModelError, Unavailable
from ..review.corrections import Offer, offer
from ..review.outbox import MODEL_TOPIC
from ..review.propose import propose
from ..store import state, transcripts
from .budget import Asker, OverBudget
from .crashes import unless_it_crashes
from .history import load_history

# An audit may read a project's transcripts again, so the daemon rests this many times as long.
REST_FACTOR = 100
# Unless a person asks, the editor reads the files again after this long, and this many sessions.
READ_AGAIN_AFTER, ENOUGH_SESSIONS = timedelta(days=7), 10


async def audit_at(ctx: Context, root: Path) -> Audit:
    """It stores nothing."""
    if not os.access(root, os.X_OK):
        raise UserError(
            f"{root} is gone, or cannot be opened. If it moved, run this in its new folder."
        )
    project = await transcripts.find_project(ctx.store.read, root)
    return await audit(ctx, project, await load_history(ctx, project))


async def audit_and_offer(ctx: Context, root: Path) -> tuple[Audit, list[Offer]]:
    """For a person: each fix becomes a proposal, and the editor is asked to read the files."""
    found = await audit_at(ctx, root)
    if not ctx.wants(root):
        return found, [Offer(finding) for finding in found.findings]
    async with ctx.store.transaction() as db:
        project = await transcripts.project_at(db, root)
        await state.put(db, f"audit_asked:{project.id}", ctx.now())
    await propose(ctx, project)
    return found, await offer(ctx, found)


class Auditor:
    """For the daemon. Only harmful lines and often-broken ones get a card."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._rests_until: dict[int, float] = {}

    async def audit_due(self) -> None:
        ctx = self._ctx
        for project in await transcripts.projects(ctx.store.read):
            is_usable = ctx.wants(project.root) and os.access(project.root, os.X_OK)
            if is_usable and time.monotonic() >= self._rests_until.get(project.id, 0):
                await self._audit_if_changed(project)

    async def _audit_if_changed(self, project: Project) -> None:
        ctx, key, started = self._ctx, f"audited:{project.id}", time.monotonic()
        sessions = await transcripts.sessions(ctx.store.read, project)
        stamp = f"{sessions} {(await last_reading(ctx, project)).at}"
        if not sessions or await state.get(ctx.store.read, key) == stamp:
            return
        look = partial(audit_at, ctx, project.root)
        try:
            if not (found := await unless_it_crashes(ctx, f"audit of {project.root}", look)):
                return
            await offer(ctx, found, only_urgent=True)
        finally:  # A project that fails must not keep the others waiting.
            self._rests_until[project.id] = started + REST_FACTOR * (time.monotonic() - started)
        async with ctx.store.transaction() as db:
            await state.put(db, key, stamp)


def may_read_prose(ctx: Context, root: Path) -> bool:
    model = ctx.config.model
    return bool(model and model.send == "all" and ctx.may_send(model, root))


async def read_prose(ctx: Context, settings: ModelSettings, asker: Asker, root: Path) -> int:
    """Have the editor read a project's files, unless it has. Returns the questions left unasked."""
    if not may_read_prose(ctx, root):
        raise UserError(
            "The editor may not read this project's instruction files. "
            "`signkeeper editor setup` asks for your consent; see also `exclude` in the config."
        )
    async with ctx.store.transaction() as db:
        project = await transcripts.project_at(db, root)
    (documents, _), last = await documents_of(ctx, project), await last_reading(ctx, project)
    files = await asyncio.to_thread(prose.files_hash, documents)
    sessions = await transcripts.sessions(ctx.store.read, project)
    if (files, sessions) == (last.files, last.sessions):
        await save_reading(ctx, project, structs.replace(last, at=ctx.now()))
        return 0
    largest = settings.tokens_per_call * BYTES_PER_TOKEN
    history = await load_history(ctx, project)
    unasked = await asyncio.to_thread(list, prose.requests(documents, history, largest, ctx.scrub))
    claims: list[prose.Claim] = []
    total = len(unasked)
    try:
        while unasked:
            claims += await asker.ask(unasked[0].question, unasked[0].claims, history=False)
            del unasked[0]
    except (OverBudget, ModelError):
        if len(unasked) == total:
            raise
    await save_reading(ctx, project, prose.Reading(files, sessions, ctx.now(), (*claims,)))
    return len(unasked)


async def read_prose_due(ctx: Context, settings: ModelSettings, asker: Asker) -> None:
    """For the daemon. It spends tokens only on projects that a person has audited."""
    db, now = ctx.store.read, ctx.now()
    for project in await transcripts.projects(db):
        asked = await state.get_time(db, f"audit_asked:{project.id}")
        if not (asked and may_read_prose(ctx, project.root) and os.access(project.root, os.X_OK)):
            continue
        last = await last_reading(ctx, project)
        is_old = last.at and abs(now - last.at) >= READ_AGAIN_AFTER
        is_old = (
            is_old and await transcripts.sessions(db, project) >= last.sessions + ENOUGH_SESSIONS
        )
        # A time in the future is from before the clock was set back.
        is_answered = last.at and (asked > now or asked <= last.at <= now)
        if is_answered and not is_old:
            continue
        if await asker.is_resting() or await asker.is_outdated():
            return
        try:
            await read_prose(ctx, settings, asker, project.root)
        except Unavailable:
            return
        except (OverBudget, ModelError) as error:
            # It waits to be asked again, so that a question that fails is not paid for twice.
            await save_reading(ctx, project, structs.replace(last, at=now))
            await ctx.report(MODEL_TOPIC, str(error))
