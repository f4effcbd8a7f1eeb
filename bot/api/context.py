"""What the routes share with the rest of the daemon."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from ...core.keeper import Keeper
from ..bell import Bell


@dataclass(frozen=True)
class Context:
    keeper: Keeper
    bell: Bell
    upkeep: asyncio.Lock  # held by whoever scans
    closing: asyncio.Event = field(default_factory=asyncio.Event)

    @asynccontextmanager
    async def scanning(self) -> AsyncIterator[Keeper]:
        async with self.upkeep:
            yield self.keeper
        self.bell.ring()


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Shared = Annotated[Context, Depends(_context)]
