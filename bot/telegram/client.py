"""Talking to the Bot API, and putting up with its ways."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

from telegram import Bot, ForceReply, InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Conflict,
    Forbidden,
    InvalidToken,
    NetworkError,
    RetryAfter,
    TelegramError,
)
from telegram.request import HTTPXRequest

from ...core.config.schema import Telegram
from ...core.context import Context
from ...core.domain.errors import StoreError
from ...core.store import state
from ..views.text import Line, clip
from .markup import html

log = logging.getLogger(__name__)
T = TypeVar("T")

UPDATES = ("message", "callback_query")
LONGEST_TOAST = 90  # characters, each at worst two of the 200 units that Telegram takes
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
TRIES = 3
STORE_PAUSE_SECONDS = 0.5


class Button(NamedTuple):
    label: str
    data: str


Keyboard = Sequence[Sequence[Button]]


class _Request(HTTPXRequest):
    """A proxy's or a hotel's page is an outage, whatever its status. It may quote the token."""

    async def do_request(self, *values: Any, **options: Any) -> tuple[int, bytes]:
        status, body = await super().do_request(*values, **options)
        with suppress(ValueError):
            answer = json.loads(body)
            if isinstance(answer, dict) and "ok" in answer:
                return status, body
        raise NetworkError(f"Something else answered, with status {status}")


def make_bot(token: str, api_url: str) -> Bot:
    request = _Request(connection_pool_size=8, read_timeout=20)
    return Bot(token, base_url=f"{api_url}/bot", request=request, get_updates_request=_Request())


def explain(error: TelegramError) -> str:
    """The cause and the cure. `InvalidToken` quotes the token, so it is never repeated."""
    if isinstance(error, InvalidToken):
        return (
            "Telegram refuses the bot's token. Get it from @BotFather, and run `signkeeper init`."
        )
    if isinstance(error, Conflict):
        return (
            "Another program takes this bot's updates, by polling or by a webhook. "
            "Stop that one, or give signkeeper a bot of its own."
        )
    if isinstance(error, RetryAfter):
        return f"Telegram asks for a pause of {pause_for(error):.0f} s. Cards follow after it."
    if _is_shut_out(error):
        return (
            f"Telegram will not deliver to the chat ({error.message}). "
            "Open the chat with the bot and press Start, or run `signkeeper init`."
        )
    if isinstance(error, BadRequest):
        return f"Telegram refused a message: {error.message}."
    return f"Telegram cannot be reached ({clip(error.message, 120)}). Cards wait until it can."


def _is_shut_out(error: TelegramError) -> bool:
    return isinstance(error, Forbidden) or "chat not found" in error.message.lower()


def is_outage(error: Exception) -> bool:
    """Whether any other message would fail just as this one did."""
    if isinstance(error, BadRequest):
        return _is_shut_out(error)
    return isinstance(error, TelegramError | StoreError)


async def until_stored(record: Callable[[], Awaitable[object]]) -> None:
    """For the record of a message that is sent. To give up would be to send it again and again."""
    try:
        await record()
        return
    except StoreError as error:
        log.error("%s", error)
    while True:
        await asyncio.sleep(STORE_PAUSE_SECONDS)
        with suppress(StoreError):
            await record()
            return


def pause_for(error: RetryAfter) -> float:
    pause = error.retry_after
    return pause.total_seconds() if isinstance(pause, timedelta) else pause


async def home_chat(ctx: Context, settings: Telegram) -> int:
    """The configured chat, or the supergroup that it has become."""
    return int(await state.get(ctx.store.read, f"chat:{settings.chat_id}") or settings.chat_id)


class Wire:
    def __init__(self, ctx: Context, settings: Telegram) -> None:
        self.bot = make_bot(settings.token, settings.api_url)
        self._ctx, self._settings = ctx, settings

    async def home(self) -> int:
        return await home_chat(self._ctx, self._settings)

    async def moved(self, chat: int, new: int) -> None:
        if chat == await self.home():
            async with self._ctx.store.transaction() as db:
                await state.put(db, f"chat:{self._settings.chat_id}", str(new))

    async def send(
        self, chat: int, lines: Sequence[Line], keyboard: Keyboard = (), *, prompt: bool = False
    ) -> tuple[int, int]:
        """The chat that it reached, and its id there. A `prompt` opens the reply field."""
        markup = ForceReply() if prompt else _markup(keyboard)
        try:
            message = await self._patiently(
                lambda: self.bot.send_message(
                    chat, html(lines), "HTML", reply_markup=markup, link_preview_options=NO_PREVIEW
                )
            )
        except ChatMigrated as migrated:
            await self.moved(chat, migrated.new_chat_id)
            return await self.send(migrated.new_chat_id, lines, keyboard, prompt=prompt)
        return chat, message.message_id

    async def edit(
        self, chat: int, message: int, lines: Sequence[Line], keyboard: Keyboard
    ) -> None:
        try:
            await self._patiently(
                lambda: self.bot.edit_message_text(
                    html(lines),
                    chat_id=chat,
                    message_id=message,
                    parse_mode="HTML",
                    reply_markup=_markup(keyboard),
                    link_preview_options=NO_PREVIEW,
                )
            )
        except (BadRequest, Forbidden, ChatMigrated) as error:
            # It is as we want it already, or it is gone; another try would change neither.
            if "not modified" not in error.message:
                log.warning("A message could not be edited: %s", error.message)

    async def toast(self, query: str, text: str, *, alert: bool = False) -> None:
        # A tap that is too old to answer has had its effect all the same.
        with suppress(TelegramError):
            await self.bot.answer_callback_query(query, clip(text, LONGEST_TOAST), alert)

    async def _patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        for attempt in range(1, TRIES):
            try:
                return await call()
            except BadRequest:  # a kind of NetworkError, but one that would only happen again
                raise
            except NetworkError:
                await asyncio.sleep(attempt / 4)
            except RetryAfter as error:
                await self._ctx.report("telegram pause", explain(error))
                await asyncio.sleep(pause_for(error))
                await self._ctx.report("telegram pause", "")
        return await call()


def _markup(keyboard: Keyboard) -> InlineKeyboardMarkup | None:
    rows = [[InlineKeyboardButton(b.label, callback_data=b.data) for b in row] for row in keyboard]
    return InlineKeyboardMarkup(rows) if rows else None
