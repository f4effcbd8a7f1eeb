"""The checks of `doctor`, as the process that runs them sees things: the daemon, or a command."""

from ..core.config.file import load_config
from ..core.config.schema import Config
from ..core.context import Context
from ..core.domain.errors import UserError
from ..core.reports.doctor import Check, check_config_file, run_checks
from ..core.review.chat_state import review_chat
from .telegram.client import ANONYMOUS_ADMIN
from .telegram.pairing import connected


def checked_config() -> tuple[Config, Check]:
    """The config as it is on disk, or else the defaults."""
    try:
        config = load_config()
    except UserError as error:
        return Config(), Check("config", "fault", str(error))
    return config, check_config_file(config)


async def all_checks(ctx: Context) -> list[Check]:
    on_disk, config = checked_config()
    checks = [config]
    if config.level != "fault" and on_disk != ctx.config:
        text = "It has changed since the daemon started. `signkeeper service install` restarts it."
        checks.append(Check("config", "note", text))
    if ctx.config.telegram or config.level != "fault":
        checks.append(await check_telegram(ctx))
    told = {check.text for check in checks}  # `status` has the problem with Telegram too.
    return checks + [check for check in await run_checks(ctx) if check.text not in told]


async def check_telegram(ctx: Context) -> Check:
    """This must not ask for updates, which would take them away from a running daemon."""
    if not (settings := ctx.config.telegram):
        return Check("telegram", "note", "Not set up. Run `signkeeper init`.")
    try:
        async with connected(settings.token, settings.api_url) as bot:
            await bot.send_chat_action(await review_chat(ctx, settings), "typing")
    except UserError as error:
        return Check("telegram", "fault", str(error))
    if ANONYMOUS_ADMIN in settings.reviewers:
        text = (
            f"The reviewer {ANONYMOUS_ADMIN} stands for every anonymous admin, and cannot tap. "
            "Take it out of the config, and add each person with `signkeeper init --reviewer`."
        )
        return Check("telegram", "fault", text)
    return Check("telegram", "ok", f"@{bot.username} can reach the chat")
