"""What a handler needs in order to act and to answer."""

from dataclasses import dataclass

from ...core.context import Context
from ...core.store import state
from ..views.text import Line, line
from ..wakeup import Bell
from .client import Wire, until_stored
from .delivery import Courier
from .requests import Request, prompt_key


@dataclass(frozen=True)
class Chat:
    ctx: Context
    wire: Wire
    courier: Courier
    bell: Bell

    async def say(self, asked: Request, *lines: Line | str) -> None:
        await self.wire.send(
            asked.chat, [line(one) if isinstance(one, str) else one for one in lines]
        )

    async def ask(self, asked: Request, meaning: str, *lines: Line) -> None:
        """The reply, or in a private chat the next message, is then read as `meaning`."""
        chat, message = await self.wire.send(asked.chat, lines, prompt=True)

        async def record() -> None:
            async with self.ctx.store.transaction() as db:
                await state.put(db, prompt_key(chat, str(message)), meaning)
                await state.put(db, prompt_key(chat, "open"), meaning)

        await until_stored(record)

    async def stop_asking(self, asked: Request) -> None:
        key = prompt_key(asked.chat, "open")
        if await state.get(self.ctx.store.read, key):
            async with self.ctx.store.transaction() as db:
                await state.put(db, key, "")
