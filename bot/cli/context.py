"""Giving a command its `Context`, and naming the reviewer at the terminal."""

import asyncio
import getpass
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import wraps
from typing import Concatenate, ParamSpec

from ...core.context import Context, open_context
from ...core.domain.errors import StoreError
from ...core.projects import current_project_if_any
from ...core.repositories import follow_repositories
from .. import logs

P = ParamSpec("P")


def with_context(command: Callable[Concatenate[Context, P], Awaitable[None]]) -> Callable[P, None]:
    async def opened(*args: P.args, **kwargs: P.kwargs) -> None:
        async with open_context() as ctx:
            logs.set_up(ctx.scrub)
            with suppress(StoreError):  # A command that only reads still works on a full disk.
                await follow_repositories(ctx, current_project_if_any())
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
