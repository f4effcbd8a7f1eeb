"""Running a command's coroutine with the store open."""

import asyncio
import getpass
from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec

import click

from ...core.keeper import Keeper, open_keeper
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


def with_keeper(command: Callable[Concatenate[Keeper, P], Awaitable[None]]) -> Callable[P, None]:
    async def opened(*args: P.args, **kwargs: P.kwargs) -> None:
        async with open_keeper() as keeper:
            logs.set_up(keeper.scrub)
            await command(keeper, *args, **kwargs)

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        asyncio.run(opened(*args, **kwargs))

    return run


def reviewer() -> str:
    try:
        return f"{getpass.getuser()} (terminal)"
    except (KeyError, OSError):  # a container's user may have no name
        return "the terminal"
