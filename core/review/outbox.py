"""Which card is sent next, and when: the daily cap, quiet hours and the pause."""

import logging
from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta

from ..config.schema import TelegramSettings
from ..context import Context
from ..domain.proposal import Proposal
from ..store import cards, editor, proposals, state
from .propose import propose
from .verdicts import rank

log = logging.getLogger(__name__)

DAY = timedelta(days=1)
TURNS_COUNTED = 7 * DAY
PAUSED, PAUSED_UNTIL = "paused", "paused_until"
LONGEST_WAIT_FOR_EDITOR = timedelta(seconds=30)
MODEL_TOPIC = "model"  # of the problem that `status` shows


async def set_paused(ctx: Context, paused: bool, *, until: datetime | None = None) -> None:
    async with ctx.store.transaction() as db:
        await state.put(db, PAUSED, ctx.now() if paused else "")
        await state.put(db, PAUSED_UNTIL, until or "")


async def may_push(ctx: Context, settings: TelegramSettings) -> bool:
    """Whether the bot may now send a message that nobody asked for."""
    if (until := await state.get_time(ctx.store.read, PAUSED_UNTIL)) and until <= ctx.now():
        await set_paused(ctx, False)
    quiet = settings.is_quiet(ctx.now().astimezone().time())
    return not quiet and not await state.get(ctx.store.read, PAUSED)


async def next_card(
    ctx: Context, settings: TelegramSettings, *, skip: Collection[int] = ()
) -> Proposal | None:
    """The first proposal whose card is due, unless the last 24 hours have used up the cap."""
    db, now = ctx.store.read, ctx.now()
    if await cards.pushed_since(db, now - DAY) >= settings.cards_per_day:
        return None
    checked, sent = set(), await cards.pushed_by_project(db, now - TURNS_COUNTED)
    while due := [proposal for proposal in await proposals.due(db, now) if proposal.id not in skip]:
        best = min(due, key=lambda proposal: _place_in_queue(proposal, sent, now))
        if await _awaits_editor(ctx, best):
            return None
        if best.project in checked:
            return best
        # The proposal may be days old, and the instruction files may have the rule by now.
        try:
            await propose(ctx, best.project)
        except Exception as error:  # One project must not hold back the cards of the others.
            log.warning("%s could not be checked again: %s", best.project.name, error)
        checked.add(best.project)
    return None


def _place_in_queue(proposal: Proposal, sent: Counter[int], now: datetime) -> tuple[int, ...]:
    """A sign that has failed comes first. Then the projects take turns, each with its best."""
    return not proposal.is_sign, sent[proposal.project.id], *rank(proposal, now)


async def cards_for_the_editor(ctx: Context) -> list[Proposal]:
    """The plain judge's cards that are due and unsent, which the editor may still improve."""
    due = await proposals.due(ctx.store.read, ctx.now())
    return [proposal for proposal in due if not (proposal.wording_locked or proposal.by_model)]


async def _awaits_editor(ctx: Context, card: Proposal) -> bool:
    """A card that has just become due waits briefly, while the editor reads its project."""
    db, now, model = ctx.store.read, ctx.now(), ctx.config.model
    if (
        not (model and ctx.may_send(model, card.project.root))
        or card.wording_locked
        or card.by_model
    ):
        return False
    if not card.due_at or now >= card.due_at + LONGEST_WAIT_FOR_EDITOR:
        return False
    is_unread = any(waiting.project == card.project for waiting in await editor.waiting(db, model))
    return is_unread and not await state.get(db, state.PROBLEM_PREFIX + MODEL_TOPIC)
