"""Typed commands and replies."""

from datetime import timedelta

import pytest

from signkeeper.core.reports.proposals import get_proposal
from tests.support.running import until


@pytest.mark.parametrize(
    ("text", "replying", "outcome"),
    [
        ("/approve 1", False, "committed"),
        ("/approve_1", False, "committed"),
        ("/Approve_1@signs_bot", False, "committed"),
        ("/approve #1", False, "committed"),
        ("/approve", True, "committed"),
        ("Yes!", True, "committed"),
        ("/reject_1", False, "Rejected"),
        ("/reject 1 too <obvious>", False, ": too <obvious>."),
        ("no, wrap is gone now", True, ": wrap is gone now."),
        ("no", True, "Rejected"),
    ],
)
async def test_a_typed_verdict_settles_the_card(card, answer, text, replying, outcome):
    copy = await answer(text, reply_to=card if replying else None)
    await until(lambda: outcome in card.text and outcome in copy.text)


ADVICE = {
    "/approve": "Which card?",
    "/approve 99": "no proposal #99",
    "/approve " + "9" * 30: "Which card?",
    "/undo 1": "no verdict to undo",
    "/replace 1": "Say which sign",
    "/same 1 as before": "only the two numbers",
    "/edit 1 " + "long " * 400: "Shorten it",
    "/later 1 soon": "like 3h, 2d, 1w",
    "/file 1 README.md": "none of these",
    "/status now": "no use for “now”",
    "/frobnicate": "/help",
    "hello": "/help",
    "": "only text",
    "/again 1": "Run pnpm",
}


async def test_a_mistyped_command_gets_advice(telegram, ctx, answer):
    for text, advice in ADVICE.items():
        await until(lambda: not telegram.updates)
        assert advice in (await answer(text)).text
    assert (await get_proposal(ctx, 1)).status == "pending"


async def test_what_is_unclear_is_asked_about_and_changes_nothing(telegram, ctx, card, answer):
    for text, reply_to, choice in [
        ("yes", None, "Approve #1"),
        ("yes, but only in CI", card, "Approve the card unchanged"),
        ("/approve 1 but say `pnpm test`", None, "Approve unchanged"),
        ("/reject 1 3 sessions prove nothing", None, "Reject #1: 3 sessions prove nothing"),
        ("/edit 2 spaces, not tabs", card, "Edit #1: 2 spaces, not tabs"),
        ("Keep migrations reversible", None, "Add it as a new rule"),
        ("wrap went away last week", card, "Make that the rule"),
    ]:
        question = await answer(text, reply_to=reply_to)
        assert question.button(choice), text
    await answer("/edit_1")
    assert "Nothing was changed" in (await answer("never mind")).text
    proposal = await get_proposal(ctx, 1)
    assert (proposal.status, proposal.reworded) == ("pending", False)

    reject = question.button("Reject")
    telegram.tap(question, data=reject)
    await until(lambda: ": wrap went away last week." in card.text and not question.buttons)
    again = telegram.tap(question, data=reject)
    assert "answered already" in await until(lambda: telegram.toasts.get(again))


async def test_later_takes_a_time(ctx, card, answer):
    for text, reply_to, days in [
        ("not now", card, 1),
        ("/later 1 1w", None, 7),
        ("/later 1 2 days", None, 2),
        ("/later 3 days", card, 3),
        ("/later_1_1w", None, 7),
    ]:
        await answer(text, reply_to=reply_to)
        proposal = await get_proposal(ctx, 1)
        assert round((proposal.due_at - ctx.now()) / timedelta(days=1)) == days
    assert not proposal.reworded


async def test_one_command_that_fails_does_not_stop_the_next(card, answer):
    assert "no proposal #9" in (await answer("/approve 9 1\n/evidence_1")).text
    await until(lambda: "committed" in card.text)
