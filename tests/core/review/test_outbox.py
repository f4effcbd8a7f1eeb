"""Which card is sent next, and when."""

from datetime import timedelta
from itertools import count

from signkeeper.core.learn.scan import scan
from signkeeper.core.review import outbox, sent_cards, verdicts
from signkeeper.core.review.card import card_for
from tests.support.running import Clock, bad_flag, context, work


async def test_quiet_hours_hold_cards(telegram):
    clock = Clock()
    local = clock().astimezone()
    hours = f"{local - timedelta(hours=1):%H:%M}-{local + timedelta(hours=1):%H:%M}"
    async with context(clock, telegram=telegram.config(quiet_hours=hours)) as ctx:
        assert not await outbox.may_push(ctx, ctx.config.telegram)
        clock.skip(hours=2)
        assert await outbox.may_push(ctx, ctx.config.telegram)


async def test_review_shows_unsent_proposals_first_and_then_those_sent_longest_ago(repo):
    for sessions, program in zip((5, 4, 3, 2), ("aa", "bb", "cc", "dd"), strict=True):
        work(repo, bad_flag(program), sessions=sessions)
    pages, messages = [], count(1)
    async with context() as ctx:
        await scan(ctx)
        best_first = [proposal.id for proposal in await verdicts.waiting(ctx)]
        for _ in range(3):
            page, left = await outbox.review_page(ctx)
            pages.append(([proposal.id for proposal in page], left))
            for proposal in page:
                card = await card_for(ctx, proposal.id)
                await sent_cards.record_sent(ctx, 1, next(messages), card, pushed=False)
    assert pages == [(best_first[:3], 1), (best_first[3:], 0), (best_first[:3], 1)]
