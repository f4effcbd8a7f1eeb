import asyncio
import stat
from dataclasses import asdict

import click

from ...core.config.file import load_config
from ...core.config.locations import config_file
from ...core.config.schema import Config, Telegram
from ...core.context import Context, open_context
from ...core.domain.errors import UserError
from ...core.reports.doctor import Check, examine
from ...core.review.chat_state import review_chat
from ..daemon import is_running
from ..telegram.pairing import connected
from ..views.text import bold, line
from .terminal import json_option, show, show_json

MARKS = {"ok": "✓", "note": "•", "fault": "✗"}


@click.command("doctor")
@json_option
def doctor_command(as_json: bool) -> None:
    """Check the config, Telegram, the transcripts and each project. Exits with 1 on a fault."""
    checks = asyncio.run(_checks())
    if as_json:
        show_json({"checks": [asdict(check) for check in checks]})
    else:
        show(*(line(f"{MARKS[one.level]} ", bold(one.topic), f": {one.text}") for one in checks))
    if any(check.level == "fault" for check in checks):
        raise click.exceptions.Exit(1)


async def _checks() -> list[Check]:
    try:
        config = load_config()
        checks = [_privacy(config)]
    except UserError as error:
        config, checks = Config(), [Check("config", "fault", str(error))]
    try:
        async with open_context(config) as ctx:
            if config.telegram:
                checks.append(await _telegram(ctx, config.telegram))
            elif checks[0].level != "fault":
                checks.append(Check("telegram", "note", "Not set up. Run `signkeeper init`."))
            cure = "Not running. Start it with `signkeeper service install` or `signkeeper run`."
            running = is_running(ctx.folder)
            checks.append(
                Check("daemon", "ok" if running else "note", "running" if running else cure)
            )
            checks += await examine(ctx)
    except UserError as error:
        checks.append(Check("database", "fault", str(error)))
    return checks


def _privacy(config: Config) -> Check:
    path = config_file()
    if not path.exists():
        return Check("config", "ok", f"there is no {path}, so the defaults hold")
    if config.secrets and path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        return Check("config", "note", f"Others can read its token. Run `chmod 600 {path}`.")
    return Check("config", "ok", str(path))


async def _telegram(ctx: Context, settings: Telegram) -> Check:
    """It takes no updates, which would disturb a running daemon."""
    try:
        async with connected(settings.token, settings.api_url) as bot:
            await bot.send_chat_action(await review_chat(ctx, settings), "typing")
            return Check("telegram", "ok", f"@{bot.username} can reach the chat")
    except UserError as error:
        return Check("telegram", "fault", str(error))
