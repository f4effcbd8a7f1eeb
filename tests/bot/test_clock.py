"""A clock that is wrong, or was ahead and is set back."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

import pytest
from apscheduler.schedulers import base

from signkeeper.bot import daemon as daemon_module
from signkeeper.bot import wakeup
from signkeeper.bot.views.text import ago
from signkeeper.core import jobs
from signkeeper.core.learn import auditing
from signkeeper.core.learn.budget import Asker
from signkeeper.core.reports.digest import record_digest
from signkeeper.core.reports.status import overview
from signkeeper.core.review import chat_state, outbox, sent_cards, verdicts
from signkeeper.core.review.card import card_for
from signkeeper.core.store import state
from tests.support.running import bad_flag, cli, context, daemon, until, work


async def test_the_scans_go_on_when_the_clock_jumps_either_way(clock, monkeypatch):
    class Wall(datetime):
        @classmethod
        def now(cls, tz=None):
            return clock()

    for module in (base, daemon_module):
        monkeypatch.setattr(module, "datetime", Wall)
    monkeypatch.setattr(wakeup, "POLL_SECONDS", 0.05)
    async with daemon(clock=clock) as ctx:

        async def has_just_scanned():
            last = (await overview(ctx)).last_scan
            return last and abs(last - clock()) < timedelta(hours=1)

        for days in (0, 3650, -3650, -1):
            clock.skip(days=days)
            await until(has_just_scanned)


def test_a_time_in_the_future_is_not_just_now():
    now = datetime.now(UTC)
    assert ago(now + timedelta(seconds=20), now) == "just now"
    assert ago(now + timedelta(hours=1), now) == "before the clock was set back"


async def test_each_wait_keeps_what_was_left_of_it(repo, telegram, clock):
    async def next_card():
        if proposal := await outbox.next_card(ctx, settings):
            card = await card_for(ctx, proposal.id)
            await sent_cards.record_sent(ctx, 1, proposal.id, card, pushed=True)
        return proposal and proposal.id

    clock.skip(days=20)
    for program in ("mill", "loom", "kiln"):
        work(repo, bad_flag(program), sessions=3)
    async with context(clock, telegram=telegram.config(cards_per_day=1)) as ctx:
        settings = ctx.config.telegram
        await jobs.scan_and_watch(ctx)
        await verdicts.postpone(ctx, 3, timedelta(days=3))
        await outbox.set_paused(ctx, True, until=clock() + timedelta(hours=12))
        await record_digest(ctx)
        assert await next_card()

        clock.skip(days=-20)
        await jobs.scan_and_watch(ctx)
        assert await state.get_time(ctx.store.read, "last_digest") <= clock()
        days = []
        for _ in range(4):
            days.append((await outbox.may_push(ctx, settings), bool(await next_card())))
            clock.skip(hours=25)
        assert days == [(False, False), (True, True), (True, False), (True, True)]


async def test_a_bot_that_was_shared_under_a_future_clock_is_not_shared_until_then(clock):
    async with context(clock) as ctx:
        await chat_state.record_shared_bot(ctx)
        assert await chat_state.is_bot_shared(ctx)
        clock.skip(days=-365)
        assert not await chat_state.is_bot_shared(ctx)


async def test_an_audit_under_a_future_clock_is_paid_for_once(repo, clock, monkeypatch):
    readings = []

    async def read_prose(ctx, *_):
        readings.append(ctx.now())
        await auditing.save_reading(
            ctx, found.project, auditing.prose.Reading("", 0, ctx.now(), ())
        )

    monkeypatch.setattr(auditing, "read_prose", read_prose)
    monkeypatch.setattr(auditing, "may_read_prose", lambda *_: True)
    async with context(clock, model={"command": "claude"}) as ctx:
        await auditing.audit_and_offer(ctx, repo)
        found = await auditing.audit_at(ctx, repo)
        clock.skip(days=-365)
        for _ in range(2):
            await auditing.read_prose_due(ctx, ctx.config.model, Asker(ctx, ctx.config.model))
    assert len(readings) == 1


@pytest.mark.parametrize("hours", [2, -2])
async def test_a_typed_approval_goes_by_telegrams_clock(ctx, telegram, clock, answer, hours):
    clock.skip(hours=hours)
    await answer("/edit 1 Call pnpm bare.")
    refusal = await answer("/approve 1", date=time.time() - 600)
    assert "changed after you wrote" in refusal.text
    await until(lambda: telegram.messages[-1] is not refusal)  # The card is shown again.
    assert "Approved" in (await answer("/approve 1")).text


@pytest.mark.parametrize("command", ["review", "start"])
def test_without_a_daemon_nothing_is_put_off_until_then(repo, clock, command):
    async def in_the_future():
        async with context(clock) as ctx:
            await jobs.scan_and_watch(ctx)
            await verdicts.postpone(ctx, 2, timedelta(days=3))

    for program in ("mill", "loom"):
        work(repo, bad_flag(program), sessions=3)
    clock.skip(days=20)
    asyncio.run(in_the_future())
    assert "Put off for now: #2." in cli(command, typed="q\n").stdout
