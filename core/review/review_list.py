"""The /review list: which proposals a page has, and the record of the pages in the chat."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from ..context import Context
from ..domain.lifecycle import LockWording
from ..store import listed, proposals
from ..store.listed import SentList
from .card import Card, card_for
from .propose import propose
from .verdicts import rank, waiting

PAGE_SIZE = 5


@dataclass(frozen=True)
class Page:
    cards: list[Card]
    project: int | None  # that it is limited to
    waiting: int  # on all pages
    following: int  # on the pages after this one
    put_off: list[int]  # these are on no page


async def next_page(ctx: Context, project: int | None, *, after: int | None = None) -> Page:
    """The best proposals, or the best of those that rank below the one numbered `after`."""
    db = ctx.store.read
    # What nobody has seen may have been drafted under other settings, or be in the files by now.
    offered, _ = await _offered(ctx, project, after)
    first = [await proposals.get(db, number) for number in offered[:PAGE_SIZE]]
    for unseen in dict.fromkeys(each.project for each in first if not each.wording_locked):
        with suppress(OSError):
            await propose(ctx, unseen)
    offered, _ = await _offered(ctx, project, after)
    # Before the rows are read, so that no scan gives one another file while the list is sent.
    async with ctx.store.transaction() as writing:
        for number in offered[:PAGE_SIZE]:
            await proposals.advance(writing, await proposals.get(writing, number), LockWording())
    return await page_of(ctx, project, offered[:PAGE_SIZE])


async def page_of(ctx: Context, project: int | None, numbers: list[int]) -> Page:
    """A page as it stands now. A proposal keeps its place there when it is decided."""
    offered, put_off = await _offered(ctx, project, None)
    following, _ = await _offered(ctx, project, numbers[-1] if numbers else None)
    cards = [await card_for(ctx, number) for number in numbers]
    return Page(cards, project, len(offered), len(set(following) - set(numbers)), put_off)


async def _offered(
    ctx: Context, project: int | None, after: int | None
) -> tuple[list[int], list[int]]:
    """The numbers of those to list, and of those that were put off."""
    now = ctx.now()
    found = [each for each in await waiting(ctx) if project in (None, each.project.id)]
    if after:
        start = rank(await proposals.get(ctx.store.read, after), now)
        found = [each for each in found if rank(each, now) > start]
    put_off = [each.id for each in found if each.due_at and each.due_at > now]
    return [each.id for each in found if each.id not in put_off], put_off


async def in_message(ctx: Context, chat: int, message: int) -> SentList | None:
    return await listed.in_message(ctx.store.read, chat, message)


async def still_open(ctx: Context, chat: int, message: int | None) -> list[int]:
    """The undecided proposals of that list, or else of the chat's latest."""
    db = ctx.store.read
    sent = await listed.in_message(db, chat, message or 0) or await listed.latest(db, chat)
    offered, _ = await _offered(ctx, None, None)
    return [number for number in sent.numbers if number in offered] if sent else []


async def outdated(ctx: Context) -> list[SentList]:
    return await listed.outdated(ctx.store.read)


async def record_shown(
    ctx: Context, chat: int, message: int, page: Page, cut_short: Collection[int]
) -> None:
    """A card that is due is still sent, unless it is decided first."""
    sent = SentList(chat, message, page.project, [card.proposal.id for card in page.cards])
    async with ctx.store.transaction() as db:
        for card in page.cards:
            is_whole = card.proposal.id not in cut_short
            await listed.record(db, sent, card.proposal, ctx.now(), whole=is_whole)
