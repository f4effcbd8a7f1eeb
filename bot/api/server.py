"""Serving the API on loopback, as one task of the daemon."""

import asyncio
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from ...core.context import Context
from ...core.domain.errors import UserError
from ..wakeup import Wakeup
from . import events, knowledge, proposals, reports
from .errors import add_error_handlers, documented_errors
from .guard import Guard
from .state import ApiState

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
GRACE_SECONDS = 2  # for requests under way at shutdown


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The daemon handles signals, so uvicorn must not."""
        yield


async def serve_api(ctx: Context, port: int, wakeup: Wakeup, scan_lock: asyncio.Lock) -> None:
    """Runs until it is cancelled."""
    api = ApiState(ctx, wakeup, scan_lock)
    config = uvicorn.Config(
        _application(api),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Server(config)
    with _listen(port) as listener:
        log.info("The API is at http://%s:%d/api/sia.", LOOPBACK, port)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            await asyncio.shield(serving)
        finally:
            api.closing.set()
            wakeup.notify()  # wakes the event streams, which then end
            server.should_exit = True
            await serving


def _application(api: ApiState) -> FastAPI:
    app = FastAPI(
        title="signkeeper",
        version=version("signkeeper"),
        # Both of these pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # This only describes the token. The guard checks it, before any body is read.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses=documented_errors(400, 401, 413, 422, 503),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.api = api
    for part in (knowledge, proposals, reports, events):
        app.include_router(part.router, prefix="/api/sia")
    app.add_middleware(Guard, token=api.ctx.config.api.token)
    add_error_handlers(app)
    return app


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise UserError(
            f"The API cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Stop what uses it, or choose another `port` under [api] in the config."
        ) from None
    # asyncio does not set this on a socket that we pass in, and each answer would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
