"""What most functions in core work with: the store, the settings and the clock."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from .config.file import load_config
from .config.locations import DATABASE, state_folder
from .config.schema import Config, ModelSettings, SignSettings
from .domain.errors import StoreError
from .named_folders import NamedFolders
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
    folder: Path  # for the database, locks and logs
    reads_checkouts: bool = True  # false in a preview, which needs only transcripts
    named: NamedFolders = field(default_factory=NamedFolders)

    # Ask these three, and not the config, so that a setting follows its repository.

    def signs_for(self, root: Path) -> SignSettings:
        return self.config.signs_for(root, self.named.of(root))

    def wants(self, root: Path) -> bool:
        return self.config.projects.wants(root, self.named.of(root))

    def may_send(self, settings: ModelSettings, root: Path) -> bool:
        """False for a project of which nothing may be sent to the model."""
        return self.wants(root) and all(map(settings.wants, (root, *self.named.of(root))))

    def scrub(self, text: str) -> str:
        return scrub(text, self.config.secrets)

    async def report(self, topic: str, problem: str) -> None:
        """Store a problem for `status` to show. An empty text clears it."""
        key, problem = state.PROBLEM_PREFIX + topic, self.scrub(problem)
        # If the problem is the store itself, only the log has it.
        with suppress(StoreError):
            if await state.get(self.store.read, key) != problem:
                async with self.store.transaction() as db:
                    await state.put(db, key, problem)


@asynccontextmanager
async def open_context(
    config: Config | None = None, *, clock: Clock = system_clock, folder: Path | None = None
) -> AsyncIterator[Context]:
    config, folder = config or load_config(), folder or state_folder()
    async with open_store(folder / DATABASE, config.secrets) as store:
        ctx = Context(store, config, clock, folder)
        with suppress(StoreError):  # `doctor` must get to say what is damaged.
            await ctx.named.load(store.read)
        yield ctx
