"""Which card is sent next, and when."""

from datetime import timedelta
from itertools import count

from signkeeper.core.learn.scan import scan
from signkeeper.core.review import outbox, sent_cards, verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.card import card_for
from signkeeper.core.review.maintain import watch_signs
from tests.support.running import Clock, bad_flag, context, work


async def test_quiet_hours_hold_cards(telegram):
    clock = Clock()
    local = clock().astimezone()
    hours = f"{local - timedelta(hours=1):%H:%M}-{local + timedelta(hours=1):%H:%M}"
    async with context(clock, telegram=telegram.config(quiet_hours=hours)) as ctx:
        assert not await outbox.may_push(ctx, ctx.config.telegram)
        clock.skip(hours=2)
        assert await outbox.may_push(ctx, ctx.config.telegram)


async def test_a_failed_sign_leads_the_queue_and_then_the_projects_take_turns(repo, telegram):
    other = repo.parent / "other"
    other.mkdir()
    for sessions, program in zip((5, 4, 3), ("aa", "bb", "cc"), strict=True):
        work(repo, bad_flag(program), sessions=sessions)
    work(other, bad_flag("dd"), sessions=3)
    sent = []
    async with context(telegram=telegram.config(cards_per_day=3)) as ctx:
        await scan(ctx)
        weakest = next(p for p in await verdicts.waiting(ctx) if "`cc" in p.sign.solution)
        await verdicts.approve(ctx, weakest.id, by="me")
        await apply(ctx)
        work(repo, bad_flag("cc"), at=ctx.now() + timedelta(seconds=1))
        await scan(ctx)
        await watch_signs(ctx)
        while proposal := await outbox.next_card(ctx, ctx.config.telegram):
            sent.append(proposal.sign.solution[1:3])
            card = await card_for(ctx, proposal.id)
            await sent_cards.record_sent(ctx, 1, len(sent), card, pushed=True)
    assert sent == ["cc", "dd", "aa"]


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
