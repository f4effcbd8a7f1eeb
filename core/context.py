"""What every use case works with: the store, the settings and the clock."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from .config.file import load_config
from .config.locations import state_folder
from .config.schema import Config
from .domain.errors import StoreError
from .store import state
from .store.database import Store, open_store
from .text.redact import scrub

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Context:
    store: Store
    config: Config
    now: Clock
    folder: Path

    def scrub(self, text: str) -> str:
        return scrub(text, self.config.secrets)

    async def report(self, topic: str, trouble: str) -> None:
        """Keep what is wrong for `status` to show. An empty text says that it is over."""
        key, trouble = state.PROBLEM_PREFIX + topic, self.scrub(trouble)
        # The trouble may be the store itself; the log has it then.
        with suppress(StoreError):
            if await state.get(self.store.read, key) != trouble:
                async with self.store.transaction() as db:
                    await state.put(db, key, trouble)


@asynccontextmanager
async def open_context(
    config: Config | None = None, *, clock: Clock = system_clock, folder: Path | None = None
) -> AsyncIterator[Context]:
    config, folder = config or load_config(), folder or state_folder()
    async with open_store(folder / "signkeeper.db") as store:
        yield Context(store, config, clock, folder)
