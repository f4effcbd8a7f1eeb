"""What a handler needs in order to act and to answer."""

import socket
from dataclasses import dataclass

from ...core.context import Context
from ...core.domain.errors import NotFound
from ...core.reports.proposals import get_proposal
from ...core.review import chat_state
from ...core.review.chat_state import Choice
from ...core.text.clip import clip
from ..views.text import Line, line, with_code
from ..wakeup import Wakeup
from .client import Button, TelegramClient, retry_until_stored
from .delivery import Delivery
from .requests import ChatRequest

PICK = "pick"  # the command that answers a question
MOST_NAMED = 15  # cards, in one question


@dataclass(frozen=True)
class Chat:
    ctx: Context
    client: TelegramClient
    delivery: Delivery
    wakeup: Wakeup

    async def say(self, request: ChatRequest, *lines: Line | str) -> None:
        rows = [line(row) if isinstance(row, str) else row for row in lines]
        await self.client.send(request.chat, rows)

    async def say_left_out(self, request: ChatRequest, text: str) -> None:
        words = clip(self.ctx.scrub(text), 100)
        await self.say(request, f"/{request.command} has no use for “{words}”, so I left it out.")

    async def ask(
        self,
        request: ChatRequest,
        question: str,
        choices: list[Choice],
        *,
        naming_cards: bool = False,
    ) -> list[ChatRequest]:
        """Ask what a message meant, with a button for each choice. Leaves nothing to do now."""
        cards = []
        if naming_cards or await chat_state.is_bot_shared(self.ctx):
            numbers = dict.fromkeys(number for choice in choices for number in choice.numbers)
            cards = [await self._named(number) for number in list(numbers)[:MOST_NAMED]]
        choices = [
            choice._replace(label=clip(self.ctx.scrub(choice.label), 60))
            for choice in (*choices, Choice("Never mind", "cancel"))
        ]
        key = await chat_state.save_question(self.ctx, request.chat, choices, request.typed_at)
        buttons = [Button(c.label, PICK, key, None, str(n)) for n, c in enumerate(choices, 1)]
        lines = [line(f"{button.label} {button.typed}") for button in buttons[:-1]]
        keyboard = [[button] for button in buttons]
        asked = [line(self.ctx.scrub(question)), *cards, *lines]
        await self.client.send(request.chat, asked, keyboard)
        await chat_state.close_prompt(self.ctx, request.chat)
        return []

    async def _named(self, number: int) -> Line:
        """Which card a number means here, since another machine has the same numbers."""
        host = socket.gethostname()
        try:
            proposal = await get_proposal(self.ctx, number)
        except NotFound:
            raise NotFound(
                f"#{number} is not on {host}. If it is another machine's, send that again."
            ) from None
        where = f"On {host}, #{number} is in {clip(proposal.project.name, 40)}: "
        return line(where, *with_code(clip(proposal.sign.solution, 120)))

    async def prompt(self, request: ChatRequest, command: str, *lines: Line) -> None:
        """Ask for a command's text. It comes as a reply, or as a private chat's next message."""
        chat, message = await self.client.send(request.chat, lines, prompt=True)
        await retry_until_stored(lambda: chat_state.open_prompt(self.ctx, chat, message, command))
