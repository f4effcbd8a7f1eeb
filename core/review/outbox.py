"""What may be sent unasked, and when: the cap, quiet hours, the pause and the digests."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from ..config.schema import Telegram
from ..context import Context
from ..domain.confidence import FADED, QUIET_PERIOD
from ..domain.proposal import Proposal, Status
from ..domain.track_record import TrackRecord
from ..store import cards, lessons, model, proposals, state, transcripts
from .card import Card
from .maintain import track_record_of
from .propose import may_be_reworded, offer
from .verdicts import rank, waiting

log = logging.getLogger(__name__)

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
PAUSED, LAST_DIGEST = "paused", "last_digest"
LONG_HISTORY = 20  # sessions
LONGEST_REWORDING = timedelta(seconds=30)


@dataclass(frozen=True)
class Welcome:
    """What the first scan of a long history found."""

    sessions: int
    projects: int
    strong: int
    weaker: int
    cards_per_day: int


@dataclass(frozen=True)
class Weekly:
    found: int
    waiting: int
    dormant: int
    signs: list[tuple[Proposal, TrackRecord]]  # those that were put to the test this week


async def pause(ctx: Context, paused: bool) -> None:
    async with ctx.store.transaction() as db:
        await state.put(db, PAUSED, ctx.now() if paused else "")


async def may_speak(ctx: Context, settings: Telegram) -> bool:
    quiet = settings.is_quiet(ctx.now().astimezone().time())
    return not quiet and not await state.get(ctx.store.read, PAUSED)


async def next_card(
    ctx: Context, settings: Telegram, *, but: Collection[int] = ()
) -> Proposal | None:
    """The best card that is due, if the last 24 hours leave room for it."""
    db, now = ctx.store.read, ctx.now()
    if await cards.pushed_since(db, now - DAY) >= settings.cards_per_day:
        return None
    checked = set()
    while due := [one for one in await proposals.due(db, now) if one.id not in but]:
        best = min(due, key=lambda one: rank(one, now))
        if ctx.config.model and await _awaits_rewording(ctx, best):
            return None
        if best.project in checked:
            return best
        # It may have waited for days, and the files may say it by now.
        try:
            await offer(ctx, best.project)
        except Exception as error:  # It must not hold back the cards of other projects.
            log.warning("%s could not be checked again: %s", best.project.name, error)
        checked.add(best.project)
    return None


async def _awaits_rewording(ctx: Context, card: Proposal) -> bool:
    db, now = ctx.store.read, ctx.now()
    if not (may_be_reworded(card) and card.due_at and now < card.due_at + LONGEST_REWORDING):
        return False
    asked = await model.rewording(db, card.lesson.finding.rule) is not None
    return not (asked or await model.rests(db, now))


async def sent(
    ctx: Context, chat: int, message: int, card: Card, *, pushed: bool, brief: bool = False
) -> None:
    """From here on its text stands, so that the card stays true."""
    now = ctx.now()
    async with ctx.store.transaction() as db:
        await cards.record(db, chat, message, card.proposal, now, pushed=pushed, brief=brief)
        proposal = await proposals.get(db, card.proposal.id)
        if proposal.status == Status.PENDING and not proposal.branch:
            # The card names this branch already, so it is no change that needs an edit.
            await db.update("proposals", proposal.id, {"branch": card.branch})
        still_due = proposal.due_at if proposal.due_at and proposal.due_at > now else None
        await proposals.change(db, proposal, wording_locked=True, due_at=still_due)


async def digest(ctx: Context, settings: Telegram) -> Welcome | Weekly | None:
    """The digest that is due, if it has anything to say. Call `digested` once it is sent."""
    last = await state.get_time(ctx.store.read, LAST_DIGEST)
    if last and (ctx.now() - last < WEEK or not settings.weekly_digest):
        return None
    found = await (_weekly(ctx, ctx.now() - last) if last else _welcome(ctx, settings))
    if found is None:
        await digested(ctx)
    return found


async def digested(ctx: Context) -> None:
    async with ctx.store.transaction() as db:
        await state.put(db, LAST_DIGEST, ctx.now())


async def _welcome(ctx: Context, settings: Telegram) -> Welcome | None:
    db = ctx.store.read
    sessions, offered = await transcripts.sessions(db), await waiting(ctx)
    strong = sum(one.promoted_at is not None for one in offered)
    if sessions < LONG_HISTORY and strong <= settings.cards_per_day:
        return None
    projects = len(await transcripts.projects(db))
    return Welcome(sessions, projects, strong, len(offered) - strong, settings.cards_per_day)


async def _weekly(ctx: Context, span: timedelta) -> Weekly | None:
    db, now = ctx.store.read, ctx.now()
    offered = await waiting(ctx)
    found = sum(one.created_at > now - span for one in offered)
    dormant = sum(
        one.lesson.confidence(now) <= FADED < one.lesson.confidence(now - min(span, QUIET_PERIOD))
        for one in await proposals.having(db, Status.PENDING)
        if not (one.withdrawn or one.replaces)
    )
    signs = []
    for sign in await proposals.having(db, Status.APPLIED):
        exposed = await lessons.exposed(db, sign.lesson)
        evidence = await lessons.evidence(db, sign.lesson)
        if any(seen.session in exposed and seen.at > now - span for seen in evidence):
            signs.append((sign, await track_record_of(db, sign)))
    return Weekly(found, len(offered), dormant, signs) if found or dormant or signs else None
