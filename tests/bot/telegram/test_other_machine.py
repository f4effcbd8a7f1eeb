"""Two machines with one bot: both have a #1."""

from signkeeper.core.reports.status import overview
from tests.support.running import daemon, failed_wrapper, has_problem, until, work
from tests.support.telegram import Refusal

CONFLICT = Refusal(409, "Conflict: terminated by other getUpdates request")


async def test_the_chat_is_told_once_and_no_verdict_settles_the_other_card(
    repo, telegram, answer, tmp_path, monkeypatch
):
    async def meet(ctx):
        telegram.failures["getUpdates"] = CONFLICT
        await until(lambda: has_problem(ctx, "Another program"))
        telegram.failures.clear()

    work(repo, failed_wrapper(), sessions=3)
    async with daemon(telegram.config()) as theirs:
        [their_card] = await until(lambda: telegram.cards)
        await meet(theirs)
    # The second machine has long been running, so it does not set the menu again.
    monkeypatch.setattr(telegram, "setMyCommands", lambda commands: True)
    monkeypatch.setenv("SIGNKEEPER_HOME", str(tmp_path / "second"))
    async with daemon(telegram.config()) as ours:
        await until(lambda: len(telegram.cards) == 2)
        # Both are plain to see, even before this machine knows of the other.
        tap = telegram.tap(their_card, "Approve")
        assert "another machine's" in await until(lambda: telegram.toasts.get(tap))
        assert "done nothing yet" in (await answer("/approve_1", reply_to=their_card)).text
        await meet(ours)
        assert "#7 is not on" in (await answer("/reject_7")).text
        question = await answer("/approve_1")
        assert "#1 is in app_one: Run pnpm run test" in question.text
        assert (await overview(ours)).counts == {"pending": 1}
        telegram.tap(question, "Yes, approve #1")
        await until(lambda: "Approved" in telegram.messages[2].text)
        await until(lambda: "Approved" in telegram.messages[-1].text)
        assert "Undone" in (await answer("undo", reply_to=telegram.messages[2])).text
    assert sum("is polling this bot" in message.text for message in telegram.messages) == 1
