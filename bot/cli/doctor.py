"""`signkeeper doctor`: checking the installation."""

import asyncio
from dataclasses import asdict

import click

from ...core.config.file import load_config
from ...core.config.schema import Config, TelegramSettings
from ...core.context import Context, open_context
from ...core.domain.errors import UserError
from ...core.reports.doctor import Check, check_config_file, run_checks
from ...core.review.chat_state import review_chat
from ..daemon import is_running
from ..telegram.pairing import connected
from ..views.text import bold, line
from .options import json_option
from .terminal import show, show_json

MARKS = {"ok": "✓", "note": "•", "fault": "✗"}


@click.command("doctor")
@json_option
def doctor_command(as_json: bool) -> None:
    """Check the config, Telegram, the transcripts and each project. Exits with 1 on an error."""
    checks = asyncio.run(_checks())
    if as_json:
        show_json({"checks": [asdict(check) for check in checks]})
    else:
        show(
            *(
                line(f"{MARKS[check.level]} ", bold(check.topic), f": {check.text}")
                for check in checks
            )
        )
    if any(check.level == "fault" for check in checks):
        raise click.exceptions.Exit(1)


async def _checks() -> list[Check]:
    try:
        config = load_config()
        checks = [check_config_file(config)]
    except UserError as error:
        config, checks = Config(), [Check("config", "fault", str(error))]
    try:
        async with open_context(config) as ctx:
            if config.telegram:
                checks.append(await _telegram(ctx, config.telegram))
            elif checks[0].level != "fault":
                checks.append(Check("telegram", "note", "Not set up. Run `signkeeper init`."))
            advice = "Not running. Start it with `signkeeper service install` or `signkeeper run`."
            running = is_running(ctx.folder)
            checks.append(
                Check("daemon", "ok" if running else "note", "running" if running else advice)
            )
            checks += await run_checks(ctx)
    except UserError as error:
        checks.append(Check("database", "fault", str(error)))
    return checks


async def _telegram(ctx: Context, settings: TelegramSettings) -> Check:
    """This must not ask for updates, which would take them away from a running daemon."""
    try:
        async with connected(settings.token, settings.api_url) as bot:
            await bot.send_chat_action(await review_chat(ctx, settings), "typing")
            return Check("telegram", "ok", f"@{bot.username} can reach the chat")
    except UserError as error:
        return Check("telegram", "fault", str(error))
