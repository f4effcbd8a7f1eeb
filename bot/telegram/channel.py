"""The daemon's two Telegram loops, which outlast any outage: one listens, one delivers."""

import asyncio
import logging
from contextlib import suppress

from telegram.error import BadRequest, RetryAfter, TelegramError

from ...core.config.schema import Telegram
from ...core.context import Context
from ...core.domain.errors import StoreError, UserError
from ..views.text import line
from ..wakeup import Bell
from .chat import Chat
from .client import UPDATES, Wire, explain, pause_for
from .commands import MENU
from .delivery import Courier
from .handlers import handle

log = logging.getLogger(__name__)

POLL_SECONDS = 25
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15.0


async def serve_telegram(
    ctx: Context, settings: Telegram, bell: Bell, scanned: asyncio.Event
) -> None:
    wire = Wire(ctx, settings)
    chat = Chat(ctx, wire, Courier(ctx, settings, wire), bell)
    try:
        await _connect(chat)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_listen(chat, settings))
            tasks.create_task(_deliver(chat, scanned))
    finally:
        await wire.bot.shutdown()


class _Backoff:
    """Around each round of a loop: a failure is shown by `status`, and waited out."""

    def __init__(self, ctx: Context, topic: str) -> None:
        self._ctx, self._topic = ctx, topic
        self._pause, self._trouble = FIRST_PAUSE, ""

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if error is None:
            self._pause, self._trouble = FIRST_PAUSE, ""
            await self._ctx.report(self._topic, "")
        if not isinstance(error, Exception):
            return False
        trouble = explain(error) if isinstance(error, TelegramError) else str(error)
        if trouble != self._trouble:
            expected = isinstance(error, TelegramError | UserError)
            log.warning("%s", trouble, exc_info=None if expected else error)
        self._trouble = trouble
        await self._ctx.report(self._topic, trouble)
        await asyncio.sleep(pause_for(error) if isinstance(error, RetryAfter) else self._pause)
        self._pause = min(LONGEST_PAUSE, 2 * self._pause)
        return True


async def _connect(chat: Chat) -> None:
    bot, backoff = chat.wire.bot, _Backoff(chat.ctx, "telegram in")
    while True:
        async with backoff:
            await bot.initialize()
            with suppress(BadRequest):  # the commands work without their menu
                await bot.set_my_commands(list(MENU.items()))
            log.info("Connected to Telegram as @%s.", bot.username)
            return


async def _listen(chat: Chat, settings: Telegram) -> None:
    """An update is confirmed by asking for the next, so only after its effect is stored.

    They are confirmed one by one. A crash then repeats only the last, which changes nothing,
    where a repeated undo could take back the approval that followed it.
    """
    backoff, wait = _Backoff(chat.ctx, "telegram in"), 0
    offset: int | None = None
    handled = excused = None
    while True:
        async with backoff:
            # After a failure, a poll that returns at once shows soonest that it is over.
            timeout, wait = wait, 0
            # Kept, an offset could hide updates: their ids start afresh after a quiet week.
            confirming, offset = offset, None
            updates = await chat.wire.bot.get_updates(
                confirming, timeout=timeout, allowed_updates=UPDATES
            )
            for update in updates[:1]:
                try:
                    if update.to_dict() != handled:
                        await handle(chat, settings, update)
                except StoreError as error:
                    if update != excused:
                        await _excuse(chat, settings, error)
                    excused = update
                    raise
                handled, offset = update.to_dict(), update.update_id + 1
            wait = POLL_SECONDS


async def _excuse(chat: Chat, settings: Telegram, error: StoreError) -> None:
    """`status` cannot tell of this, since it reads the store."""
    words = f"{error} I will keep trying. A tap expires meanwhile; a typed command waits a day."
    with suppress(TelegramError, StoreError):
        await chat.wire.send(settings.chat_id, [line(words)])


async def _deliver(chat: Chat, scanned: asyncio.Event) -> None:
    backoff = _Backoff(chat.ctx, "telegram out")
    async for _ in chat.bell.rings():
        async with backoff:
            await chat.courier.refresh()
            # The best cards are known only once everything has been read.
            if scanned.is_set():
                await chat.courier.push()
            await chat.ctx.report("telegram card", chat.courier.trouble())
