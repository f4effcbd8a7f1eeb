"""What signkeeper has put on this machine, and how to take each part off.

To have `uninstall` remove something more, write a function that yields a `Removal` for it, and add
that function to `INTEGRATIONS`. It must only look, and must work without a config or a database.
"""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...core.agents.base import Plugin
from ...core.agents.registry import all_agents
from ...core.config.locations import DATABASE, config_file, execution_logs, state_folder
from ...core.domain.errors import UserError
from ...core.guards.index import INDEX, MISSED
from ...core.guards.settings import OWN_KEYS, agents_here
from ...core.learn import crashes
from .service import installed_service, remove_service, try_command

_DATABASE_FILES = [DATABASE + suffix for suffix in ("", "-wal", "-shm", "-journal")]
# Only these are deleted, since SIGNKEEPER_HOME may be a folder that holds other things too.
STATE_FILES = (
    *_DATABASE_FILES,
    INDEX,
    MISSED,
    OWN_KEYS.format("*"),
    "migrate.lock",
    "daemon.lock",
    "daemon.log",
    crashes.PREFIX + "[0-9a-f]" * 24,
    "apply-[0-9]*.lock",
)
EVENT_LOG = "[0-9a-f]" * 32 + ".jsonl"


@dataclass(frozen=True)
class Removal:
    what: str  # completes "This will remove…"
    remove: Callable[[], object]  # raises `UserError` or `OSError`, and then has damaged nothing


def service() -> Iterator[Removal]:
    if found := installed_service():
        yield Removal(f"the background service: {found.path}", partial(remove_service, found))


def plugin() -> Iterator[Removal]:
    """Its hook starts a scan after each session, which would make a new database."""
    for agent in all_agents():
        for found in agent.installed_plugins():
            if not found.project or Path(found.project).is_dir():
                where = f" in {found.project}" if found.project else ""
                what = f"the {agent.name} plugin {found.name}{where}, with its hook"
                yield Removal(what, partial(_remove_plugin, found))


def _remove_plugin(found: Plugin) -> None:
    # The agent edits its own settings, so we cannot get them wrong.
    if failure := try_command(found.uninstall, folder=found.project or None):
        command = shlex.join(found.uninstall)
        raise UserError(f"`{command}` failed: {failure}. Remove it with /plugin.")


def guard_hooks() -> Iterator[Removal]:
    for settings in agents_here():
        if settings.has_our_hook():
            yield Removal(f"the guards' hook in {settings.agent}: {settings.path}", settings.remove)


# What makes other programs start signkeeper. These go first, so that nothing starts it again.
INTEGRATIONS: tuple[Callable[[], Iterable[Removal]], ...] = (service, plugin, guard_hooks)


def own_files() -> Iterator[Removal]:
    config, folder = config_file(), state_folder()
    if config.is_symlink():
        what = f"the link {config}. Your file {config.resolve()} stays, with any token in it"
        yield Removal(what, partial(_delete, [config]))
    elif config.exists():
        yield Removal(f"the config, with its tokens: {config}", partial(_delete, [config]))
    if _state_files(folder):
        what = f"the database, with every lesson and verdict, and the logs: in {folder}"
        yield Removal(what, lambda: _delete(_state_files(folder)))


def _state_files(folder: Path) -> list[Path]:
    files = [file for pattern in STATE_FILES for file in folder.glob(pattern)]
    return [*execution_logs(folder).glob(EVENT_LOG), *files]


def _delete(files: list[Path]) -> None:
    """The files, and their folders if that leaves them empty."""
    for file in files:
        file.unlink(missing_ok=True)
    for folder in dict.fromkeys(file.parent for file in files):
        with suppress(OSError):
            folder.rmdir()
