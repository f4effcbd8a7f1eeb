"""How the daemon's tasks tell each other that the store has changed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

# A command in a terminal changes the store too, and cannot notify the daemon.
POLL_SECONDS = 2.0


class Wakeup:
    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self) -> None:
        self._event.set()
        self._event = asyncio.Event()

    async def listen(self) -> AsyncIterator[None]:
        """Yields at once, then after each `notify`, and at least every POLL_SECONDS.

        A `notify` that comes while the caller is busy is not lost.
        """
        while True:
            event = self._event
            yield
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await event.wait()
