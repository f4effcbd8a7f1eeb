"""The counts, the last scan, and anything that is wrong."""

import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from ..context import Context
from ..domain.errors import OUR_BUG
from ..domain.proposal import PendingWork, Proposal, Status
from ..guards.health import guard_problems
from ..learn.scan import LAST_SCAN
from ..review.outbox import PAUSED
from ..store import editor, proposals, spending, state, transcripts

MIN_FREE_BYTES = 2**20


@dataclass(frozen=True)
class ModelUse:
    tokens_today: int  # without what the allowance paid for
    calls_today: int
    tokens_per_day: int
    history_tokens: int  # the allowance
    history_tokens_spent: int
    tokens_total: int
    unread_sessions: int
    unread_messages: int  # and failed calls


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
    blocked = [
        proposal for proposal in await proposals.with_pending_work(db) if proposal.blocked_reason
    ]
    # A user who has deleted a project silences its problems by excluding it in the config.
    problems = [
        _describe_blocked(proposal) for proposal in blocked if ctx.wants(proposal.project.root)
    ]
    if unreadable := await transcripts.count_failed(db):
        problems.append(f"{unreadable} of the transcripts could not be read in full. {OUR_BUG}")
    # Checked on each request, since a report of a full disk could not have been stored.
    if shutil.disk_usage(ctx.folder).free < MIN_FREE_BYTES:
        problems.append(f"The disk of {ctx.folder} is full, so nothing is kept. Free some space.")
    return Overview(
        now=now,
        counts=await proposals.counts(db, now),
        projects=len(await transcripts.projects(db)),
        sessions=await transcripts.sessions(db),
        last_scan=await state.get_time(db, LAST_SCAN),
        paused=bool(await state.get(db, PAUSED)),
        problems=await state.problems(db) + problems + await guard_problems(ctx),
        model=await _model_use(ctx),
    )


async def _model_use(ctx: Context) -> ModelUse | None:
    if not (settings := ctx.config.model):
        return None
    spent = await spending.get(ctx.store.read, ctx.now())
    unread = [
        waiting
        for waiting in await editor.waiting(ctx.store.read, settings)
        if ctx.may_send(settings, waiting.project.root)
    ]
    return ModelUse(
        tokens_today=spent.today,
        calls_today=spent.calls_today,
        tokens_per_day=settings.tokens_per_day,
        history_tokens=settings.history_tokens,
        history_tokens_spent=spent.allowance,
        tokens_total=spent.total,
        unread_sessions=sum(waiting.sessions for waiting in unread),
        unread_messages=sum(waiting.episodes for waiting in unread),
    )


def _describe_blocked(proposal: Proposal) -> str:
    what = "is not committed" if proposal.pending_work == PendingWork.COMMIT else "is waiting"
    if proposal.stage and proposal.pending_work == PendingWork.COMMIT:
        what = "is not delivered"
    return (
        f"#{proposal.id} in {proposal.project.name} {what}: {proposal.blocked_reason.rstrip('.')}."
    )
