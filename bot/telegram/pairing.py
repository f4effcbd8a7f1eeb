"""Checking a bot, and learning a chat's id from a one-time link."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from telegram import Bot
from telegram.error import TelegramError

from ...core.domain.errors import UserError
from .client import UPDATES, explain, make_bot

PAIRING_SECONDS = 600
PAIRED = (
    "Paired. When a coding agent repeats a mistake, its card will come here, "
    "once signkeeper is running on your computer. /help says more."
)


@dataclass(frozen=True)
class Pairing:
    chat: int
    user: int
    name: str


@asynccontextmanager
async def connected(token: str, api_url: str) -> AsyncIterator[Bot]:
    try:
        async with make_bot(token, api_url) as bot:
            yield bot
    except TelegramError as error:
        raise UserError(explain(error).replace(token, "[redacted]")) from None


def one_time_code() -> str:
    return secrets.token_hex(12)


async def wait_for_start(bot: Bot, code: str) -> Pairing:
    """Whoever opens the link becomes a reviewer; any other message is ignored."""
    offset = None
    with suppress(TimeoutError):
        async with asyncio.timeout(PAIRING_SECONDS):
            while True:
                for update in await bot.get_updates(offset, timeout=20, allowed_updates=UPDATES):
                    offset, message = update.update_id + 1, update.message
                    if message and message.from_user and code in (message.text or "").split():
                        await bot.get_updates(offset, timeout=0, allowed_updates=UPDATES)
                        await bot.send_message(message.chat.id, PAIRED)
                        user = message.from_user
                        return Pairing(message.chat.id, user.id, user.full_name)
    raise UserError("Nobody opened the link in ten minutes. Run `signkeeper init` for a new one.")
