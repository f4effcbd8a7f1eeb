"""Calls to the Telegram Bot API, with retries, and its errors in plain words."""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, TypeVar

from telegram import (
    Bot,
    ForceReply,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    Message,
    Update,
)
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

from ...core.config.network import transport_for
from ...core.config.schema import TelegramSettings
from ...core.context import Context
from ...core.domain.errors import StoreError
from ...core.review.chat_state import installation, record_migration
from ...core.text.clip import clip
from ..views.text import Line
from .markup import html

log = logging.getLogger(__name__)
T = TypeVar("T")

UPDATES = ("message", "edited_message", "callback_query")
LONGEST_TOAST = 90  # characters. Telegram allows 200 UTF-16 units, and an emoji takes two.
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
TRIES = 3
STORE_PAUSE_SECONDS = 0.5
# For a whole request. httpx's own timeouts do not cover the greeting of a SOCKS proxy.
LONGEST_REQUEST_SECONDS = 45.0
ANONYMOUS_ADMIN = 1087968824  # the user that Telegram names as the sender for all of them

# The chat and the topic of the update that this task is answering.
_topic: ContextVar[tuple[int, int] | None] = ContextVar("topic", default=None)


# command:number:revision:argument@installation. The first release's buttons lack the last part.
# Buttons stay in the chat for good, so this must not change.
CALLBACK_DATA = re.compile(r"([a-z]+):(\d{0,18}):(\d{0,9}):(.*?)(?:@([0-9a-f]{6}))?", re.ASCII)


class Button(NamedTuple):
    label: str
    command: str
    number: int | None = None
    revision: int | None = None
    argument: str = ""

    @property
    def data(self) -> str:
        return f"{self.command}:{self.number or ''}:{self.revision or ''}:{self.argument}"

    @property
    def typed(self) -> str:
        """The same as a command, which Telegram shows as a link."""
        return "_".join(filter(None, (f"/{self.command}", f"{self.number or ''}", self.argument)))


Keyboard = Sequence[Sequence[Button]]


class _CheckedRequest(HTTPXRequest):
    """Treats an answer from a proxy or a Wi-Fi login page as an outage, whatever its status.

    Such a page may quote the token, so its body is dropped.
    """

    async def do_request(self, *values: Any, **options: Any) -> tuple[int, bytes]:
        try:
            async with asyncio.timeout(LONGEST_REQUEST_SECONDS):
                status, body = await super().do_request(*values, **options)
        except TimeoutError:
            raise NetworkError("Timed out") from None
        with suppress(ValueError):
            answer = json.loads(body)
            if isinstance(answer, dict) and "ok" in answer:
                return status, body
        raise NetworkError(f"Something else answered, with status {status}")


def make_bot(token: str, api_url: str) -> Bot:
    """Raises `UserError` for a proxy or certificates that cannot be used."""
    transport = {"transport": transport_for(api_url)}
    return Bot(
        token,
        base_url=f"{api_url}/bot",
        request=_CheckedRequest(read_timeout=20, httpx_kwargs=transport),
        get_updates_request=_CheckedRequest(httpx_kwargs=transport),
    )


@contextmanager
def answering(update: Update) -> Iterator[None]:
    """Meanwhile, what this task sends to the update's chat goes to the update's topic."""
    message = update.effective_message
    topic = message.message_thread_id if message and message.is_topic_message else None
    before = _topic.set((message.chat.id, topic) if message and topic else None)
    try:
        yield
    finally:
        _topic.reset(before)


def explain(error: TelegramError) -> str:
    """What went wrong and what to do. `InvalidToken` quotes the token, so its text is not used."""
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
    if _is_chat_unreachable(error):
        return (
            f"Telegram will not deliver to the chat ({error.message}). "
            "Open the chat with the bot and press Start, or run `signkeeper init`."
        )
    if isinstance(error, BadRequest):
        return f"Telegram refused a message: {error.message}."
    if "CERTIFICATE_VERIFY_FAILED" in error.message:
        return (
            "Telegram's certificate is not trusted. If a proxy inspects your traffic, "
            "point SSL_CERT_FILE at its certificate. Otherwise, check this computer's clock."
        )
    return f"Telegram cannot be reached ({clip(error.message, 120)}). Cards wait until it can."


def _is_chat_unreachable(error: TelegramError) -> bool:
    return isinstance(error, Forbidden) or "chat not found" in error.message.lower()


def is_outage(error: Exception) -> bool:
    """Whether any other message would fail just as this one did."""
    if isinstance(error, BadRequest):
        return _is_chat_unreachable(error)
    return isinstance(error, TelegramError | StoreError)


async def retry_until_stored(record: Callable[[], Awaitable[object]]) -> None:
    """Store that a message was sent. Without that record it would be sent again and again."""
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


class TelegramClient:
    def __init__(self, ctx: Context, settings: TelegramSettings) -> None:
        self.bot = make_bot(settings.token, settings.api_url)
        self._ctx, self._settings = ctx, settings
        self._ahead = timedelta()  # of Telegram's clock, as of the last message that we sent

    def by_our_clock(self, moment: datetime | None) -> datetime | None:
        """A time that Telegram gave. This computer's clock may be hours off."""
        return moment and moment + self._ahead

    async def send(
        self, chat: int, lines: Sequence[Line], keyboard: Keyboard = (), *, prompt: bool = False
    ) -> tuple[int, int]:
        """Returns the chat's id, which may have changed, and the message's id.

        With `prompt`, Telegram opens the reply field.
        """
        markup = ForceReply() if prompt else await self._markup(keyboard)
        began = self._ctx.now()
        try:
            message = await self._with_retries(lambda: self._send(chat, html(lines), markup))
        except ChatMigrated as migrated:
            await record_migration(self._ctx, self._settings, chat, migrated.new_chat_id)
            return await self.send(migrated.new_chat_id, lines, keyboard, prompt=prompt)
        self._ahead = began - message.date
        return chat, message.message_id

    async def _send(
        self, chat: int, text: str, markup: ForceReply | InlineKeyboardMarkup | None
    ) -> Message:
        send = partial(
            self.bot.send_message,
            chat,
            text,
            "HTML",
            reply_markup=markup,
            link_preview_options=NO_PREVIEW,
        )
        if (place := _topic.get()) and place[0] == chat:
            with suppress(BadRequest):  # The topic is closed or deleted, so General must do.
                return await send(message_thread_id=place[1])
        return await send()

    async def edit(
        self, chat: int, message: int, lines: Sequence[Line], keyboard: Keyboard
    ) -> None:
        markup = await self._markup(keyboard)
        try:
            await self._with_retries(
                lambda: self.bot.edit_message_text(
                    html(lines),
                    chat_id=chat,
                    message_id=message,
                    parse_mode="HTML",
                    reply_markup=markup,
                    link_preview_options=NO_PREVIEW,
                )
            )
        except (BadRequest, Forbidden, ChatMigrated) as error:
            # The message already has this text, or was deleted. A retry would not help.
            if "not modified" not in error.message:
                log.warning("A message could not be edited: %s", error.message)

    async def toast(self, tap_id: str, text: str, *, alert: bool = False) -> None:
        # Telegram refuses to answer an old tap, but the tap has still had its effect.
        with suppress(TelegramError):
            await self.bot.answer_callback_query(tap_id, clip(text, LONGEST_TOAST), alert)

    async def _with_retries(self, call: Callable[[], Awaitable[T]]) -> T:
        for attempt in range(1, TRIES):
            try:
                return await call()
            except BadRequest:  # This is a NetworkError too, but a retry would fail the same way.
                raise
            except NetworkError:
                await asyncio.sleep(attempt / 4)
            except RetryAfter as error:
                await self._ctx.report("telegram pause", explain(error))
                await asyncio.sleep(pause_for(error))
                await self._ctx.report("telegram pause", "")
        return await call()

    async def _markup(self, keyboard: Keyboard) -> InlineKeyboardMarkup | None:
        if not keyboard:
            return None
        ours = await installation(self._ctx)
        rows = [
            [InlineKeyboardButton(each.label, callback_data=f"{each.data}@{ours}") for each in row]
            for row in keyboard
        ]
        return InlineKeyboardMarkup(rows)
