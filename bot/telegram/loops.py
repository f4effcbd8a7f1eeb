"""The daemon's two Telegram loops: one receives updates, one sends cards. Both survive outages."""

import asyncio
import logging
from contextlib import suppress

from telegram.error import BadRequest, Conflict, RetryAfter, TelegramError

from ...core.config.schema import TelegramSettings
from ...core.context import Context
from ...core.domain.errors import StoreError, UserError
from ..views.text import line
from ..wakeup import Wakeup
from . import other_machine
from .chat import Chat
from .client import UPDATES, TelegramClient, answering, explain, pause_for
from .commands import MENU
from .delivery import Delivery
from .handlers import handle
from .pairing import pass_on

log = logging.getLogger(__name__)

POLL_SECONDS = 25
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15.0


async def serve_telegram(
    ctx: Context, settings: TelegramSettings, wakeup: Wakeup, scanned: asyncio.Event
) -> None:
    client = await _make_client(ctx, settings)
    chat = Chat(ctx, client, Delivery(ctx, settings, client), wakeup)
    try:
        await _connect(chat)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_listen(chat, settings))
            tasks.create_task(_deliver(chat, scanned))
    finally:
        await client.bot.shutdown()


class _Backoff:
    """Wraps one round of a loop. An error is reported for `status`, and followed by a pause."""

    def __init__(self, ctx: Context, topic: str) -> None:
        self._ctx, self._topic = ctx, topic
        self._pause, self._problem = FIRST_PAUSE, ""

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if error is None:
            self._pause, self._problem = FIRST_PAUSE, ""
            await self._ctx.report(self._topic, "")
        if not isinstance(error, Exception):
            return False
        problem = explain(error) if isinstance(error, TelegramError) else str(error)
        if problem != self._problem:
            expected = isinstance(error, TelegramError | UserError)
            log.warning("%s", problem, exc_info=None if expected else error)
        self._problem = problem
        await self._ctx.report(self._topic, problem)
        await asyncio.sleep(pause_for(error) if isinstance(error, RetryAfter) else self._pause)
        self._pause = min(LONGEST_PAUSE, 2 * self._pause)
        return True


async def _make_client(ctx: Context, settings: TelegramSettings) -> TelegramClient:
    backoff = _Backoff(ctx, "telegram in")
    while True:
        async with backoff:
            return TelegramClient(ctx, settings)


async def _connect(chat: Chat) -> None:
    bot, backoff = chat.client.bot, _Backoff(chat.ctx, "telegram in")
    while True:
        async with backoff:
            await bot.initialize()
            me = await bot.get_me()  # Some versions skip this once `initialize` has failed.
            with suppress(BadRequest):  # The commands work without their menu.
                await bot.set_my_commands(list(MENU.items()))
            log.info("Connected to Telegram as @%s.", me.username)
            return


async def _listen(chat: Chat, settings: TelegramSettings) -> None:
    """Handle the updates one at a time.

    Asking Telegram for the next update confirms the last one, so we ask only after its effect is
    stored. A crash then repeats at most that one update, which is harmless. Repeating a whole
    batch is not: its undo could take back the approval that came after it.
    """
    backoff, wait = _Backoff(chat.ctx, "telegram in"), 0
    offset: int | None = None
    handled = reported = None
    while True:
        async with backoff:
            # After an error, poll without waiting, so that `status` soon shows the recovery.
            timeout, wait = wait, 0
            # Use an offset only once. Update ids start again after a quiet week, and an old
            # offset would then hide new updates.
            confirming, offset = offset, None
            try:
                updates = await chat.client.bot.get_updates(
                    confirming, timeout=timeout, allowed_updates=UPDATES
                )
            except Conflict as conflict:
                if "webhook" not in conflict.message.lower():
                    await other_machine.notice(chat, settings)
                raise
            for update in updates[:1]:
                try:
                    if update.to_dict() != handled and not await pass_on(chat.ctx, update):
                        with answering(update):
                            await handle(chat, settings, update)
                except StoreError as error:
                    if update != reported:
                        await _report_store_error(chat, settings, error)
                    reported = update
                    raise
                handled, offset = update.to_dict(), update.update_id + 1
            wait = POLL_SECONDS


async def _report_store_error(chat: Chat, settings: TelegramSettings, error: StoreError) -> None:
    """Tell the chat, because `status` reads the store and so cannot show this problem."""
    text = f"{error} I will keep trying. A tap expires meanwhile; a typed command waits a day."
    with suppress(TelegramError, StoreError):
        await chat.client.send(settings.chat_id, [line(text)])


async def _deliver(chat: Chat, scanned: asyncio.Event) -> None:
    backoff = _Backoff(chat.ctx, "telegram out")
    async for _ in chat.wakeup.listen():
        async with backoff:
            await chat.delivery.update_cards()
            # Wait for the first scan, or weaker cards could use up the daily cap.
            if scanned.is_set():
                await chat.delivery.push()
            await chat.ctx.report("telegram card", chat.delivery.problem())
