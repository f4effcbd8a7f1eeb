"""Which instruction files are audited, and who loads each."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..agents.loading import WorkingFolder
from ..agents.registry import all_agents
from ..domain.errors import UserError
from ..domain.project import Project
from ..domain.session import AgentId
from ..instructions import files, generators, git, targets
from ..text.files import real_path
from .passages import Document

# An instruction file in such a folder is test data, or came with someone else's work.
_NOT_OURS = re.compile(
    r"(?i)(?:^|/)(?:_*(?:test-?)?fixtures?_*|testdata|examples?|samples?|(?:[\w-]+[-_])?templates?"
    r"|skills|vendor|third[-_]party|node_modules)/"
)


def read_documents(
    project: Project, agent_ids: Collection[AgentId]
) -> tuple[list[Document], list[str]]:
    """The project's files and then the user's own, and why any could not be read."""
    root = real_path(project.root)
    agents = targets.project_agents(root, agent_ids)
    at_start = {
        agent.id: [*agent.loaded_files(WorkingFolder(root, root)), real_path(agent.global_file())]
        for agent in agents
    }
    own = (paths[-1] for paths in at_start.values())
    documents, problems = [], []
    for path in dict.fromkeys([*targets.instruction_files(root), *own]):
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
        name = "" if "\n" in text else git.name_in(root, path)
        if name and git.index_entry(root, name).is_link:  # With `core.symlinks=false`.
            continue
        target = targets.describe(root, path, list(at_start))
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


def _is_loaded_by_any(root: Path, path: Path, folder: str) -> bool:
    """An agent that has no session here may be a teammate's."""
    with suppress(OSError):
        working = WorkingFolder(root, root / folder)
        return any(path in agent.loaded_files(working) for agent in all_agents())
    return False
