"""Which file a sign goes to, and which files it may never go to."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from posixpath import basename, dirname
from typing import Literal

from ..agents.base import Agent
from ..agents.loading import (
    AGENTS_MD,
    WorkingFolder,
    has_content,
    is_file,
    only_imports,
    read_or_empty,
    with_imports,
)
from ..agents.registry import (
    all_agents,
    default_agent,
    default_file_names,
    is_global_file,
    is_personal_file,
)
from ..domain.errors import UserError
from ..domain.session import AgentId
from ..text.files import real_path
from ..text.snapshot import once_per_snapshot, snapshot
from . import git
from .signs import marked_signs

Scope = Literal["project", "folder", "personal", "global"]
TO_REACH_ALL = "To reach all agents, keep your rules in AGENTS.md, and import it in the others."

# For a project without git, whose folders have to be walked to find its instruction files.
_SKIPPED_FOLDERS = {"node_modules", "vendor", "venv", "target", "dist", "build", "__pycache__"}
_MAX_FOLDERS = 20_000


@dataclass(frozen=True)
class Target:
    """An instruction file that a sign could go to."""

    path: Path
    scope: Scope
    unseen_by: tuple[AgentId, ...] = ()  # The project's agents that do not load it.


@snapshot()
def choose(
    root: Path, folder: str, agent_ids: Collection[AgentId], needed_by: AgentId | None = None
) -> Target:
    """The shared file that most of the agents load, preferring one in `folder`.

    If none reaches them all, it is one that reaches `needed_by`.
    """
    root = real_path(root)
    agents = project_agents(root, agent_ids)
    targets = _shared_targets(root, _folder_or_root(root, folder), agents)
    targets.sort(key=lambda target: needed_by in target.unseen_by)
    # If no file will do, the usual one is named anyway, so that the card can say what is wrong.
    usual = root / agents[0].preferred_file(root)
    return targets[0] if targets else _target(root, usual, root, agents)


@snapshot()
def own_file(root: Path, agent_ids: Collection[AgentId], needed_by: AgentId | None) -> Target:
    """The person's file for all projects: that of the agent which needs the sign, or the first."""
    agents = project_agents(real_path(root), agent_ids)
    agent = next((agent for agent in agents if agent.id == needed_by), agents[0])
    return describe(root, agent.global_file(), agent_ids)


@snapshot()
def alternatives(root: Path, folder: str, agent_ids: Collection[AgentId]) -> list[Target]:
    """Every file that a person might pick, starting with the one that `choose` gives."""
    root = real_path(root)
    agents = project_agents(root, agent_ids)
    shared = _shared_targets(root, _folder_or_root(root, folder), agents)
    personal = [root / agent.personal_file for agent in agents if agent.personal_file]
    private = [*_valid_targets(root, personal, agents), *(agent.global_file() for agent in agents)]
    ids = [agent.id for agent in agents]
    paths = map(real_path, private)
    return list(dict.fromkeys([*shared, *(describe(root, path, ids) for path in paths)]))


@snapshot()
def global_files(root: Path, agent_ids: Collection[AgentId]) -> list[Path]:
    """The files for all projects that this project's agents load."""
    files = (real_path(agent.global_file()) for agent in project_agents(real_path(root), agent_ids))
    return list(filter(is_file, dict.fromkeys(files)))


@snapshot()
def folder_served(root: Path, path: Path) -> str:
    """The subfolder that a file gives instructions for, or "" if it is for the whole project."""
    root = real_path(root)
    folder = _folder_served(root, path)
    return "" if folder == root else folder.relative_to(root).as_posix()


@snapshot()
def describe(root: Path, path: Path, agent_ids: Collection[AgentId]) -> Target:
    """A file's scope, and which of the agents do not load it."""
    root = real_path(root)
    path = real_path(root / path)
    agents = project_agents(root, agent_ids)
    if is_global_file(path):
        unseen = (agent.id for agent in agents if path not in map(real_path, agent.global_files()))
        return Target(path, "global", tuple(unseen))
    return _target(root, path, _folder_served(root, path), agents)


def is_loaded(root: Path, path: Path, agent_id: AgentId, started_in: str) -> bool:
    """Whether a session that was started in this subfolder, or "" for the root, gets the file."""
    target, root = describe(root, path, [agent_id]), real_path(root)
    agent = project_agents(root, [agent_id])[0]
    if target.scope == "global" or agent.loads_subfolder_files:
        return not target.unseen_by
    working = WorkingFolder(root, root / started_in, planned_file=target.path)
    return target.path in agent.loaded_files(working)


def empty_file_hiding(root: Path, target: Target) -> Path | None:
    """An empty file beside the target that an agent loads in its place."""
    folder = target.path.parent
    for agent in project_agents(root, target.unseen_by):
        named = {folder / name for name in agent.file_names(root)}
        for file in named.intersection(agent.loaded_files(WorkingFolder(folder, folder))):
            if is_file(file) and not has_content(file):
                return file
    return None


@snapshot()
def resolve_for_adding(
    root: Path, path: str | Path, agent_ids: Collection[AgentId] = (), *, allow_global: bool = False
) -> Path:
    """Like `resolve`, but also refuses a file whose creation would hide another from an agent."""
    target = resolve(root, path, allow_global=allow_global)
    if is_global_file(target) or has_content(target):
        return target
    root, default = real_path(root), default_agent()
    # The agent whose file it is counts too, since a teammate may use it.
    owner = next(
        (agent for agent in all_agents() if target.name in agent.file_names(root)), default
    )
    for agent in dict.fromkeys([owner, *project_agents(root, agent_ids)]):
        if hidden := agent.file_hidden_by(target, lambda: _find_by_name(root)):
            importing = f", or create a {default.default_file} that imports it (@{AGENTS_MD})"
            raise UserError(
                f"Writing {target.name} would stop {agent.name} from loading {hidden}. "
                f"Put the sign in {hidden.name}{importing if agent is default else ''}."
            )
    return target


@snapshot()
def resolve(root: Path, path: str | Path, *, allow_global: bool = False) -> Path:
    """The real instruction file behind a path that a person or a backlog gave.

    For a folder, that is the file that `choose` picks. Raises `UserError` for any other file.
    """
    root = real_path(root)
    example = default_agent().default_file
    if not str(path).isprintable():
        raise UserError(f"{str(path)!r} is not a file name. Name a file such as {example}.")
    given = root / (Path.home() / str(path)[2:] if str(path).startswith("~/") else path)
    target = real_path(given)
    if allow_global and is_global_file(target):
        return target
    if not target.is_relative_to(root):
        linked = Path(os.path.normpath(given)).is_relative_to(root)
        where = "is reached through a link that leaves" if linked else "is outside"
        raise UserError(f"{path} {where} the project. Name an instruction file in {root}.")
    if _under_git(root, target):
        raise UserError(f"{path} is under .git. Name an instruction file such as {example}.")
    if _is_folder(target) and target.name not in _base_names(root):
        return resolve(root, choose(root, str(target), ()).path)
    if not _is_instruction_file(root, given, target):
        *names, last = default_file_names()
        raise UserError(
            f"{path} is not an instruction file. Name a {', '.join(names)} or {last}, "
            f"a Markdown file that one imports or that is in {default_agent().rules_folder}/, "
            "or a folder that exists."
        )
    return target


def behind_link(root: Path, path: Path) -> Path | None:
    """Where a link leads that git has checked out as a plain file (`core.symlinks=false`)."""
    # Such a file holds one path. The first release may have added signs below that.
    first, _, rest = read_or_empty(path).strip().partition("\n")
    if not (first and first.isprintable()) or (rest and not first.endswith(".md")):
        return None
    name = git.name_in(root, path)
    is_link = name and git.index_entry(root, name).is_link
    return real_path(path.parent / first) if is_link else None


@snapshot()
def instruction_files(root: Path) -> list[Path]:
    """The project's instruction files, with links resolved, the shallowest first."""
    root = real_path(root)
    paths = {real_path(path) for path in (*_find_by_name(root), *_rule_files(root))}
    paths |= {path for path in with_imports(root, paths) if path.suffix.lower() == ".md"}
    inside = (path for path in paths if path.is_relative_to(root) and not _under_git(root, path))
    return sorted(filter(Path.is_file, inside), key=lambda path: (len(path.parts), path))


@snapshot()
def loaded_text(root: Path, target: Path) -> str:
    """Everything that the project already tells an agent that loads `target`."""
    root = real_path(root)
    target = real_path(root / target)
    folders = [root, *(folder for folder in target.parents if root in folder.parents)]
    names = sorted(_file_names(root), key=dirname)
    paths = [folder / name for folder in folders for name in names]
    paths += _rule_files(root)
    inside = [path for path in map(real_path, paths) if path.is_relative_to(root)]
    return "\n\n".join(filter(None, map(read_or_empty, with_imports(root, [*inside, target]))))


def project_agents(root: Path, agent_ids: Collection[AgentId]) -> list[Agent]:
    """The agents with these ids. If there are none, the agents whose files the project has."""
    known = [agent for agent in all_agents() if agent.id in agent_ids]
    return known or _by_files(root) or [default_agent()]


@once_per_snapshot
def _by_files(root: Path) -> list[Agent]:
    """A file is evidence only of the first agent that loads it."""
    agents, explained = [], set()
    for agent in all_agents():
        files = list(filter(has_content, agent.loaded_files(WorkingFolder(root, root))))
        if files and files[0] not in explained:
            agents.append(agent)
            explained.update(files)
    return agents


def _shared_targets(root: Path, folder: Path, agents: list[Agent]) -> list[Target]:
    """The files in the root and in `folder` that at least one agent loads, the best first."""
    targets = [
        _target(root, path, place, agents)
        for place in dict.fromkeys([root, folder])
        for path in _valid_targets(root, _candidates(root, place, agents), agents)
    ]
    by_path: dict[Path, Target] = {}
    for target in targets:
        if len(target.unseen_by) < len(agents):
            # A folder's file that is a link to the root's file counts as the root's.
            by_path.setdefault(target.path, target)
    return sorted(by_path.values(), key=_rank)


def _rank(target: Target) -> tuple[int, bool, bool, bool]:
    """Best is a file that most agents load; then a folder's; then one with rules of its own."""
    path = target.path
    return (
        len(target.unseen_by),
        target.scope != "folder",
        only_imports(path),
        not has_content(path),
    )


def _candidates(root: Path, folder: Path, agents: list[Agent]) -> list[Path]:
    """The files that may be created in a folder, then the other shared files that it has."""
    first = [agents[0].default_file] if agents[0] is default_agent() else []
    creatable = [*first, AGENTS_MD, *(agent.preferred_file(root) for agent in agents)]
    others = (folder / name for name in _file_names(root))
    existing = [path for path in others if not is_personal_file(path) and is_file(path)]
    return [*(folder / name for name in creatable), *existing]


def _valid_targets(root: Path, paths: list[Path], agents: list[Agent]) -> list[Path]:
    valid = []
    for path in dict.fromkeys(paths):
        with suppress(UserError):
            valid.append(resolve_for_adding(root, path, [agent.id for agent in agents]))
    return valid


def _target(root: Path, path: Path, folder: Path, agents: list[Agent]) -> Target:
    working = WorkingFolder(root, folder, planned_file=path)
    # Some agents load a subfolder's file only when they are started there. If the file already
    # exists, assume that they are.
    is_new_in_subfolder = folder != root and not has_content(path)
    unseen_by = tuple(
        agent.id
        for agent in agents
        if path not in agent.loaded_files(working)
        or (is_new_in_subfolder and not agent.loads_subfolder_files)
    )
    if is_personal_file(path):
        return Target(path, "personal", unseen_by)
    return Target(path, "project" if folder == root else "folder", unseen_by)


def _folder_served(root: Path, path: Path) -> Path:
    """The folder that a file gives instructions for: `api` for `api/.claude/CLAUDE.md`."""
    root_files = (real_path(root / name) for name in _file_names(root))
    if not path.is_relative_to(root) or path in root_files or _is_rule_file(root, path):
        return root
    if path in with_imports(root, (root / name for name in _file_names(root))):
        return root
    return path.parent.parent if path.parent.name in _agent_folders(root) else path.parent


def _folder_or_root(root: Path, folder: str) -> Path:
    path = real_path(root / folder) if folder.isprintable() else root
    usable = path.is_relative_to(root) and _is_folder(path) and not _under_git(root, path)
    return path if usable else root


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # A name that is too long, say.
        return False


def _under_git(root: Path, path: Path) -> bool:
    return ".git" in (part.lower() for part in path.relative_to(root).parts)


@once_per_snapshot
def _file_names(root: Path) -> list[str]:
    """Every instruction file that some agent looks for in a folder, relative to that folder."""
    return list(dict.fromkeys(name for agent in all_agents() for name in agent.file_names(root)))


def _base_names(root: Path) -> list[str]:
    return list(dict.fromkeys(map(basename, _file_names(root))))


def _agent_folders(root: Path) -> set[str]:
    """Subfolders such as `.claude`, whose instruction file applies to the folder above."""
    return set(filter(None, map(dirname, _file_names(root))))


@once_per_snapshot
def _rule_files(root: Path) -> list[Path]:
    return [path for agent in all_agents() for path in agent.rule_files(WorkingFolder(root, root))]


def _is_rule_file(root: Path, path: Path) -> bool:
    """Whether it is, or would be, in a folder of rules such as `.claude/rules`."""
    working = WorkingFolder(root, root, planned_file=path)
    return any(path in agent.rule_files(working) for agent in all_agents())


def _is_instruction_file(root: Path, given: Path, target: Path) -> bool:
    """True if it has an instruction file's name, or is other Markdown that an agent loads."""
    names = _base_names(root)
    if target.name in names:
        return True
    return target.suffix.lower() == ".md" and (
        given.name in names
        or _is_rule_file(root, target)
        or target in with_imports(root, _find_by_name(root))
        or any(behind_link(root, path) == target for path in _find_by_name(root))
        # Its signs can be undone even after the import has gone.
        or bool(marked_signs(read_or_empty(target)))
    )


@once_per_snapshot
def _find_by_name(root: Path) -> list[Path]:
    """The paths in the project that have an instruction file's name, with links unresolved.

    One that does not exist is left out of a sparse checkout.
    """
    names = _base_names(root)
    # The root's files count even if git ignores them, as it usually does a personal file.
    found = [root / name for name in _file_names(root) if os.path.lexists(root / name)]
    if git.git_folder(root):
        patterns = [f":(glob)**/{name}" for name in names]
        listed = git.run(root, "ls-files", "-zco", "--exclude-standard", "--", *patterns)
        if listed.ok:
            tracked = listed.names
            if not all(os.path.lexists(root / name) for name in tracked):
                deleted = git.run(root, "ls-files", "-zd", "--", *patterns).names
                tracked = [name for name in tracked if name not in deleted]
            return [*found, *(root / name for name in tracked)]
    agent_folders = _agent_folders(root)
    for folder, subfolders, files in islice(os.walk(root), _MAX_FOLDERS):
        subfolders[:] = [
            name for name in subfolders if name in agent_folders or not _is_skipped(name)
        ]
        found += [Path(folder, name) for name in files if name in names]
    return found


def _is_skipped(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _SKIPPED_FOLDERS
