"""The daemon's answers to the requests of commands."""

from msgspec import json

from ..core.context import Context
from ..core.daemon_requests import Kind, Request
from ..core.reports.doctor import Check
from .checks import all_checks, check_telegram
from .environment import check_environment
from .telegram.pairing import polls


async def answer_to(ctx: Context, request: Request) -> str:
    if request.kind == Kind.POLLS:
        return await polls(ctx.config.telegram, request.argument)
    if request.kind == Kind.TELEGRAM:
        check = await check_telegram(ctx)
        return ctx.scrub(check.text) if check.level == "fault" else ""
    if request.kind == Kind.DOCTOR:
        terminal = json.decode(request.argument, type=dict[str, str])
        checks = check_environment(ctx.config, terminal) + await all_checks(ctx)
        return json.encode([_storable(ctx, check) for check in checks]).decode()
    return ""


def _storable(ctx: Context, check: Check) -> Check:
    topic, text = (part.encode(errors="replace").decode() for part in (check.topic, check.text))
    return Check(topic, check.level, ctx.scrub(text))
