"""`signkeeper init`: pairing with Telegram."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import click

from ...core import daemon_requests
from ...core.config.file import ConfigEditor
from ...core.config.locations import state_folder
from ...core.config.schema import BOT_TOKEN, TELEGRAM_URL, TOKEN_VARIABLE
from ...core.context import Context, open_context
from ...core.daemon_requests import PING_SECONDS, Kind
from ...core.domain.errors import UserError
from ..checks import checked_config
from ..daemon import is_running
from ..telegram.pairing import Pairing, connected, pair
from ..views.text import bold, line
from .consent import offer_editor
from .context import with_context
from .delivery import ask_about_delivery
from .terminal import ask, interactive, show, tell, warn

NOTICE = (
    "Cards pass through Telegram's servers, and chats with a bot are not end-to-end encrypted.",
    "A card holds a project's name, a rule and a line of an error, with secrets removed.",
    "Your transcripts and your code never go to Telegram.",
    "",
)
MAKE_A_BOT = "In Telegram, send /newbot to @BotFather. It answers with a token."
QUESTION = "The bot's token"
NOT_A_TOKEN = "That is not a bot's token. Copy all of it from @BotFather: 123456:ABC…"


@click.command("init")
@click.option("--include", multiple=True, metavar="PROJECT", help="Learn only from this one.")
@click.option("--exclude", multiple=True, metavar="PROJECT", help="Never learn from this one.")
@click.option("--group", is_flag=True, help="Send the cards to a group.")
@click.option("--reviewer", is_flag=True, help="Add a reviewer, and keep the chat.")
@click.option("--api-url", metavar="URL", help="Another Bot API server.")
def init_command(
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    group: bool,
    reviewer: bool,
    api_url: str | None,
) -> None:
    """Set up Telegram: check the bot's token, pair by a link, and write the config.

    A PROJECT is a folder, a folder above several, or a name. Other settings are kept.
    """
    draft = ConfigEditor()
    settings = draft.table("telegram")
    show(*NOTICE)
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token:
        token = settings["token"] = _ask_for_token(str(settings.get("token", "")))
    if api_url:
        settings["api_url"] = api_url
    url = str(settings.get("api_url", TELEGRAM_URL)).rstrip("/")
    paired = asyncio.run(_pair(token, url, group))
    if not (reviewer and "chat_id" in settings):
        settings["chat_id"] = paired.chat
    earlier = settings.get("reviewers", []) if reviewer or group else []
    settings["reviewers"] = list(dict.fromkeys([*earlier, paired.user]))
    for key, patterns in (("include", include), ("exclude", exclude)):
        if patterns:
            draft.table("projects")[key] = [_absolute(pattern) for pattern in patterns]
    draft.set_up_if_new()
    draft.save()
    chosen = "as you chose" if "projects" in draft.document else "all (--exclude leaves one out)"
    show(
        f"Paired with {paired.name}. Wrote {draft.path}, which only you can read.",
        f"Projects: {chosen}.",
    )
    if interactive():
        _offer_editor()
        ask_about_delivery()
    if not asyncio.run(_reload_daemon()):
        show(
            line("Next: ", bold("signkeeper service install"), " keeps it running from now on."),
            "To try it in this terminal first: signkeeper run",
        )


@with_context
async def _offer_editor(ctx: Context) -> None:
    await offer_editor(ctx)


def _ask_for_token(known: str) -> str:
    show("Enter keeps the token that you have." if known else MAKE_A_BOT)
    while True:
        if sys.stdin.isatty():
            typed = click.prompt(QUESTION, "", hide_input=True, show_default=False, err=True)
        else:
            typed = ask(f"{QUESTION}:") or ""
        # People paste all of BotFather's message, too.
        if found := BOT_TOKEN.search(typed or known):
            return found[0]
        if not sys.stdin.isatty():
            raise UserError(NOT_A_TOKEN)
        tell(NOT_A_TOKEN)


async def _pair(token: str, url: str, group: bool) -> Pairing:
    def invite(words: str, link: str) -> None:
        show(words)
        click.echo(f"\n  {link}\n\nWaiting…")

    async with connected(token, url) as bot, _running_daemon() as daemon:
        return await pair(bot, daemon, invite, group=group)


@asynccontextmanager
async def _running_daemon() -> AsyncIterator[Context | None]:
    if state_folder().is_dir() and is_running(state_folder()):
        async with open_context(checked_config()[0]) as ctx:
            yield ctx
    else:
        yield None


async def _reload_daemon() -> bool:
    """Have a running daemon take up the new config. False if none is running."""
    async with _running_daemon() as daemon:
        if not daemon:
            return False
        problem = await daemon_requests.ask(daemon, Kind.RELOAD, seconds=PING_SECONDS)
    if problem == "":
        show("signkeeper is running, and now uses these settings.")
    else:
        cure = "`signkeeper service install` restarts it."
        warn([f"signkeeper is running with the old settings. {problem or 'It is busy.'} {cure}"])
    return True


def _absolute(pattern: str) -> str:
    """Make a relative path absolute, because the daemon runs in another folder."""
    is_path = pattern in (".", "..") or ("/" in pattern and pattern[0] not in "~*")
    return os.path.abspath(pattern) if is_path else pattern  # noqa: PTH100 (a glob must not resolve)
