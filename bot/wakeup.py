"""How the daemon's parts tell each other that the store has changed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

# A command in a terminal changes the store too, and cannot ring.
LOOK_ANYWAY_SECONDS = 2.0


class Bell:
    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()
        self._rung = asyncio.Event()

    async def rings(self) -> AsyncIterator[None]:
        """Yields at once, and then whenever it is worth looking. No ring is missed meanwhile."""
        while True:
            rung = self._rung
            yield
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_ANYWAY_SECONDS):
                    await rung.wait()
