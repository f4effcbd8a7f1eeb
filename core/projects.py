"""Which checkout a folder on this machine is in."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from .agents.registry import default_file_names
from .config.locations import expand_home
from .domain.errors import UserError
from .domain.project import Checkout
from .instructions.git import git_folder
from .instructions.repository import has_no_files, is_bare_clone, main_checkout


class NoProject(UserError):
    """The message is a clause that follows "skipped, because"."""


NO_FOLDER = "no working folder was recorded"
UNREADABLE = "its folder cannot be read"
NOT_HERE = "its folder is not on this machine"
SHARED = "it started in the home folder or another that is no project"
EXCLUDED = "its project is excluded in the config"


def locate(folder: str, remembered: Mapping[str, Checkout]) -> Checkout:
    """The checkout that holds a folder. It reads `.git` itself, as running git would be slow."""
    path = Path(folder)
    if not folder:
        raise NoProject(NO_FOLDER)
    try:
        exists = path.is_absolute() and path.is_dir()
        if not exists and (known := _from_memory(path, remembered)):
            return known
        shared = shared_folders()
        above = [top for top in (path, *path.parents) if top.resolve() not in shared]
        if path.is_absolute() and (top := _top(above)):
            return _live(top, remembered) if exists else _deleted(path, top)
    except (OSError, ValueError, RuntimeError):
        raise NoProject(UNREADABLE) from None
    if not exists:
        raise NoProject(NOT_HERE)
    if path not in above:
        raise NoProject(SHARED)
    return Checkout(path.resolve(), folder)


def project_of(folder: Path) -> Path:
    """The project that a person means by a folder."""
    try:
        if expand_home(folder).is_dir():
            return locate(str(expand_home(folder).resolve()), {}).root
    except (NoProject, OSError, ValueError, RuntimeError):
        pass
    raise UserError(f"{folder} is not in a project. Use a project's folder.")


def current_project() -> Path:
    try:
        return project_of(Path.cwd())
    except FileNotFoundError:  # often a worktree that was removed
        raise UserError("The current folder has been deleted. Go to a project's folder.") from None


def in_main_checkout(path: Path) -> Path:
    """A path in the current worktree, as its project's main checkout has it."""
    try:
        checkout = locate(str(Path.cwd()), {})
        return checkout.root / path.relative_to(checkout.top)
    except (NoProject, ValueError):
        return path


def current_project_if_any() -> Path | None:
    try:
        return current_project()
    except UserError:
        return None


def followed(folder: str, remembered: Mapping[str, Checkout]) -> str:
    """Where a folder is now, if the checkout that held it has moved."""
    with suppress(OSError):
        if not os.path.lexists(folder) and (was := _from_memory(Path(folder), remembered)):
            return str(was.root / Path(folder).relative_to(was.top))
    return folder


def shared_folders() -> set[Path]:
    """A CLAUDE.md in one of these would be loaded by every project below it."""
    tops = (Path.home().resolve(), Path(tempfile.gettempdir()).resolve())
    return {folder for top in tops for folder in (top, *top.parents)}


def _from_memory(path: Path, remembered: Mapping[str, Checkout]) -> Checkout | None:
    for folder in (path, *path.parents):
        checkout = remembered.get(folder.as_posix())
        # Memory is used only for a checkout that is gone, of a project that is still here.
        if checkout and not folder.is_dir() and checkout.root.is_dir():
            return checkout
    return None


def _top(folders: list[Path]) -> Path | None:
    in_git = (top for top in folders if (top / ".git").exists() or is_bare_clone(top))
    names = default_file_names()
    plain = (top for top in folders if any((top / name).exists() for name in names))
    return next(in_git, None) or next(plain, None)


def _live(top: Path, remembered: Mapping[str, Checkout]) -> Checkout:
    git_dir = git_folder(top)
    # Until `git worktree repair`, a worktree names the place that its repository was moved from.
    if git_dir and not git_dir.exists() and (known := _from_memory(git_dir, remembered)):
        return Checkout(known.root, top.as_posix())
    return Checkout(main_checkout(top), top.as_posix())


def _deleted(path: Path, top: Path) -> Checkout:
    """A folder that is gone from inside a project. If it was a worktree, it had its own top."""
    inside = path.relative_to(top)
    if has_no_files(top):
        return Checkout(main_checkout(top), path.as_posix())
    if "worktree" not in inside.as_posix().lower():
        return Checkout(main_checkout(top), top.as_posix())
    # A folder such as ~/.codex has an instruction file, and holds other projects' worktrees.
    if not git_folder(top) or (top.name.startswith(".") and inside.parts[0] == "worktrees"):
        raise NoProject(NOT_HERE)
    return Checkout(main_checkout(top), path.as_posix())
