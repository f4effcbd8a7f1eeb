"""One thing that hangs or fails holds up no other, and repeats nothing."""

import asyncio
import shutil

import pytest

from signkeeper.bot.telegram import delivery
from signkeeper.core.domain.errors import StoreError
from signkeeper.core.reports.status import overview
from signkeeper.core.review import apply as applying
from signkeeper.core.review import sent_cards, verdicts
from signkeeper.core.store import cards
from tests.support.git import HangingHook, git
from tests.support.running import bad_flag, context, daemon, failed_wrapper, until, work
from tests.support.telegram import Refusal, Sent


async def has_problem(ctx, words):
    return words in str((await overview(ctx)).problems)


def fail_at_first(monkeypatch, module, name, times):
    """As a disk does that is full for a while."""
    real, faults = getattr(module, name), [StoreError("The disk is full.")] * times

    async def failing(*values, **options):
        if faults:
            raise faults.pop()
        return await real(*values, **options)

    monkeypatch.setattr(module, name, failing)


async def test_a_hanging_hook_holds_up_no_other_project_and_no_answer(repo, telegram, answer):
    other = shutil.copytree(repo, repo.with_name("app_two"))
    work(repo, failed_wrapper(), sessions=4)
    work(other, failed_wrapper(), sessions=3)
    hook = HangingHook(repo)
    async with daemon(telegram.config()):
        await until(lambda: len(telegram.cards) == 2)
        slow, quick = telegram.cards
        telegram.tap(slow, "Approve")
        await until(hook.is_waiting)
        telegram.tap(quick, "Approve")
        await until(lambda: "committed on main" in quick.text)
        assert "applied" in (await answer("/status")).text
        hook.release()
        await until(lambda: "committed on main" in slow.text)


async def test_a_stop_during_a_hanging_hook_leaves_no_lock_and_loses_nothing(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    hook = HangingHook(repo)
    async with daemon(telegram.config()):
        [card] = await until(lambda: telegram.cards)
        telegram.tap(card, "Approve")
        await until(hook.is_waiting)
    assert not list(repo.glob(".git/*.lock"))
    hook.release()
    async with daemon(telegram.config()):
        await until(lambda: "committed on main" in card.text)
    assert (git(repo, "rev-list", "--count", "HEAD"), git(repo, "status", "--short")) == ("2", "")


async def test_a_command_says_why_it_waits(repo, telegram, card, caplog, monkeypatch):
    monkeypatch.setattr(applying, "SILENT_SECONDS", 0.01)
    hook = HangingHook(repo)
    telegram.tap(card, "Approve")
    await until(hook.is_waiting)
    async with context() as terminal:
        waiting = asyncio.create_task(applying.apply(terminal))
        await until(lambda: "other commit in app_one" in caplog.text)
        hook.release()
        assert await waiting == []


@pytest.mark.parametrize("fault", ["refused", "no facts"])
async def test_a_bad_card_rests_while_the_others_go_on(repo, telegram, clock, monkeypatch, fault):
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
            if fault == "refused":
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


async def test_a_verdict_that_cannot_be_stored_is_excused_once(telegram, card, monkeypatch):
    fail_at_first(monkeypatch, verdicts, "approve", times=2)
    telegram.tap(card, "Approve")
    await until(lambda: "committed on main" in card.text)
    assert ["disk is full" in message.text for message in telegram.messages] == [False, True]


async def test_a_restart_repeats_no_verdict_but_the_last(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    async with daemon(telegram.config()) as ctx:
        [card] = await until(lambda: telegram.cards)
        await until(lambda: cards.latest(ctx.store.read, 1))
    for verb in ("reject", "undo", "approve"):
        telegram.type(f"/{verb}_1")
    poll = telegram.getUpdates

    def down_once_approved(**request):
        if "Approved" in telegram.messages[-1].text:
            raise Refusal(502, "Bad Gateway")
        return poll(**request)

    telegram.getUpdates = down_once_approved
    async with daemon(telegram.config()):
        await until(lambda: "committed on main" in card.text)
    assert [update["message"]["text"] for update in telegram.updates] == ["/approve_1"]


@pytest.mark.parametrize("page", [(200, []), (400, "<html>Sign in</html>"), (404, {})])
async def test_a_page_that_is_not_telegrams_is_an_outage(telegram, ctx, monkeypatch, page):
    with monkeypatch.context() as hotel:
        hotel.setattr(telegram, "_call", lambda path, body: page)
        await until(lambda: has_problem(ctx, "cannot be reached (Something else answered"))
    telegram.type("/reject_1")
    await until(lambda: "Rejected" in telegram.messages[0].text)


async def test_a_card_of_an_earlier_database_approves_nothing(telegram, card):
    earlier = Sent(999, card.chat, card.text.replace("pnpm", "yarn"), keyboard=card.keyboard)
    tap = telegram.tap(earlier, "Approve")
    assert "out of date" in await until(lambda: telegram.toasts.get(tap))
    assert card.button("Approve")


async def test_update_ids_may_start_afresh_during_an_outage(telegram, ctx, answer):
    send = telegram.sendMessage

    def and_go_down(**message):
        telegram.failures["getUpdates"] = Refusal(502, "Bad Gateway")
        return send(**message)

    telegram.sendMessage = and_go_down
    await answer("/help")
    await until(lambda: has_problem(ctx, "cannot be reached"))
    telegram.sendMessage = send
    telegram.updates.clear()
    telegram.type("/status")
    telegram.updates[0]["update_id"] = 1
    telegram.failures.clear()
    await until(lambda: "1 pending" in telegram.messages[-1].text)
