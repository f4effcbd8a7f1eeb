"""Running a command's coroutine with the store open."""

import asyncio
import getpass
from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec

import click

from ...core.context import Context, open_context
from ...core.projects import project_of
from .. import logs

P = ParamSpec("P")

project_option = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=lambda context, option, folder: folder and project_of(folder),
    metavar="FOLDER",
    help="The project that is meant.",
)


def with_context(command: Callable[Concatenate[Context, P], Awaitable[None]]) -> Callable[P, None]:
    async def opened(*args: P.args, **kwargs: P.kwargs) -> None:
        async with open_context() as ctx:
            logs.set_up(ctx.scrub)
            await command(ctx, *args, **kwargs)

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        asyncio.run(opened(*args, **kwargs))

    return run


def reviewer() -> str:
    try:
        return f"{getpass.getuser()} (terminal)"
    except (KeyError, OSError):  # a container's user may have no name
        return "the terminal"
