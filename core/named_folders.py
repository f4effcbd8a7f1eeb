"""The config names a project by a folder, and means the repository that is in it.

So each folder that a pattern has matched is remembered with its repository. The pattern then
still holds after a move, and in another clone or worktree.
"""

import asyncio
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import msgspec

from .config.schema import Config
from .domain.project import CloneState
from .instructions import repository
from .store import clones, state
from .store.database import Db, Store

_KEY = "named_folders"


class _Held(msgspec.Struct, frozen=True, order=True):
    """A folder, and a repository that it has held."""

    folder: str
    identity: str
    fingerprint: str


class NamedFolders:
    """What the store remembers, kept at hand for threads and worker processes."""

    def __init__(self) -> None:
        self._named: set[_Held] = set()
        self._clones: dict[Path, _Held] = {}

    def of(self, root: Path) -> list[Path]:
        """The other folders by which the config knows this clone's repository."""
        if not self._named:
            return []
        own = self._clones.get(root)
        own = own if own and own.fingerprint else _look_at(root)
        return [
            Path(held.folder)
            for held in sorted(self._named)
            if held.identity == own.identity != "" or held.fingerprint == own.fingerprint != ""
            if held.folder != str(root)
        ]

    def knows(self, folder: Path) -> bool:
        return any(Path(held.folder).is_relative_to(folder) for held in self._named)

    def look_at(self, config: Config, folders: Iterable[Path] = ()) -> None:
        """Add the folders that the config spells out, and those of `folders` that it matches."""
        found = map(_look_at, {*config.named_folders(), *filter(config.matches, folders)})
        known = (held for path, held in self._clones.items() if config.matches(path))
        new = {held for held in (*found, *known) if held.identity or held.fingerprint}
        self._named = self._named | new

    async def load(self, db: Db) -> None:
        self._named = await _stored(db)
        self._clones = {
            clone.path: _Held(str(clone.path), clone.identity, clone.fingerprint)
            for clone in await clones.all_clones(db)
            if clone.state != CloneState.REPLACED
        }

    async def remember(self, store: Store, config: Config, folders: Iterable[Path] = ()) -> None:
        """`folders` are repositories that are no projects, as an excluded one is not."""
        if not config.patterns:
            return
        await self.load(store.read)
        before = self._named
        await asyncio.to_thread(self.look_at, config, folders)
        if (named := self._named) != before:
            async with store.transaction() as db:
                merged = sorted(named | await _stored(db))
                await state.put(db, _KEY, msgspec.json.encode(merged).decode())


async def _stored(db: Db) -> set[_Held]:
    return msgspec.json.decode(await state.get(db, _KEY) or "[]", type=set[_Held])


def _look_at(folder: Path) -> _Held:
    return _ask_git(folder, repository.stamp(folder, with_commits=False))


@lru_cache(maxsize=1024)
def _ask_git(folder: Path, _stamp: str) -> _Held:
    return _Held(str(folder), repository.identity(folder), repository.fingerprint(folder))
