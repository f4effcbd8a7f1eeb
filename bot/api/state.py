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
    scan_lock: asyncio.Lock  # shared with the daemon's jobs, so that only one scan runs at a time
    closing: asyncio.Event = field(default_factory=asyncio.Event)

    @asynccontextmanager
    async def scanning(self) -> AsyncIterator[Context]:
        async with self.scan_lock:
            yield self.ctx
        self.wakeup.notify()


async def _api_state(request: Request) -> ApiState:
    api: ApiState = request.app.state.api
    return api


Api = Annotated[ApiState, Depends(_api_state)]
