"""Which instruction files are audited, and who loads each."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from pathlib import Path

from ..agents.base import Agent
from ..agents.loading import WorkingFolder, with_imports
from ..agents.registry import all_agents
from ..domain.errors import UserError
from ..domain.project import Project
from ..domain.session import AgentId
from ..instructions import files, generators, targets
from ..text.files import real_path
from ..text.snapshot import snapshot
from .passages import Document

# An instruction file in such a folder is test data, or came with someone else's work.
_NOT_OURS = re.compile(
    r"(?i)(?:^|/)(?:_*(?:test-?)?fixtures?_*|testdata|examples?|samples?|(?:[\w-]+[-_])?templates?"
    r"|skills|vendor|third[-_]party|node_modules)/"
)


@snapshot()
def read_documents(
    project: Project, agent_ids: Collection[AgentId]
) -> tuple[list[Document], list[str]]:
    """The project's files and then the user's own, and why any could not be read."""
    root = real_path(project.root)
    agents = targets.project_agents(root, agent_ids)
    own = {agent.id: _own_files(agent) for agent in agents}
    at_start = {
        agent.id: [*agent.loaded_files(WorkingFolder(root, root)), *own[agent.id]]
        for agent in agents
    }
    documents, problems = [], []
    for path in dict.fromkeys(chain(_project_files(root, agents), *own.values())):
        folder = targets.folder_served(root, path)
        if _NOT_OURS.search(f"{folder}/"):
            continue
        try:
            text = files.read(path)
        except UserError as error:
            problems.append(str(error).replace(", so nothing was changed", ", so it was skipped"))
            continue
        if not (text and text.strip()):
            continue
        if targets.behind_link(root, path):
            continue
        target = targets.describe(root, path, list(at_start))
        if any(path in paths for paths in own.values()) and not path.is_relative_to(root):
            unseen_by = tuple(agent for agent, paths in own.items() if path not in paths)
            target = targets.Target(path, "global", unseen_by)
        is_rule_file = any(path in agent.rule_files(WorkingFolder(root, root)) for agent in agents)
        loaded_by = at_start.keys() - set(target.unseen_by)
        if is_rule_file and not loaded_by:  # It has `paths:`, and loads with a matching file.
            loaded_by = {agent.id for agent in agents if agent.rules_folder}
        if not (loaded_by or _is_loaded_by_any(root, path, folder)):
            continue
        documents.append(
            Document(
                path=path,
                name=project.label(path),
                text=text,
                scope=target.scope,
                folder=folder,
                agents=frozenset(loaded_by),
                always_loaded=any(path in paths for paths in at_start.values()),
                generator=generators.tool_that_writes(root, path, text),
            )
        )
    return documents, problems


def _project_files(root: Path, agents: list[Agent]) -> list[Path]:
    """With the personal files beside them, which git ignores."""
    listed = targets.instruction_files(root)
    names = [agent.personal_file for agent in agents if agent.personal_file]
    personal = (real_path(path.parent / name) for path in listed for name in names)
    return [*listed, *(path for path in personal if path.is_relative_to(root))]


def _own_files(agent: Agent) -> list[Path]:
    """The user's files for all projects, and the Markdown that its own imports from its folder."""
    file, *others = map(real_path, agent.global_files())
    found = with_imports(file.parent, [file], agent.imports) if agent.imports else []
    return [file, *others, *(path for path in found[1:] if path.suffix.lower() == ".md")]


def _is_loaded_by_any(root: Path, path: Path, folder: str) -> bool:
    """An agent that has no session here may be a teammate's."""
    with suppress(OSError):
        working = WorkingFolder(root, root / folder)
        return any(path in agent.loaded_files(working) for agent in all_agents())
    return False
