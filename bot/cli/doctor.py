"""`signkeeper doctor`: checking the installation."""

import asyncio
from dataclasses import asdict

import click
from msgspec import DecodeError, json

from ...core import daemon_requests
from ...core.context import Context, open_context
from ...core.daemon_requests import Kind
from ...core.domain.errors import UserError
from ...core.projects import current_project_if_any
from ...core.reports.doctor import Check
from ...core.repositories import follow_repositories
from ..checks import all_checks, checked_config
from ..daemon import is_running
from ..environment import fingerprints
from ..views.text import bold, line
from .options import json_option
from .service import check_service, installed_service
from .terminal import show, show_json

CHECKS_SECONDS = 120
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
    config, config_check = checked_config()
    try:
        async with open_context(config) as ctx:
            await follow_repositories(ctx, current_project_if_any())
            return await _daemons_view(ctx) + check_service(running=is_running(ctx.folder))
    except UserError as error:
        return [config_check, Check("database", "fault", str(error))]


async def _daemons_view(ctx: Context) -> list[Check]:
    """A running daemon makes the checks itself: its variables and its config may differ."""
    if not is_running(ctx.folder):
        advice = "Not running. Start it with `signkeeper service install` or `signkeeper run`."
        stopped = [] if installed_service() else [Check("daemon", "note", advice)]
        return stopped + await all_checks(ctx)
    if await daemon_requests.is_answering(ctx):
        terminal = json.encode(fingerprints(ctx.config)).decode()
        seconds = CHECKS_SECONDS + (ctx.config.model.timeout_seconds if ctx.config.model else 0)
        if answer := await daemon_requests.ask(ctx, Kind.DOCTOR, terminal, seconds=seconds):
            try:
                checks = json.decode(answer, type=list[Check])
            except DecodeError:  # It says why it could make none.
                return [Check("daemon", "fault", answer)]
            return [Check("daemon", "ok", "running; the checks below are its own"), *checks]
    text = (
        "It is running, but gave no answer, so the checks below are this terminal's. "
        "Restart it, as after an upgrade: `signkeeper service install`."
    )
    return [Check("daemon", "fault", text), *await all_checks(ctx)]
