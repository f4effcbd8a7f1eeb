"""The model beside the daemon: which cards it rewords, and that nothing waits for it."""

import asyncio
import json
import os
import sys

import pytest

from signkeeper.core.learn.judging import Worker
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.status import overview
from signkeeper.core.review import outbox, sent_cards, verdicts
from signkeeper.core.review.card import card_for
from signkeeper.core.store import proposals
from tests.support.model import completion, stand_in
from tests.support.running import Clock, context, daemon, failed_wrapper, until, work, write_config
from tests.support.sessions import said

PLAIN = "`pnpm run test`, not `wrap pnpm run test`"
BETTER = "`pnpm run test` instead of `wrap pnpm run test`"
QUOTE, RULE = "amounts are stored in cents", "Amounts are stored in cents."


@pytest.fixture
def model(model):
    model.reword = lambda rule: rule.replace(PLAIN, BETTER)
    return model


@pytest.fixture
async def ctx(model, telegram, repo):
    """With one card due, which the model would reword."""
    work(repo, failed_wrapper(), 3)
    async with context(model=model.config(), telegram=telegram.config()) as ctx:
        await scan(ctx)
        yield ctx


async def reworded(ctx):
    await Worker(ctx, ctx.config.model).reword()
    return await proposals.get(ctx.store.read, 1)


async def test_a_card_arrives_reworded_says_so_and_commits_that_text(model, telegram, repo):
    work(repo, failed_wrapper(), 3)
    async with daemon(telegram.config(), model=model.config()):
        [card] = await until(lambda: telegram.cards)
        assert BETTER in card.text
        assert "worded by a model" in card.text
        telegram.tap(card, "Approve")
        await until(lambda: "committed" in card.text)
        telegram.type("/status")
        await until(lambda: "Model today: 300 of 100,000 tokens" in telegram.messages[-1].text)
    assert BETTER in (repo / "CLAUDE.md").read_text()


async def test_the_daemon_learns_from_the_model_and_the_card_says_so(model, telegram, repo):
    work(repo, [said(QUOTE)], 3)
    model.lessons = {QUOTE: RULE}
    async with daemon(telegram.config(), model=model.config()):
        [card] = await until(lambda: telegram.cards)
    assert RULE in card.text
    assert "worded by a model" in card.text
    assert len(model.prompts) == 1


@pytest.mark.parametrize(
    "failure",
    [
        pytest.param((200, completion('{"rule": "Run `wrap pnpm run test`."}'), {}), id="untrue"),
        pytest.param((200, completion("Sure!"), {}), id="rubbish"),
        pytest.param((503, b"", {}), id="down"),
    ],
)
async def test_without_a_good_answer_the_plain_card_goes_at_once(ctx, model, failure):
    model.failure = failure
    assert await outbox.next_card(ctx, ctx.config.telegram) is None
    await reworded(ctx)
    card = await outbox.next_card(ctx, ctx.config.telegram)
    assert PLAIN in card.sign.solution
    assert not card.by_model


async def test_with_the_budget_spent_the_plain_card_goes_at_once(model, telegram, repo):
    work(repo, failed_wrapper(), 3)
    async with context(model=model.config(tokens_per_day=0), telegram=telegram.config()) as ctx:
        await scan(ctx)
        await reworded(ctx)
        assert PLAIN in (await outbox.next_card(ctx, ctx.config.telegram)).sign.solution
    assert model.prompts == []


async def test_a_rewording_outlasts_new_evidence_and_is_asked_for_once(ctx, model, repo):
    await reworded(ctx)
    work(repo, failed_wrapper())
    await scan(ctx)
    proposal = await reworded(ctx)
    assert BETTER in proposal.sign.solution
    assert proposal.by_model
    assert "4 sessions" in proposal.sign.origin
    assert len(model.prompts) == 1


async def test_what_a_person_edited_is_not_reworded(ctx, model):
    await verdicts.revise(ctx, 1, wording={"title": "No wrapper"})
    assert PLAIN in (await reworded(ctx)).sign.solution
    assert model.prompts == []


async def test_what_was_shown_is_not_reworded(ctx, model):
    await sent_cards.record_sent(ctx, 1, 1, await card_for(ctx, 1), pushed=False)
    await verdicts.postpone(ctx, 1)
    ctx.now.skip(days=2)
    assert PLAIN in (await reworded(ctx)).sign.solution
    assert model.prompts == []


async def test_a_fix_that_the_user_wrote_in_the_config_is_not_reworded(model, telegram, repo):
    work(repo, failed_wrapper(), 3)
    rules = [{"name": "wrapper", "error": "unrecognized subcommand", "fix": f"Run {PLAIN}."}]
    async with context(model=model.config(), telegram=telegram.config(), rules=rules) as ctx:
        await scan(ctx)
        await reworded(ctx)
        assert PLAIN in (await outbox.next_card(ctx, ctx.config.telegram)).sign.solution
    assert model.prompts == []


async def test_a_model_that_hangs_holds_up_no_scan_and_a_card_only_briefly(model, telegram, repo):
    work(repo, [said(QUOTE), *failed_wrapper()], 3)
    clock = Clock()
    model.awake.clear()
    async with daemon(telegram.config(), clock, model=model.config()) as ctx:

        async def sessions_read():
            return (await overview(ctx)).sessions == 4

        async def rewording_came():
            return await ctx.store.read.value("SELECT reworded FROM rewordings")

        await until(lambda: len(model.prompts) == 2)
        work(repo, failed_wrapper())
        await until(sessions_read)
        clock.skip(seconds=30)
        [card] = await until(lambda: telegram.cards)
        await until(lambda: ctx.store.read.value("SELECT wording_locked FROM proposals"))
        model.awake.set()
        await until(rewording_came)
        assert PLAIN in card.text
        assert PLAIN in (await proposals.get(ctx.store.read, card.number)).sign.solution


async def test_sigterm_stops_the_daemon_and_the_command_that_it_waits_for(tmp_path, repo):
    work(repo, [said(QUOTE)])
    write_config(model={"command": stand_in(tmp_path, "time.sleep(600)")})
    running = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "signkeeper.bot.cli", "run"
    )
    try:
        await until((tmp_path / "call.json").exists)
    finally:
        running.terminate()
    await until(lambda: running.returncode == 0)
    with pytest.raises(ProcessLookupError):
        os.kill(json.loads((tmp_path / "call.json").read_text())["pid"], 0)
