"""Which chat message shows which revision of a proposal.

This keeps the cards in the chat up to date, and keeps anyone from approving text they did not see.
A lesson has one live card, with buttons. When it gets a new one, the old one is cut down.
"""

from datetime import datetime, timedelta

from ..context import Context
from ..domain.errors import Conflict
from ..domain.lifecycle import SendCard
from ..domain.proposal import Proposal, Status
from ..store import cards, proposals
from ..store.cards import SentCard
from .card import Card

# Telegram stamps a message in whole seconds, by its own clock, and keeps it for a day.
CLOCK_SLACK, MESSAGE_LIFETIME = timedelta(seconds=3), timedelta(hours=25)


async def in_message(ctx: Context, chat: int, message: int) -> SentCard | None:
    return await cards.in_message(ctx.store.read, chat, message)


async def last_open(ctx: Context, chat: int) -> SentCard | None:
    return await cards.last_open(ctx.store.read, chat)


async def outdated(ctx: Context) -> list[SentCard]:
    """The cards whose proposal has changed since they were sent or last edited."""
    return await cards.outdated(ctx.store.read)


async def record_sent(
    ctx: Context, chat: int, message: int, card: Card, *, pushed: bool, brief: bool = False
) -> None:
    """Also locks the proposal's wording, so that new evidence cannot change what the card shows."""
    now = ctx.now()
    async with ctx.store.transaction() as db:
        await cards.record(db, chat, message, card.proposal, now, pushed=pushed, brief=brief)
        if not brief:
            await cards.make_live(db, chat, message)
            await proposals.advance(db, card.proposal, SendCard(now))


async def record_edited(ctx: Context, sent: SentCard, card: Card) -> None:
    async with ctx.store.transaction() as db:
        await cards.record(db, sent.chat, sent.message, card.proposal, card.now, brief=sent.brief)


async def record_tapped(ctx: Context, chat: int, message: int, number: int, revision: int) -> None:
    """The card that was tapped becomes its lesson's live one.

    A card that was sent twice, or just before a crash, has no record until now.
    """
    async with ctx.store.transaction() as db:
        await cards.record_if_unknown(db, chat, message, number, revision, ctx.now())
        await cards.make_live(db, chat, message)


async def revision_seen(
    ctx: Context, proposal: Proposal, *, replied_to: int | None, typed_at: datetime | None
) -> int | None:
    """The revision that a typed verdict is about. Raises Conflict if the reviewer saw none.

    `replied_to` is the revision on the card that the verdict replies to, if it is a reply.
    Otherwise the verdict is about the latest card, provided that the chat showed it at the time.
    """
    if proposal.status != Status.PENDING:
        return replied_to
    sent = await cards.latest(ctx.store.read, proposal.id)
    if sent is None:
        raise Conflict(f"You have not seen #{proposal.id} yet. Here it is.")
    revised_at = sent.revised_at
    if revised_at and typed_at and CLOCK_SLACK < revised_at - typed_at < MESSAGE_LIFETIME:
        raise Conflict(f"#{proposal.id} changed after you wrote. Read it again, then decide.")
    return replied_to or sent.revision
