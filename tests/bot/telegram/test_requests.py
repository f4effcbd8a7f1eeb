"""Typed commands and replies."""

import pytest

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
        ("👍", True, "committed"),
        ("/reject_1", False, "Rejected"),
        ("/reject 1 too <obvious>", False, ": too <obvious>."),
        ("reject: we dropped wrap", True, ": we dropped wrap."),
        ("no", True, "Rejected"),
    ],
)
async def test_a_typed_verdict_settles_the_card(card, answer, text, replying, outcome):
    copy = await answer(text, reply_to=card if replying else None)
    await until(lambda: outcome in card.text and outcome in copy.text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("/approve", "Which card?"),
        ("/approve 99", "no proposal #99"),
        ("/approve " + "9" * 30, "Which card?"),
        ("/undo 1", "no verdict to undo"),
        ("/replace 1", "Say which sign"),
        ("/edit 1 " + "long " * 400, "Shorten it"),
        ("/frobnicate", "/help"),
        ("hello", "/help"),
        ("/again 1", "Run pnpm"),
    ],
)
async def test_a_mistyped_command_gets_advice(card, answer, text, advice):
    assert advice in (await answer(text)).text
    assert card.button("Approve")
