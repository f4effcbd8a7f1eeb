"""Several verdicts in one message."""

from types import SimpleNamespace

import pytest
from telegram import User

from signkeeper.bot.telegram.list_message import typed_example
from signkeeper.bot.telegram.requests import ChatRequest
from signkeeper.bot.telegram.typed import understand
from signkeeper.core.domain.errors import UserError
from tests.support.running import context


async def understood(ctx, text):
    command, _, argument = text[1:].partition(" ") if text[0] == "/" else ("", "", text)
    request = ChatRequest(command=command, argument=argument, user=User(1, "Ann", False), chat=1)
    meant = await understand(SimpleNamespace(ctx=ctx), request)
    return "|".join(f"{each.command} {each.number} {each.argument}".strip() for each in meant)


async def test_no_verdict_is_taken_for_the_reason_or_the_time_of_another():
    expected = {
        typed_example([3]): "approve 3",
        typed_example([5, 6]): "approve 5|reject 6",
        typed_example([3, 5, 4, 6, 7]): "approve 3|approve 5|reject 4|later 6 1w",
        "reject 1 · later 6 1w": "reject 1|later 6 1w",
        "/reject 1 · later 6 1w": "reject 1|later 6 1w",
        "later 6 1w, approve 3": "later 6 1w|approve 3",
        "reject 1 too obvious and approve 2 3": "reject 1 too obvious|approve 2|approve 3",
        "/reject 1: old. Then reject 2: gone": "reject 1 old|reject 2 gone",
        "reject 1: wrong, no 2 files are alike": "reject 1 wrong, no 2 files are alike",
        "reject 1: see, approve 9 covers it": "reject 1 see, approve 9 covers it",
        "undo 6, approve 6": "undo 6|approve 6",
    }
    async with context() as ctx:
        assert {text: await understood(ctx, text) for text in expected} == expected
        with pytest.raises(UserError, match="both “approve” and “reject” for #6"):
            await understood(ctx, "approve 5 6 · reject 6")
