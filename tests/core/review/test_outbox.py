"""Which card is sent next, and when."""

from datetime import timedelta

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


async def test_a_pause_for_a_time_ends_by_itself(telegram):
    clock = Clock()
    async with context(clock, telegram=telegram.config()) as ctx:
        await outbox.set_paused(ctx, True, until=clock() + timedelta(hours=1))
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
