"""Never a flood, and never lost to an outage."""

from datetime import timedelta

import pytest

from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.status import overview
from signkeeper.core.review import outbox, verdicts
from signkeeper.core.review.digest import WeeklyDigest, due_digest
from tests.support.running import bad_flag, context, daemon, failed_wrapper, until, work
from tests.support.telegram import Refusal


async def test_a_long_history_gives_a_digest_and_the_best_cards(repo, telegram, clock, answer):
    for sessions, program in enumerate(("aa", "bb", "cc", "dd", "ee"), 3):
        work(repo, bad_flag(program), sessions=sessions)
    async with daemon(telegram.config(cards_per_day=2), clock):
        await until(lambda: len(telegram.cards) == 2)
        await answer("/status")
        assert "I read 25 sessions in 1 project" in telegram.messages[0].text
        assert ["`ee" in telegram.cards[0].text, "`dd" in telegram.cards[1].text] == [True] * 2
        assert len(telegram.cards) == 2
        clock.skip(hours=25)
        await until(lambda: len(telegram.cards) == 4)


async def test_a_lesson_is_sent_when_it_crosses_80_and_not_before(repo, telegram, answer):
    work(repo, failed_wrapper(), sessions=2)
    async with daemon(telegram.config()) as ctx:
        await until(lambda: verdicts.waiting(ctx))
        await answer("/status")
        assert telegram.cards == []
        work(repo, failed_wrapper())
        [card] = await until(lambda: telegram.cards)
    assert "why now: a third session took it to 80%" in card.text


async def test_pause_holds_cards_until_resume(repo, telegram, answer):
    async with daemon(telegram.config()) as ctx:
        await answer("/pause")
        work(repo, failed_wrapper(), sessions=3)
        await until(lambda: verdicts.waiting(ctx))
        assert "paused" in (await answer("/status")).text
        assert telegram.cards == []
        await answer("/resume")
        await until(lambda: telegram.cards)


async def test_quiet_hours_hold_cards(telegram, clock):
    local = clock().astimezone()
    hours = f"{local - timedelta(hours=1):%H:%M}-{local + timedelta(hours=1):%H:%M}"
    async with context(clock, telegram=telegram.config(quiet_hours=hours)) as ctx:
        assert not await outbox.may_push(ctx, ctx.config.telegram)
        clock.skip(hours=2)
        assert await outbox.may_push(ctx, ctx.config.telegram)


@pytest.mark.parametrize(("switch", "news", "sent"), [(1, 1, 1), (1, 0, 0), (0, 1, 0)])
async def test_the_weekly_digest_needs_news(repo, telegram, clock, switch, news, sent):
    async with context(clock, telegram=telegram.config(weekly_digest=bool(switch))) as ctx:
        assert await due_digest(ctx, ctx.config.telegram) is None
        work(repo, failed_wrapper(), sessions=2 * news)
        await scan(ctx)
        clock.skip(days=6)
        assert await due_digest(ctx, ctx.config.telegram) is None
        clock.skip(days=1)
        digest = await due_digest(ctx, ctx.config.telegram)
    assert digest == (WeeklyDigest(found=1, waiting=1, dormant=0, signs=[]) if sent else None)


async def test_the_weekly_digest_reaches_the_chat(repo, telegram, ctx, clock):
    work(repo, bad_flag("tidy"), sessions=2)
    await until(lambda: ctx.store.read.value("SELECT id FROM proposals WHERE id = 2"))
    clock.skip(days=7)
    await until(lambda: telegram.messages[-1].text.startswith("This week"))


@pytest.mark.parametrize(
    ("method", "refusal", "said"),
    [
        ("*", Refusal(502, "Bad Gateway"), "cannot be reached"),
        ("*", Refusal(401, "Unauthorized"), "refuses the bot's token"),
        ("getUpdates", Refusal(409, "Conflict: terminated by other"), "Another program"),
        ("sendMessage", Refusal(500, "Internal Server Error"), "cannot be reached"),
        ("sendMessage", Refusal(429, "Too Many Requests", retry_after=1), "pause of 1 s"),
        ("sendMessage", Refusal(403, "Forbidden: bot was blocked"), "press Start"),
    ],
)
async def test_an_outage_is_reported_and_caught_up(repo, telegram, method, refusal, said):
    work(repo, failed_wrapper(), sessions=3)
    telegram.failures[method] = refusal
    async with daemon(telegram.config()) as ctx:

        async def status_is(wrong):
            status = await overview(ctx)
            return status.counts["pending"] and (said in str(status.problems)) == wrong

        await until(lambda: status_is(True))
        telegram.failures.clear()
        await until(lambda: status_is(False))
        await until(lambda: telegram.cards)
    assert len(telegram.cards) == 1


async def test_a_verdict_stands_though_its_answer_and_edit_fail(repo, telegram, card):
    telegram.failures["answerCallbackQuery"] = Refusal(400, "Bad Request: query is too old")
    telegram.failures["editMessageText"] = Refusal(500, "Internal Server Error")
    telegram.tap(card, "Approve")
    await until(lambda: "pnpm" in (repo / "CLAUDE.md").read_text())
    telegram.failures.clear()
    await until(lambda: "committed on main" in card.text)


async def test_a_copy_of_a_card_that_we_never_heard_of_works(telegram, card):
    copy = type(card)(999, card.chat, card.text, card.html, card.keyboard)
    telegram.messages.append(copy)
    telegram.tap(copy, "Approve")
    await until(lambda: "committed" in copy.text and "committed" in card.text)
