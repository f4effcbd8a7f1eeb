"""`signkeeper uninstall`."""

import asyncio
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import click

from ...core.config.file import load_config
from ...core.config.locations import DATABASE, state_folder
from ...core.config.schema import TOKEN_VARIABLE, Config
from ...core.context import open_context
from ...core.domain.errors import UserError
from ...core.instructions.unmark import remove_marks
from ...core.reports.proposals import with_pending_work
from ...core.reports.signs import files_with_marks
from ..daemon import is_running
from ..views.text import bold, count, line
from .installed import INTEGRATIONS, Removal, own_files
from .service import installed_service
from .terminal import ask, interactive, show, tell

LAST_STEP = "Remove the program as you installed it, such as with `pipx uninstall signkeeper`."


@click.command("uninstall")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. Needed when there is no terminal.")
@click.option(
    "--remove-marks", "unmark", is_flag=True, help="Leave the rules without our comments."
)
def uninstall_command(yes: bool, unmark: bool) -> None:
    """Take signkeeper off this machine, and leave your rules.

    It lists what it will remove, and asks: the service, the hooks, the config with its tokens,
    and the database. It commits nothing.
    """
    if not installed_service():
        _refuse_if_running()
    config = _config_if_readable()
    marked, unfinished = _look_in_database(config, is_needed=unmark)
    integrations = [removal for find in INTEGRATIONS for removal in find()]
    marks = [Removal(f"the marks in {path}", partial(remove_marks, path)) for path in marked]
    own = list(own_files())
    if not (integrations or own):
        show("There is nothing of signkeeper's to remove.", LAST_STEP)
        return
    _show_plan([*integrations, *(marks if unmark else []), *own], unfinished)
    if not yes:
        if not interactive():
            raise click.UsageError("Nothing was removed. With no terminal to ask at, give --yes.")
        if not _agrees("Remove all this? It cannot be undone."):
            raise click.ClickException("Nothing was removed.")
        if marks and not unmark:
            show("These have our marks, which are HTML comments:", *(f"  {p}" for p in marked))
            unmark = _agrees("Remove the marks too? Not if teammates use signkeeper there.")
    is_done = _remove(integrations)
    _refuse_if_running()
    if not (_remove(marks if unmark else []) and is_done):
        raise UserError("The config and the database were kept. Put that right, and run it again.")
    if not _remove(own):
        raise UserError("Put that right, and run it again.")
    _show_what_is_left(config, edited_files=unmark and bool(marks))


def _refuse_if_running() -> None:
    folder = state_folder()
    if (folder / "daemon.lock").exists() and is_running(folder):
        raise UserError("signkeeper is still running. Stop it, and then run this again.")


def _config_if_readable() -> Config:
    try:
        return load_config()
    except UserError:
        return Config()


def _look_in_database(config: Config, *, is_needed: bool) -> tuple[list[Path], int]:
    """The files that have marks, and how many verdicts are not yet written or committed."""

    async def look() -> tuple[list[Path], int]:
        async with open_context(config) as ctx:
            return await files_with_marks(ctx), len(await with_pending_work(ctx))

    try:
        return asyncio.run(look()) if (state_folder() / DATABASE).exists() else ([], 0)
    except UserError as error:
        if is_needed:
            raise UserError(f"{error} Or leave out --remove-marks, which needs it.") from None
        return [], 0


def _show_plan(removals: Iterable[Removal], unfinished: int) -> None:
    show(line(bold("This will remove:")), *(f"  - {removal.what}" for removal in removals))
    show("The rules in your instruction files stay.")
    if unfinished:
        changes = count(unfinished, "change")
        show(f"Not yet written or committed: {changes}. `signkeeper apply` would finish that.")


def _agrees(question: str) -> bool:
    return (ask(f"{question} [y/N]") or "").casefold() in ("y", "yes")


def _remove(removals: Iterable[Removal]) -> bool:
    """Try each one. Returns whether all were removed."""
    is_done = True
    for removal in removals:
        try:
            removal.remove()
        except (UserError, OSError) as error:
            tell(f"Could not remove {removal.what}. {error}")
            is_done = False
    return is_done


def _show_what_is_left(config: Config, *, edited_files: bool) -> None:
    show("", "Removed.")
    if edited_files:
        show("The files that lost their marks are not committed. Check them with `git diff`.")
    if os.environ.get(TOKEN_VARIABLE):
        show(f"{TOKEN_VARIABLE} is still set. Take it out of your shell's profile.")
    if config.telegram:
        show("To end the bot as well, send /deletebot to @BotFather in Telegram.")
    show(LAST_STEP)
