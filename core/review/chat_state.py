"""Who the bot answers, and what it remembers of a conversation across a restart."""

from ..config.schema import TelegramSettings
from ..context import Context
from ..store import state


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


async def save_rule(ctx: Context, chat: int, user: int, text: str) -> None:
    """Keep a typed rule while its author chooses a project for it."""
    async with ctx.store.transaction() as db:
        await state.put(db, _rule_key(chat, user), ctx.scrub(text))


async def saved_rule(ctx: Context, chat: int, user: int) -> str:
    return await state.get(ctx.store.read, _rule_key(chat, user))


def _migration_key(settings: TelegramSettings) -> str:
    return f"chat:{settings.chat_id}"


def _prompt_key(chat: int, message: int | None = None) -> str:
    return f"prompt:{chat}:{message or 'open'}"


def _rule_key(chat: int, user: int) -> str:
    return f"rule:{chat}:{user}"
