"""Sending cards and digests, and keeping the cards up to date."""

from datetime import UTC, datetime, timedelta

import pytest

from signkeeper.bot.telegram import delivery
from signkeeper.core.review import sent_cards, verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.card import card_for
from signkeeper.core.store import cards
from tests.support.git import git
from tests.support.running import (
    bad_flag,
    context,
    daemon,
    fail_at_first,
    failed_wrapper,
    has_problem,
    until,
    work,
)
from tests.support.sessions import ran
from tests.support.telegram import Refusal


async def test_a_long_history_gives_a_digest_and_the_best_cards(repo, telegram, clock, answer):
    for sessions, program in enumerate(("aa", "bb", "cc", "dd", "ee"), 3):
        work(repo, bad_flag(program), sessions=sessions)
    async with daemon(telegram.config(cards_per_day=2), clock):
        await until(lambda: len(telegram.cards) == 2)
        await answer("/status")
        assert "I read 25 sessions in 1 project" in telegram.messages[0].text
        cost = "5 repeated mistakes cost 25 failed calls in 25 sessions."
        assert cost in telegram.messages[0].text and cost in (await answer("/stats")).text
        assert [card.text[:2] for card in telegram.cards] == ["ee", "dd"]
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
    assert "Failed in 3 sessions" in card.text


async def test_a_first_recurrence_is_one_new_message_and_the_only_live_card(repo, telegram, card):
    telegram.tap(card, "Approve")
    await until(lambda: "committed" in card.text)
    work(repo, failed_wrapper(), sessions=2, at=datetime.now(UTC) + timedelta(seconds=1))
    await until(lambda: not card.buttons)
    [again] = telegram.messages[1:]
    assert again.text.startswith("It happened again")
    assert "✗ wrap pnpm run test" in again.text
    assert all(map(again.button, ("Reword", "Keep")))
    telegram.tap(again, "Later")
    await until(lambda: "is put off until" in again.text)
    telegram.type("keep it as it is", reply_to=again)
    await until(lambda: "Kept as it is" in again.text and again.button("Undo"))
    async with context() as ctx:
        assert (await card_for(ctx, 1)).proposal.due_at is None


async def test_the_weekly_digest_reaches_the_chat(repo, telegram, ctx, clock):
    work(repo, bad_flag("tidy"), sessions=2)
    await until(lambda: ctx.store.read.value("SELECT id FROM proposals WHERE id = 2"))
    clock.skip(days=7)
    await until(lambda: telegram.messages[-1].text.startswith("This week"))


async def test_a_verdict_in_the_terminal_settles_the_card(card):
    async with context() as other:
        await verdicts.approve(other, 1, by="someone (terminal)")
        await apply(other)
    await until(lambda: "Approved by someone (terminal)" in card.text and card.button("Undo"))


async def test_an_open_card_follows_a_branch_switch(repo, card):
    git(repo, "switch", "-c", "topic")
    await until(lambda: "CLAUDE.md on topic" in card.text)


@pytest.mark.parametrize(
    ("noise", "shown"),
    [
        pytest.param("a_b *c [d <e> & `f", "a_b *c [d <e> &", id="markup"),
        pytest.param("x\udcb2y", "x", id="lone surrogate"),
        pytest.param("😀 " * 5_000, "😀", id="very long"),
    ],
)
async def test_any_error_text_gives_a_card_that_telegram_takes(repo, telegram, noise, shown):
    work(repo, failed_wrapper(error=f"error: unrecognized subcommand 'pnpm' {noise}"), sessions=3)
    async with daemon(telegram.config()):
        [card] = await until(lambda: telegram.cards)
        telegram.tap(card, data="evidence:1:1:")
        await until(lambda: telegram.toasts)
    assert f"'pnpm' {shown}" in card.text
    assert telegram.refusals == []


async def test_a_secret_reaches_neither_the_database_a_card_nor_a_sign(repo, telegram):
    secret = "ghp_" + "a1B2" * 9
    error = f"error: unrecognized subcommand 'pnpm' (token {secret})"
    steps = [
        ran(f"wrap pnpm run deploy --token {secret}", error, code=2),
        ran(f"pnpm run deploy --token {secret}", f"deployed with {secret}"),
    ]
    work(repo, steps, sessions=3)
    async with daemon(telegram.config()) as ctx:
        [card] = await until(lambda: telegram.cards)
        shown = card.text
        telegram.tap(card, "Approve")
        await until(lambda: "committed" in card.text)
        stored = b"".join(file.read_bytes() for file in ctx.folder.glob("signkeeper.db*"))
    assert secret[4:14] not in shown + (repo / "CLAUDE.md").read_text() + stored.decode("latin-1")


async def test_a_verdict_stands_though_its_answer_and_edit_fail(repo, telegram, card):
    telegram.failures["answerCallbackQuery"] = Refusal(400, "Bad Request: query is too old")
    telegram.failures["editMessageText"] = Refusal(500, "Internal Server Error")
    telegram.tap(card, "Approve")
    await until(lambda: "pnpm" in (repo / "CLAUDE.md").read_text())
    telegram.failures.clear()
    await until(lambda: "committed on main" in card.text)


@pytest.mark.parametrize("cause", ["refused", "no facts"])
async def test_a_bad_card_waits_while_the_others_go_on(repo, telegram, clock, monkeypatch, cause):
    work(repo, bad_flag("worst"), sessions=4)
    work(repo, failed_wrapper(), sessions=3)
    send, gather = telegram.sendMessage, delivery.card_for

    def refusing(**message):
        if "worst" in message["text"]:
            raise Refusal(400, "Bad Request: ENTITIES_TOO_LONG")
        return send(**message)

    async def failing(ctx, number):
        if number == 1:
            raise PermissionError(13, "Permission denied")
        return await gather(ctx, number)

    async with daemon(telegram.config(), clock) as ctx:
        with monkeypatch.context() as broken:
            if cause == "refused":
                broken.setattr(telegram, "sendMessage", refusing)
            else:
                broken.setattr(delivery, "card_for", failing)
            await until(lambda: has_problem(ctx, "card of #1 could not be shown"))
            assert [card.number for card in telegram.cards] == [2]
        clock.skip(minutes=10)
        await until(lambda: len(telegram.cards) == 2)


async def test_a_card_whose_record_cannot_be_stored_is_sent_once(repo, telegram, monkeypatch):
    fail_at_first(monkeypatch, sent_cards, "record_sent", times=1)
    work(repo, failed_wrapper(), sessions=3)
    async with daemon(telegram.config()) as ctx:
        await until(lambda: cards.latest(ctx.store.read, 1))
    assert len(telegram.messages) == 1
