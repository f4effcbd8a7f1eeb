"""Which file a sign goes to, and which files it may never go to."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from ..domain.errors import UserError
from ..domain.session import Agent
from . import git
from .loading import (
    AGENTS,
    CLAUDE,
    CLAUDE_FAMILY,
    GEMINI,
    OVERRIDE,
    PERSONAL,
    View,
    codex_names,
    gemini_names,
    global_files,
    has_claude_file,
    only_imports,
    real,
    speaks,
    text_of,
    with_imports,
)

Scope = Literal["project", "folder", "personal", "global"]

_READERS = (Agent.CLAUDE, Agent.CODEX, Agent.GEMINI)
_NOT_THE_PROJECTS = {"node_modules", "vendor", "venv", "target", "dist", "build", "__pycache__"}
_MOST_FOLDERS = 20_000


@dataclass(frozen=True)
class Target:
    path: Path
    scope: Scope
    unseen_by: tuple[Agent, ...] = ()


def choose(root: Path, folder: str, agents: Collection[Agent]) -> Target:
    """The shared file that most of the agents load, as near to `folder` as may be."""
    root = real(root)
    readers = _readers(root, agents)
    targets = _shared_targets(root, _folder(root, folder), readers)
    # With none, the usual file is named all the same, so that the card can say what is wrong.
    return targets[0] if targets else Target(root / _usual_name(root, readers[0]), "project")


def alternatives(root: Path, folder: str, agents: Collection[Agent]) -> list[Target]:
    """Every sensible file, the one that `choose` gives first."""
    root = real(root)
    readers = _readers(root, agents)
    shared = _shared_targets(root, _folder(root, folder), readers)
    paths = [global_files()[agent] for agent in readers]
    if Agent.CLAUDE in readers:
        paths = [*_permitted(root, [root / PERSONAL]), *paths]
    return list(dict.fromkeys([*shared, *(describe(root, path, readers) for path in paths)]))


def describe(root: Path, path: Path, agents: Collection[Agent]) -> Target:
    root = real(root)
    path = real(root / path)
    readers = _readers(root, agents)
    if path in global_files().values():
        unseen = (agent for agent in readers if global_files()[agent] != path)
        return Target(path, "global", tuple(unseen))
    return _described(root, path, _folder_served(root, path), readers)


def checked(root: Path, path: str | Path, *, allow_global: bool = False) -> Path:
    """The real file behind a target that a person or a backlog named, if a sign may go there."""
    target = located(root, path, allow_global=allow_global)
    if target not in global_files().values() and (hidden := _hidden_by(real(root), target)):
        raise UserError(
            f"Writing {target.name} would stop agents from loading {hidden}. "
            f"Put the sign in {hidden.name}, or create a {CLAUDE} that imports it (@{AGENTS})."
        )
    return target


def located(root: Path, path: str | Path, *, allow_global: bool = False) -> Path:
    """`checked`, without asking what the file would hide: enough for taking a sign out."""
    root = real(root)
    if not str(path).isprintable():
        raise UserError(f"{str(path)!r} is not a file name. Name a file such as {CLAUDE}.")
    given = root / (Path.home() / str(path)[2:] if str(path).startswith("~/") else path)
    target = real(given)
    if allow_global and target in global_files().values():
        return target
    if not target.is_relative_to(root):
        linked = Path(os.path.normpath(given)).is_relative_to(root)
        where = "is reached through a link that leaves" if linked else "is outside"
        raise UserError(f"{path} {where} the project. Name an instruction file in {root}.")
    if _under_git(root, target):
        raise UserError(f"{path} is under .git. Name an instruction file such as {CLAUDE}.")
    if _is_folder(target) and target.name not in _names(root):
        return located(root, choose(root, str(target), ()).path)
    if not _is_instruction_file(root, given, target):
        raise UserError(
            f"{path} is not an instruction file. Name a {CLAUDE}, {AGENTS} or {GEMINI}, "
            "or a folder that exists."
        )
    return target


def instruction_files(root: Path) -> list[Path]:
    """The project's instruction files, links followed, the shallowest first."""
    root = real(root)
    paths = {real(path) for path in _named_files(root)}
    inside = (path for path in paths if path.is_relative_to(root) and not _under_git(root, path))
    return sorted(filter(Path.is_file, inside), key=lambda path: (len(path.parts), path))


def loaded_text(root: Path, target: Path) -> str:
    """What the project already tells an agent that reads `target`."""
    root = real(root)
    target = real(root / target)
    folders = [root, *(folder for folder in target.parents if root in folder.parents)]
    paths = [folder / name for folder in folders for name in (*_names(root), *CLAUDE_FAMILY)]
    with suppress(OSError):
        paths += sorted((root / ".claude" / "rules").rglob("*.md"))
    inside = [path for path in map(real, paths) if path.is_relative_to(root)]
    return "\n\n".join(filter(None, map(text_of, with_imports(root, [*inside, target]))))


def _readers(root: Path, agents: Collection[Agent]) -> list[Agent]:
    """The agents to write for: those named or, failing that, those whose files exist."""
    if named := [agent for agent in _READERS if agent in agents]:
        return named
    readers = []
    claude_loads = [path for path in View(root, root).loaded_by(Agent.CLAUDE) if speaks(path)]
    if claude_loads:
        readers.append(Agent.CLAUDE)
    for agent in (Agent.CODEX, Agent.GEMINI):
        if any(path not in claude_loads for path in View(root, root).loaded_by(agent)[:1]):
            readers.append(agent)
    return readers or [Agent.CLAUDE]


def _shared_targets(root: Path, folder: Path, readers: list[Agent]) -> list[Target]:
    targets = [
        _described(root, path, place, readers)
        for place in dict.fromkeys([root, folder])
        for path in _permitted(root, _candidates(root, place, readers))
    ]
    seen: dict[Path, Target] = {}
    for target in targets:
        if len(target.unseen_by) < len(readers):
            # A folder's file may be a link to the root's, and is then the root's.
            seen.setdefault(target.path, target)
    return sorted(seen.values(), key=_rank)


def _rank(target: Target) -> tuple[int, bool, bool, bool]:
    path = target.path
    return len(target.unseen_by), target.scope != "folder", only_imports(path), not speaks(path)


def _candidates(root: Path, folder: Path, readers: list[Agent]) -> list[Path]:
    usual = [folder / name for name in (CLAUDE, AGENTS, _usual_name(root, readers[-1]))]
    others = [folder / name for name in (f".claude/{CLAUDE}", *_names(root)) if name != PERSONAL]
    return [*usual, *filter(speaks, others)]


def _usual_name(root: Path, agent: Agent) -> str:
    if agent == Agent.GEMINI:
        return gemini_names(root)[0]
    return AGENTS if agent == Agent.CODEX else CLAUDE


def _permitted(root: Path, paths: list[Path]) -> list[Path]:
    permitted = []
    for path in dict.fromkeys(paths):
        with suppress(UserError):
            permitted.append(checked(root, path))
    return permitted


def _described(root: Path, path: Path, folder: Path, readers: list[Agent]) -> Target:
    view = View(root, folder, written=path)
    unseen = {agent for agent in readers if path not in view.loaded_by(agent)}
    if folder != root and not speaks(path):
        # Codex loads a folder's file only when started there; one that exists suggests that it is.
        unseen.add(Agent.CODEX)
    scope: Scope = "project" if folder == root else "folder"
    if path.name == PERSONAL:
        scope = "personal"
    return Target(path, scope, tuple(agent for agent in readers if agent in unseen))


def _folder_served(root: Path, path: Path) -> Path:
    the_roots = (real(root / name) for name in (*_names(root), *CLAUDE_FAMILY))
    if not path.is_relative_to(root) or path in the_roots:
        return root
    return path.parent.parent if path.parent.name == ".claude" else path.parent


def _folder(root: Path, folder: str) -> Path:
    path = real(root / folder) if folder.isprintable() else root
    usable = path.is_relative_to(root) and _is_folder(path) and not _under_git(root, path)
    return path if usable else root


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # A name that is too long, say.
        return False


def _under_git(root: Path, path: Path) -> bool:
    return ".git" in (part.lower() for part in path.relative_to(root).parts)


def _names(root: Path) -> list[str]:
    return list(dict.fromkeys([CLAUDE, PERSONAL, *codex_names(), GEMINI, *gemini_names(root)]))


def _is_instruction_file(root: Path, given: Path, target: Path) -> bool:
    names = _names(root)
    if target.name in names:
        return True
    is_markdown = target.suffix.lower() == ".md"
    return is_markdown and (given.name in names or target in map(real, _named_files(root)))


def _hidden_by(root: Path, path: Path) -> Path | None:
    """An AGENTS.md that is loaded today, and would not be once `path` held a sign."""
    if speaks(path):
        return None
    if path.name == OVERRIDE:
        return path.with_name(AGENTS) if speaks(path.with_name(AGENTS)) else None
    folder = path.parent.parent if path.parent.name == ".claude" else path.parent
    if path.name not in CLAUDE_FAMILY or has_claude_file(folder):
        return None
    for above in (folder, *folder.parents):
        if speaks(above / AGENTS):
            return above / AGENTS
    below = (one for one in _named_files(root) if one.name == AGENTS and folder in one.parents)
    return next((one for one in below if speaks(one) and not has_claude_file(one.parent)), None)


def _named_files(root: Path) -> list[Path]:
    names = _names(root)
    # These count even when git ignores them, as it does a personal file.
    at_root = [root / name for name in (*names, *CLAUDE_FAMILY) if os.path.lexists(root / name)]
    if git.git_folder(root):
        patterns = [f":(glob)**/{name}" for name in names]
        listed = git.run(root, "ls-files", "-zco", "--exclude-standard", "--", *patterns)
        if listed.ok:
            return [*at_root, *(root / name for name in listed.names)]
    found = at_root
    for folder, inner, files in islice(os.walk(root), _MOST_FOLDERS):
        inner[:] = [name for name in inner if _is_worth_walking(name)]
        found += [Path(folder, name) for name in files if name in names]
    return found


def _is_worth_walking(folder: str) -> bool:
    return folder == ".claude" or not (folder.startswith(".") or folder in _NOT_THE_PROJECTS)
