"""The counts, the last scan, and anything that is wrong."""

import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from ..context import Context
from ..domain.errors import OUR_FAULT
from ..domain.proposal import PendingWork, Proposal, Status
from ..learn.scan import LAST_SCAN
from ..review.outbox import PAUSED
from ..store import model, proposals, state, transcripts

LEAST_SPACE = 2**20


@dataclass(frozen=True)
class ModelUse:
    tokens_today: int
    calls_today: int
    tokens_per_day: int
    unread_messages: int


@dataclass(frozen=True)
class Overview:
    now: datetime
    counts: Counter[Status]
    projects: int
    sessions: int
    last_scan: datetime | None
    paused: bool
    problems: list[str]
    model: ModelUse | None = None


async def overview(ctx: Context) -> Overview:
    db, now = ctx.store.read, ctx.now()
    owing = [one for one in await proposals.owing(db) if one.blocked_reason]
    # Excluding a project is how to be rid of one that is gone for good.
    stuck = [_stuck(one) for one in owing if ctx.config.projects.wants(one.project.root)]
    if faulty := await transcripts.faulty(db):
        stuck.append(f"{faulty} of the transcripts could not be read in full. {OUR_FAULT}")
    # Measured here, since a full disk is the one trouble that cannot be stored.
    if shutil.disk_usage(ctx.folder).free < LEAST_SPACE:
        stuck.append(f"The disk of {ctx.folder} is full, so nothing is kept. Free some space.")
    return Overview(
        now=now,
        counts=await proposals.counts(db, now),
        projects=len(await transcripts.projects(db)),
        sessions=await transcripts.sessions(db),
        last_scan=await state.get_time(db, LAST_SCAN),
        paused=bool(await state.get(db, PAUSED)),
        problems=await state.troubles(db) + stuck,
        model=await _model_use(ctx),
    )


async def _model_use(ctx: Context) -> ModelUse | None:
    if not (settings := ctx.config.model):
        return None
    spent = await model.spending(ctx.store.read, ctx.now())
    unread = await model.count_unread(ctx.store.read)
    return ModelUse(spent.tokens, spent.calls, settings.tokens_per_day, unread)


def _stuck(proposal: Proposal) -> str:
    what = "is not committed" if proposal.pending_work == PendingWork.COMMIT else "is waiting"
    return (
        f"#{proposal.id} in {proposal.project.name} {what}: {proposal.blocked_reason.rstrip('.')}."
    )
