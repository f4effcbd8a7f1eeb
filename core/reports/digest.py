"""The summaries that the bot sends: one after the first scan, and then one a week."""

from dataclasses import dataclass
from datetime import timedelta

from ..config.schema import TelegramSettings
from ..context import Context
from ..domain.confidence import FADED, QUIET_PERIOD
from ..domain.proposal import Status
from ..review.verdicts import waiting
from ..store import proposals, state, transcripts
from .stats import SignStats, Stats, stats

WEEK = timedelta(weeks=1)
LAST_DIGEST = "last_digest"
LONG_HISTORY = 20  # sessions


@dataclass(frozen=True)
class WelcomeDigest:
    """What the first scan of a long history found."""

    sessions: int
    projects: int
    strong: int
    weaker: int
    cards_per_day: int
    stats: Stats


@dataclass(frozen=True)
class WeeklyDigest:
    found: int
    waiting: int
    dormant: int
    stats: Stats  # with the cost since the last digest
    signs: list[SignStats]  # those that are failing, or that a session has tried since then


async def due_digest(
    ctx: Context, settings: TelegramSettings
) -> WelcomeDigest | WeeklyDigest | None:
    """The digest that is due, if it has any news. Call `record_digest` after sending it."""
    last = await state.get_time(ctx.store.read, LAST_DIGEST)
    if last and (ctx.now() - last < WEEK or not settings.weekly_digest):
        return None
    digest = await (_weekly(ctx, ctx.now() - last) if last else _welcome(ctx, settings))
    if digest is None:
        await record_digest(ctx)
    return digest


async def record_digest(ctx: Context) -> None:
    """The next digest is due a week from now."""
    async with ctx.store.transaction() as db:
        await state.put(db, LAST_DIGEST, ctx.now())


async def _welcome(ctx: Context, settings: TelegramSettings) -> WelcomeDigest | None:
    db = ctx.store.read
    sessions, pending = await transcripts.sessions(db), await waiting(ctx)
    strong = sum(proposal.promoted_at is not None for proposal in pending)
    if sessions < LONG_HISTORY and strong <= settings.cards_per_day:
        return None
    projects = len(await transcripts.projects(db))
    weaker = len(pending) - strong
    return WelcomeDigest(
        sessions, projects, strong, weaker, settings.cards_per_day, await stats(ctx)
    )


async def _weekly(ctx: Context, span: timedelta) -> WeeklyDigest | None:
    db, now = ctx.store.read, ctx.now()
    pending = await waiting(ctx)
    found = sum(proposal.created_at > now - span for proposal in pending)
    earlier = now - min(span, QUIET_PERIOD)
    dormant = sum(
        proposal.lesson.confidence(now) <= FADED < proposal.lesson.confidence(earlier)
        for proposal in await proposals.having(db, Status.PENDING)
        if not (proposal.withdrawn or proposal.replaces)
    )
    counted = await stats(ctx, since=now - span)
    tried = [
        sign for sign in counted.signs if any(each.at > now - span for each in sign.record.since)
    ]
    if not (found or dormant or tried or counted.mistakes or counted.repeated_rules):
        return None
    signs = [sign for sign in counted.signs if sign.failing or sign in tried]
    return WeeklyDigest(found, len(pending), dormant, counted, signs)
