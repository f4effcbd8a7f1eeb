"""What a command asks of the running daemon. Request and answer pass through the store."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from enum import StrEnum

from msgspec import Struct, json, structs

from .context import Context
from .store import state

PREFIX = "request:"
LOOK_SECONDS = 0.05
PING_SECONDS = 10.0


class Kind(StrEnum):
    PING = "ping"
    DOCTOR = "doctor"  # run the checks, in the daemon's own environment
    TELEGRAM = "telegram"  # run only the check of Telegram
    RELOAD = "reload"  # read the config again; the answer is why it could not
    POLLS = "polls"  # say whether it takes the updates of this bot
    PAIR = "pair"  # watch for a message with this code, and say who sent it


class Request(Struct, frozen=True):
    key: str
    kind: str
    argument: str
    answer: str | None = None


async def is_answering(ctx: Context) -> bool:
    """A daemon that hangs does not answer, nor does one of the first release."""
    return await ask(ctx, Kind.PING, seconds=PING_SECONDS) is not None


async def ask(ctx: Context, kind: Kind, argument: str = "", *, seconds: float) -> str | None:
    """None if no answer came in time."""
    async with posted(ctx, kind, argument) as answered:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await answered()
    return None


@asynccontextmanager
async def posted(
    ctx: Context, kind: Kind, argument: str = ""
) -> AsyncIterator[Callable[[], Awaitable[str]]]:
    """Gives a function that waits for the answer. The request is withdrawn at the end."""
    key = PREFIX + secrets.token_hex(8)

    async def answered() -> str:
        while True:
            request = json.decode(await state.get(ctx.store.read, key), type=Request)
            if request.answer is not None:
                return request.answer
            await asyncio.sleep(LOOK_SECONDS)

    async with ctx.store.transaction() as db:
        await state.put(db, key, json.encode(Request(key, kind, argument)).decode())
    try:
        yield answered
    finally:
        async with ctx.store.transaction() as db:
            await state.put(db, key, "")


async def unanswered(ctx: Context) -> list[Request]:
    stored = await state.starting_with(ctx.store.read, PREFIX)
    requests = (json.decode(value, type=Request) for value in stored)
    return [request for request in requests if request.answer is None]


async def answer(ctx: Context, request: Request, text: str) -> None:
    async with ctx.store.transaction() as db:
        if await state.get(db, request.key):
            answered = structs.replace(request, answer=text.encode(errors="replace").decode())
            await state.put(db, request.key, json.encode(answered).decode())
