"""Who the bot answers, and what it remembers of a conversation across a restart."""

import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import json

from ..config.schema import TelegramSettings
from ..context import Context
from ..domain.errors import Conflict, UserError
from ..store import state

SHARED_AT, TOLD_OF_SHARING, INSTALLATION = "bot shared at", "told of sharing", "installation"
# The other machine may only be asleep, and its cards stay in the chat.
SHARING_REMEMBERED = timedelta(days=7)


class Choice(NamedTuple):
    """One thing that a message may have meant."""

    label: str
    command: str
    numbers: tuple[int, ...] = ()  # The command runs once for each.
    argument: str = ""
    revision: int | None = None


async def may_answer(ctx: Context, settings: TelegramSettings, *, user: int, chat: int) -> bool:
    """Only reviewers are answered, in private or in the review chat.

    Any other group that the bot is in must not see the projects, even if a reviewer asks there.
    """
    if user not in settings.reviewers:
        return False
    return chat in (user, settings.chat_id, await review_chat(ctx, settings))


async def review_chat(ctx: Context, settings: TelegramSettings) -> int:
    """The chat that cards go to: the configured one, or the supergroup that it has become."""
    return int(await state.get(ctx.store.read, _migration_key(settings)) or settings.chat_id)


async def record_migration(ctx: Context, settings: TelegramSettings, old: int, new: int) -> None:
    """Telegram gives a group a new id when it becomes a supergroup."""
    if old == await review_chat(ctx, settings):
        async with ctx.store.transaction() as db:
            await state.put(db, _migration_key(settings), str(new))


async def installation(ctx: Context) -> str:
    """Six random hex digits, which tell this database's buttons from those of any other."""
    if known := await state.get(ctx.store.read, INSTALLATION):
        return known
    async with ctx.store.transaction() as db:
        known = await state.get(db, INSTALLATION) or secrets.token_hex(3)
        await state.put(db, INSTALLATION, known)
    return known


async def is_bot_shared(ctx: Context) -> bool:
    """Whether another machine has lately polled the same bot."""
    last = await state.get_time(ctx.store.read, SHARED_AT)
    return last is not None and abs(ctx.now() - last) < SHARING_REMEMBERED


async def record_shared_bot(ctx: Context) -> bool:
    """Returns whether the chat has yet to be told."""
    is_news = not await is_bot_shared(ctx)
    async with ctx.store.transaction() as db:
        await state.put(db, SHARED_AT, ctx.now())
        if is_news:
            await state.put(db, TOLD_OF_SHARING, "")
        return not await state.get(db, TOLD_OF_SHARING)


async def record_told_of_sharing(ctx: Context) -> None:
    async with ctx.store.transaction() as db:
        await state.put(db, TOLD_OF_SHARING, ctx.now())


async def open_prompt(ctx: Context, chat: int, message: int, command: str) -> None:
    """Remember that a message asks for the text of a command, such as "edit 12"."""
    async with ctx.store.transaction() as db:
        await state.put(db, _prompt_key(chat, message), command)
        await state.put(db, _prompt_key(chat), command)


async def prompted_command(ctx: Context, chat: int, message: int | None = None) -> str:
    """The command whose text that message asks for, or else the chat's open prompt; or ""."""
    return await state.get(ctx.store.read, _prompt_key(chat, message))


async def close_prompt(ctx: Context, chat: int) -> None:
    """From now on, only an explicit reply to the prompt counts as its answer."""
    if await prompted_command(ctx, chat):
        async with ctx.store.transaction() as db:
            await state.put(db, _prompt_key(chat), "")


async def save_question(
    ctx: Context, chat: int, choices: list[Choice], typed_at: datetime | None
) -> int:
    """Keep what a message may have meant, until its author has chosen. Returns its key."""
    # Random, so that a button from the time of an earlier database answers no other question.
    key = 100_000 + secrets.randbelow(900_000)
    choices = [choice._replace(argument=ctx.scrub(choice.argument)) for choice in choices]
    async with ctx.store.transaction() as db:
        await state.put(db, _question_key(chat, key), json.encode((choices, typed_at)).decode())
    return key


async def chosen(ctx: Context, chat: int, key: int, answer: str) -> tuple[Choice, datetime | None]:
    """The choice with that number, and when the message in question was typed."""
    if not (stored := await state.get(ctx.store.read, _question_key(chat, key))):
        raise Conflict("That question is answered already.")
    choices, typed_at = json.decode(stored, type=tuple[list[Choice], datetime | None])
    if choice := {str(number): each for number, each in enumerate(choices, 1)}.get(answer):
        return choice, typed_at
    raise UserError("That is none of the choices. Tap one of them.")


async def forget_question(ctx: Context, chat: int, key: int) -> None:
    async with ctx.store.transaction() as db:
        await state.put(db, _question_key(chat, key), "")


async def saved_rule(ctx: Context, chat: int, user: int) -> str:
    """The rule that the first release kept while its author chose a project for it."""
    return await state.get(ctx.store.read, f"rule:{chat}:{user}")


def _migration_key(settings: TelegramSettings) -> str:
    return f"chat:{settings.chat_id}"


def _prompt_key(chat: int, message: int | None = None) -> str:
    return f"prompt:{chat}:{message or 'open'}"


def _question_key(chat: int, key: int) -> str:
    return f"question:{chat}:{key}"
