"""Which project a session's folder belongs to."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from .agents.registry import default_file_names
from .config.locations import expand_home
from .domain.errors import UserError
from .domain.project import Checkout
from .instructions.git import git_folder


class NoProject(UserError):
    """The message is a clause that follows "skipped, because"."""


def locate(folder: str, remembered: Mapping[str, Checkout]) -> Checkout:
    """The checkout that holds a folder. It reads `.git` itself, as running git would be slow."""
    path = Path(folder)
    if not folder:
        raise NoProject("no working folder was recorded")
    try:
        exists = path.is_absolute() and path.is_dir()
        if not exists and (known := _from_memory(path, remembered)):
            return known
        shared = _shared_folders()
        above = [top for top in (path, *path.parents) if top.resolve() not in shared]
        if path.is_absolute() and (top := _top(above)):
            # A deleted worktree inside its repository had the repository's layout.
            nested = not exists and "worktree" in path.relative_to(top).as_posix().lower()
            return Checkout(_main_checkout(top), (path if nested else top).as_posix())
    except (OSError, ValueError):
        raise NoProject("its folder cannot be read") from None
    if not exists:
        raise NoProject("its folder is not on this machine")
    if path not in above:
        raise NoProject("it started in the home folder or another that is no project")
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


def _shared_folders() -> set[Path]:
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
    for marks in ((".git",), default_file_names()):
        for folder in folders:
            if any((folder / mark).exists() for mark in marks):
                return folder
    return None


def _main_checkout(top: Path) -> Path:
    git_dir = git_folder(top)
    if git_dir and (git_dir / "commondir").is_file():
        common = (git_dir / (git_dir / "commondir").read_text().strip()).resolve()
        if common.name == ".git":
            return common.parent
    return top.resolve()
