"""Two machines with one bot. Each numbers its own cards, and either may get any update."""

import socket
from contextlib import suppress
from itertools import groupby

from telegram.error import TelegramError

from ...core.config.schema import TelegramSettings
from ...core.review import chat_state, outbox, review_list, sent_cards
from ...core.review.chat_state import Choice
from ..views.text import line, numbers_text
from .buttons import CARD_COMMANDS
from .chat import Chat
from .commands import MENU
from .requests import FREE_TEXT, ChatRequest

FOREIGN_BUTTON = "That is another machine's or an old installation's button. Tap again, or /review."
ONLY_SHOW = ("show", "more", "evidence", "text")


async def notice(chat: Chat, settings: TelegramSettings) -> None:
    """Another program has polled this bot. The chat is told once, by whichever is first."""
    ctx, bot = chat.ctx, chat.client.bot
    if not (await chat_state.record_shared_bot(ctx) and await outbox.may_push(ctx, settings)):
        return
    # The menu is the one thing that both machines can read, so it says that the chat was told.
    mark = f"Another machine was using this bot on {ctx.now():%Y-%m-%d}"
    is_told = False
    with suppress(TelegramError):
        is_told = any(mark in entry.description for entry in await bot.get_my_commands())
    with suppress(TelegramError):
        if not is_told:
            text = (
                f"⚠️ Besides {socket.gethostname()}, another machine is polling this bot. "
                "A tap may reach the wrong one, which refuses it, and a typed number may be "
                "either's card, so I will ask. Run signkeeper on one machine only, or give each "
                "a bot of its own with signkeeper init."
            )
            await chat.client.send(await chat_state.review_chat(ctx, settings), [line(text)])
        await chat_state.record_told_of_sharing(ctx)
        await bot.set_my_commands(list((MENU | {"status": f"{MENU['status']}. {mark}"}).items()))


async def surely_ours(
    chat: Chat, typed: ChatRequest, requests: list[ChatRequest]
) -> list[ChatRequest]:
    """The requests that cannot be meant for another machine's card. It asks about the rest."""
    doubtful = [request for request in requests if await _is_doubtful(chat, typed, request)]
    for (command, text), alike in groupby(doubtful, lambda each: (each.command, each.argument)):
        numbers = tuple(request.number or 0 for request in alike)
        choice = Choice(f"Yes, {command} {numbers_text(numbers)}", command, numbers, text)
        question = "Another machine's cards have the same numbers, so I have done nothing yet."
        await chat.ask(typed, question, [choice], naming_cards=True)
    return [request for request in requests if request not in doubtful]


async def _is_doubtful(chat: Chat, typed: ChatRequest, request: ChatRequest) -> bool:
    ctx, replied_to = chat.ctx, typed.replied_to or 0
    if request.command not in CARD_COMMANDS or request.command in ONLY_SHOW:
        return False
    if typed.command == FREE_TEXT and request.command == "edit":  # It answers our own prompt.
        return False
    card = await sent_cards.in_message(ctx, typed.chat, replied_to)
    listed = await review_list.in_message(ctx, typed.chat, replied_to)
    if (card and card.proposal == request.number) or (listed and request.number in listed.numbers):
        return False
    answers_foreign_card = not card and f"/approve_{request.number}" in typed.replied_text.split()
    return answers_foreign_card or await chat_state.is_bot_shared(ctx)
