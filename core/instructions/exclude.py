"""Keep a personal instruction file out of git, without changing a file that the team shares."""

from contextlib import suppress
from pathlib import Path

from ..agents.registry import is_personal_file
from . import git


def keep_out_of_git(path: Path) -> str:
    """List a personal file in `.git/info/exclude`. Returns a warning if git still sees it."""
    folder, name = path.parent, path.name
    if not (is_personal_file(path) and path.exists()) or git.is_ignored(folder, name):
        return ""
    # All of a repository's worktrees share one such file, and git knows where it is.
    exclude = git.run(folder, "rev-parse", "--git-path", "info/exclude").text
    if not exclude:
        return ""
    if git.run(folder, "ls-files", "--", git.literal(name)).text:
        return f"git tracks {name}. To keep it to yourself, run `git rm --cached {name}`."
    with suppress(OSError):
        _add_line(folder / exclude, name.encode())
    if git.is_ignored(folder, name):
        return ""
    return f"git does not ignore {name}. Add it to .gitignore to keep it to yourself."


def _add_line(path: Path, line: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    old = path.read_bytes() if path.exists() else b""
    if line not in old.splitlines():
        with path.open("ab") as file:
            file.write((b"\n" if old and not old.endswith(b"\n") else b"") + line + b"\n")
