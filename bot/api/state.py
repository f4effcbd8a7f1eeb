"""What the routes share with the rest of the daemon."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from ...core.context import Context
from ..wakeup import Wakeup


@dataclass(frozen=True)
class ApiState:
    ctx: Context
    wakeup: Wakeup
    upkeep: asyncio.Lock  # held by whoever scans
    closing: asyncio.Event = field(default_factory=asyncio.Event)

    @asynccontextmanager
    async def scanning(self) -> AsyncIterator[Context]:
        async with self.upkeep:
            yield self.ctx
        self.wakeup.notify()


async def _context(request: Request) -> ApiState:
    context: ApiState = request.app.state.context
    return context


Shared = Annotated[ApiState, Depends(_context)]
