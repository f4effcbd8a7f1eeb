"""What a handler needs in order to act and to answer."""

from dataclasses import dataclass

from ...core.context import Context
from ...core.review import chat_state
from ..views.text import Line, line
from ..wakeup import Wakeup
from .client import TelegramClient, retry_until_stored
from .delivery import Delivery
from .requests import ChatRequest


@dataclass(frozen=True)
class Chat:
    ctx: Context
    client: TelegramClient
    delivery: Delivery
    wakeup: Wakeup

    async def say(self, request: ChatRequest, *lines: Line | str) -> None:
        rows = [line(row) if isinstance(row, str) else row for row in lines]
        await self.client.send(request.chat, rows)

    async def prompt(self, request: ChatRequest, command: str, *lines: Line) -> None:
        """Ask for a command's text. It comes as a reply, or as a private chat's next message."""
        chat, message = await self.client.send(request.chat, lines, prompt=True)
        await retry_until_stored(lambda: chat_state.open_prompt(self.ctx, chat, message, command))
