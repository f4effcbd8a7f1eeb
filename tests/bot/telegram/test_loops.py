"""An outage or a restart loses nothing and repeats nothing."""

import pytest

from signkeeper.core.reports.status import overview
from signkeeper.core.review import verdicts
from signkeeper.core.store import cards
from tests.support.git import new_commits
from tests.support.running import daemon, fail_at_first, failed_wrapper, has_problem, until, work
from tests.support.telegram import Refusal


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


@pytest.mark.parametrize("page", [(200, []), (400, "<html>Sign in</html>"), (404, {})])
async def test_a_page_that_is_not_telegrams_is_an_outage(telegram, ctx, monkeypatch, page):
    with monkeypatch.context() as login_page:
        login_page.setattr(telegram, "_call", lambda path, body: page)
        await until(lambda: has_problem(ctx, "cannot be reached (Something else answered"))
    telegram.type("/reject_1")
    await until(lambda: "Rejected" in telegram.messages[0].text)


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


async def test_buttons_and_messages_work_after_a_restart(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    async with daemon(telegram.config()) as ctx:
        [card] = await until(lambda: telegram.cards)
        await until(lambda: ctx.store.read.value("SELECT count(*) FROM cards"))
    telegram.tap(card, "Approve")
    async with daemon(telegram.config()):
        await until(lambda: "committed" in card.text)
    telegram.type("/undo_1")
    async with daemon(telegram.config()):
        await until(lambda: "Removed from" in card.text)
    assert new_commits(repo) == 2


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


async def test_a_verdict_that_cannot_be_stored_is_reported_once(telegram, card, monkeypatch):
    fail_at_first(monkeypatch, verdicts, "approve", times=2)
    telegram.tap(card, "Approve")
    await until(lambda: "committed on main" in card.text)
    assert ["disk is full" in message.text for message in telegram.messages] == [False, True]
