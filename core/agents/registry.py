"""The list of agents. The rest of signkeeper asks here, and names no agent itself."""

import os
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

from ..domain.session import AgentId
from ..text.files import real_path
from ..text.snapshot import once_per_snapshot
from .base import Agent

# Modules of this package, in the order in which they are shown. The first is the default agent.
_MODULES = ("claude", "codex", "gemini", "opencode", "copilot", "pi", "qwen", "droid", "cline")


@cache
def all_agents() -> tuple[Agent, ...]:
    # Imported at first use, so that a command that needs no agent starts sooner.
    return tuple(import_module(f".{module}", __package__).AGENT for module in _MODULES)


def default_agent() -> Agent:
    """The agent to write for when nothing shows which ones a project uses."""
    return all_agents()[0]


def agent_name(agent_id: AgentId) -> str:
    """The name that people know, such as "Claude Code". Empty for a build agent's log."""
    return next((agent.name for agent in all_agents() if agent.id == agent_id), "")


def agent_names(agent_ids: Iterable[AgentId]) -> str:
    """Such as "Codex, Pi and Cline"."""
    *others, last = map(agent_name, agent_ids)
    return f"{', '.join(others)} and {last}" if others else last


def deletes_on_rewind(agent_id: AgentId) -> bool:
    return any(agent.deletes_on_rewind for agent in all_agents() if agent.id == agent_id)


def agent_variables() -> list[str]:
    """The environment variables that say where the agents keep their files."""
    return [variable for agent in all_agents() for variable in agent.variables]


def transcript_folders() -> dict[AgentId, list[Path]]:
    """The folders to look in, whether or not they exist."""
    return {agent.id: agent.transcript_folders() for agent in all_agents()}


def default_file_names() -> list[str]:
    """Each agent's usual instruction file, such as CLAUDE.md."""
    return list(dict.fromkeys(agent.default_file for agent in all_agents()))


def is_personal_file(path: Path) -> bool:
    return any(path.name == agent.personal_file for agent in all_agents() if agent.personal_file)


def is_global_file(path: Path) -> bool:
    """Whether some agent loads this file in every project. `path` must have its links resolved."""
    # Resolving is slow, and changes a file's name only if the file itself is a link.
    alike = (file for file, is_link in _global_files() if is_link or file.name == path.name)
    return path in map(real_path, alike)


@once_per_snapshot
def _global_files() -> list[tuple[Path, bool]]:
    files = (agent.global_file() for agent in all_agents())
    return [(file, os.path.islink(file)) for file in files]  # noqa: PTH114
