"""Checking a bot, and learning a chat's id from a one-time link.

Only one program can take a bot's updates. If that is the daemon, it passes the link's message on.
"""

import asyncio
import hashlib
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from msgspec import json
from telegram import Bot, Update
from telegram.error import TelegramError

from ...core import daemon_requests
from ...core.config.schema import TelegramSettings
from ...core.context import Context
from ...core.daemon_requests import Kind
from ...core.domain.errors import UserError
from .client import LONGEST_REQUEST_SECONDS, UPDATES, explain, make_bot

PAIRING_SECONDS = 600
PAIRED = (
    "Paired. When a coding agent repeats a mistake, its card will come here, "
    "once signkeeper is running on your computer. /help says more."
)
ANONYMOUS = "You are anonymous in that group, so Telegram does not say who you are."
YES = "yes"


@dataclass(frozen=True)
class Pairing:
    chat: int
    user: int  # 0 for someone who wrote in the name of a group or a channel
    name: str


@asynccontextmanager
async def connected(token: str, api_url: str) -> AsyncIterator[Bot]:
    try:
        async with make_bot(token, api_url) as bot:
            yield bot
    except TelegramError as error:
        raise UserError(explain(error).replace(token, "[redacted]")) from None


async def pair(
    bot: Bot, daemon: Context | None, invite: Callable[[str, str], None], *, group: bool
) -> Pairing:
    """Whoever opens the link becomes a reviewer. `invite` shows some words and a link.

    `daemon` is the store of a running daemon, if there is one.
    """
    if daemon and not await _is_polled_by(daemon, bot):
        daemon = None

    async def opened(words: str, *, group: bool) -> Pairing:
        code = secrets.token_hex(12)
        link = f"https://t.me/{bot.username}?{'startgroup' if group else 'start'}={code}"
        then = "choose the group" if group else "press Start"
        async with _watching(bot, daemon, code) as arrival:
            invite(f"{words} Open this link in Telegram, and {then}:", link)
            with suppress(TimeoutError):
                async with asyncio.timeout(PAIRING_SECONDS):
                    return await arrival()
        raise UserError(
            "Nobody opened the link in ten minutes. Run `signkeeper init` for a new one."
        )

    paired = await opened(f"The token is that of @{bot.username}.", group=group)
    while not paired.user:  # The new link has a new code, because the group has seen the first.
        paired = replace(await opened(ANONYMOUS, group=False), chat=paired.chat)
    await bot.send_message(paired.chat, PAIRED)
    return paired


@asynccontextmanager
async def _watching(
    bot: Bot, daemon: Context | None, code: str
) -> AsyncIterator[Callable[[], Awaitable[Pairing]]]:
    if daemon is None:
        yield lambda: _poll_for(bot, code)
        return
    async with daemon_requests.posted(daemon, Kind.PAIR, code) as answered:

        async def passed_on() -> Pairing:
            return json.decode(await answered(), type=Pairing)

        yield passed_on


async def _poll_for(bot: Bot, code: str) -> Pairing:
    """Any other message is ignored."""
    offset = None
    while True:
        for update in await bot.get_updates(offset, timeout=20, allowed_updates=UPDATES):
            offset = update.update_id + 1
            if paired := _sender_of(code, update):
                await bot.get_updates(offset, timeout=0, allowed_updates=UPDATES)
                return paired


def _sender_of(code: str, update: Update) -> Pairing | None:
    message = update.message
    if not (message and (user := message.from_user) and code in (message.text or "").split()):
        return None
    return Pairing(message.chat.id, 0 if message.sender_chat else user.id, user.full_name)


async def _is_polled_by(daemon: Context, bot: Bot) -> bool:
    cure = "Stop it, and run this again; `signkeeper service uninstall` stops the service."
    answer = None
    if await daemon_requests.is_answering(daemon):
        seconds = 2 * LONGEST_REQUEST_SECONDS
        answer = await daemon_requests.ask(daemon, Kind.POLLS, _digest(bot.token), seconds=seconds)
    if answer is None:
        raise UserError(f"signkeeper is running, but does not answer. {cure}")
    if answer not in (YES, ""):
        raise UserError(f"signkeeper is running, and has a problem: {answer} {cure}")
    return answer == YES


async def polls(settings: TelegramSettings | None, digest: str) -> str:
    """The daemon's answer: `YES`, "" if that is not its bot, or why it gets no updates."""
    if not settings or _digest(settings.token) != digest:
        return ""
    try:
        async with connected(settings.token, settings.api_url):
            return YES
    except UserError as error:
        return str(error)


async def pass_on(ctx: Context, update: Update) -> bool:
    """For the daemon: if `init` is waiting for this update, give it the sender."""
    for request in await daemon_requests.unanswered(ctx) if update.message else ():
        if request.kind == Kind.PAIR and (paired := _sender_of(request.argument, update)):
            await daemon_requests.answer(ctx, request, json.encode(paired).decode())
            return True
    return False


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
