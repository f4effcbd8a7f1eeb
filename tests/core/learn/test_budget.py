"""The token budget, and the rest after an error."""

import asyncio
from contextlib import suppress

import pytest

from signkeeper.core.learn.budget import Asker, OverBudget
from signkeeper.core.model.asking import estimate, parsed
from signkeeper.core.model.question import ModelError, Unavailable
from signkeeper.core.reports.status import overview
from signkeeper.core.store import spending
from tests.support.model import QUESTION, TOKENS, Response, completion
from tests.support.running import Clock, context, has_problem, until


def asker(ctx):
    return Asker(ctx, ctx.config.model)


async def ask(ctx, history=False):
    return await asker(ctx).ask(QUESTION, lambda reply: parsed(reply, dict), history=history)


async def ask_until_refused(ctx, history=False):
    with suppress(OverBudget):
        while True:
            await ask(ctx, history)


async def spent(ctx):
    return await spending.get(ctx.store.read, ctx.now())


async def test_the_days_tokens_hold_across_restarts_and_return_the_next_day(model):
    clock, settings = Clock(), model.config(tokens_per_day=2000)
    for _ in range(2):
        async with context(clock, model=settings) as ctx:
            await ask_until_refused(ctx, history=True)
            used = await spent(ctx)
            assert used.today == len(model.requests) * TOKENS == used.calls_today * TOKENS
            assert 0 <= 2000 - used.today < estimate(ctx.config.model, QUESTION)
    clock.skip(days=1)
    async with context(clock, model=settings) as ctx:
        assert await asker(ctx).room(history=True) == 2000
        assert (await spent(ctx)).total == used.today


async def test_a_call_under_way_holds_its_tokens_and_a_crash_does_not_free_them(model):
    settings = model.config(tokens_per_day=2000)
    model.awake.clear()
    async with context(model=settings) as first, context(model=settings) as second:
        waiting = asyncio.create_task(ask(first))
        await until(lambda: model.requests)
        waiting.cancel()
        await asyncio.wait([waiting])
        with pytest.raises(OverBudget, match="tokens_per_day"):
            await ask(second)
    assert len(model.requests) == 1


async def test_a_model_that_reasons_for_as_long_as_it_may_stays_in_the_budget(model):
    def think(prompt):
        return completion("<think>", "length", tokens=50 + model.requests[-1]["max_tokens"])

    model.answer = think
    async with context(model=model.config(tokens_per_day=40_000)) as ctx:
        for _ in range(9):
            with suppress(ModelError, OverBudget):
                await ask(ctx)
        assert model.requests[0]["max_tokens"] > 10 * QUESTION.reply_tokens
        assert 20_000 < (await spent(ctx)).today <= 40_000


async def test_a_back_end_that_reports_more_than_was_reserved_stays_in_the_budget(model):
    model.tokens = 30_000
    async with context(model=model.config(tokens_per_day=100_000)) as ctx:
        await ask_until_refused(ctx)
        assert (await spent(ctx)).today == 90_000


async def test_an_absurd_count_stops_the_model_for_a_day_only(model):
    clock, model.tokens = Clock(), 10**19
    async with context(clock, model=model.config()) as ctx:
        await ask_until_refused(ctx)
        assert len(model.requests) == 1
        clock.skip(days=1)
        assert await ask(ctx) == {"ready": True}


async def test_the_allowance_pays_first_for_the_history_alone_and_only_once(model):
    clock = Clock()
    async with context(clock, model=model.config(tokens_per_day=1000, history_tokens=1000)) as ctx:
        assert [await asker(ctx).room(history=flag) for flag in (False, True)] == [1000, 2000]
        await ask(ctx)
        await ask(ctx, history=True)
        assert await spent(ctx) == spending.Spending(TOKENS, 2, TOKENS, 2 * TOKENS)
        await ask_until_refused(ctx, history=True)
        assert await spent(ctx) == spending.Spending(800, 6, 1000, 1800)
        clock.skip(days=1)
        assert await asker(ctx).room(history=True) == 1000


async def test_an_answer_with_no_count_is_charged_by_its_estimate(model):
    model.tokens = 0
    async with context(model=model.config()) as ctx:
        await ask(ctx)
        assert (await spent(ctx)).today == estimate(ctx.config.model, QUESTION)


@pytest.mark.parametrize(
    ("answer", "cost"), [(Response(503), 0), (Response(500), 0), ("Rubbish.", TOKENS)]
)
async def test_an_error_is_shown_until_an_answer_comes(model, answer, cost):
    async with context(model=model.config(history_tokens=100)) as ctx:
        model.answer = lambda prompt: answer
        with pytest.raises(ModelError):
            await ask(ctx, history=True)
        assert (await spent(ctx)).total == cost
        assert await has_problem(ctx, "The model's")
        assert await asker(ctx).is_resting()
        await asker(ctx).wake()
        assert not await asker(ctx).is_resting()
        model.answer = lambda prompt: {"ready": True}
        await ask(ctx)
        assert not (await overview(ctx)).problems


@pytest.mark.parametrize(
    ("errors", "headers", "minutes"), [(4, {}, 4), (9, {}, 30), (1, {"Retry-After": 7200}, 120)]
)
async def test_the_rest_doubles_or_is_what_the_server_asks(model, errors, headers, minutes):
    clock, model.answer = Clock(), lambda prompt: Response(429, headers=headers)
    async with context(clock, model=model.config()) as ctx:
        patient = asker(ctx)
        for _ in range(errors):
            with pytest.raises(Unavailable):
                await patient.ask(QUESTION, repr, history=False)
        clock.skip(minutes=minutes - 1)
        assert await patient.is_resting()
        clock.skip(minutes=1)
        assert not await patient.is_resting()
