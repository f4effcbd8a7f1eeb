"""Run the repository's git hooks in a scratch checkout, where they cannot disturb the user's."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from ..instructions import git
from ..instructions.commits import error_text, printable
from . import trees
from .errors import Refused

# No post-commit: it checks nothing, and some push.
COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")
# Hooks expect the project's installed tools in these folders, which git does not track.
_TOOL_FOLDERS = ("node_modules", ".venv", "venv")


def folder(root: Path) -> Path:
    """Absolute, since Husky's `core.hooksPath` names a folder that only this checkout has."""
    return root / trees.output(root, "rev-parse", "--git-path", "hooks")


def installed(root: Path, *names: str) -> list[str]:
    hooks = folder(root)
    return [name for name in names if os.access(hooks / name, os.X_OK)]


def discard_checkout(root: Path, scratch: Path) -> None:
    if scratch.exists():
        git.run(root, "worktree", "remove", "--force", "--force", str(scratch), timeout=600)
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def checkout(root: Path, branch: str, scratch: Path, stop: Event) -> Iterator[Path]:
    """A worktree on the branch. It always has the same path, so one left by a crash is found."""
    try:
        trees.output(root, "worktree", "add", "--force", "--no-checkout", str(scratch), branch)
        filled = git.run(
            scratch,
            *("read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"),
            timeout=600,
            stop=stop,
            variables={"GIT_LFS_SKIP_SMUDGE": "1"},
        )
        if not filled.ok:
            raise Refused(f"no checkout could be made for the git hooks: {error_text(filled)}")
        for name in _TOOL_FOLDERS:
            _lend(root / name, scratch / name)
        yield scratch
    finally:
        discard_checkout(root, scratch)


def before_commit(
    root: Path, scratch: Path, name: str, file: trees.Entry | None, message: str, stop: Event
) -> tuple[trees.Entry | None, str]:
    """The file and the message as the hooks leave them. Whatever else they stage is left out."""
    trees.stage(scratch, {name: file})
    if file:
        trees.output(scratch, "checkout-index", "--force", "--index", "--", name)
    else:
        (scratch / name).unlink(missing_ok=True)
    try:
        _run(root, scratch, stop, "pre-commit")
    except Refused:
        # A formatter corrects the file and fails. A person would stage that, and try again.
        if not _stage_edits(scratch, name):
            raise
        _run(root, scratch, stop, "pre-commit")
    _stage_edits(scratch, name)
    draft = scratch / trees.output(scratch, "rev-parse", "--git-path", "COMMIT_EDITMSG")
    draft.write_text(printable(message) + "\n", encoding="utf-8")
    _run(root, scratch, stop, "prepare-commit-msg", str(draft), "message")
    _run(root, scratch, stop, "commit-msg", str(draft))
    staged = trees.entry(scratch, trees.output(scratch, "write-tree"), name)
    return staged, draft.read_text(encoding="utf-8", errors="replace")


def _stage_edits(scratch: Path, name: str) -> bool:
    """Stage what a hook did to the file. False if it did nothing."""
    is_edited = git.run(scratch, "diff", "--quiet", "--", git.literal(name)).status == 1
    return is_edited and git.add(scratch, name, "--force")


def _run(root: Path, scratch: Path, stop: Event, hook: str, *arguments: str) -> None:
    if not installed(root, hook):
        return
    # Through the shell, since git also runs a hook that has no `#!` line.
    command = ["sh", "-c", '"$0" "$@"', str(folder(root) / hook), *arguments]
    result = git.run_program(
        command, scratch, timeout=trees.COMMIT_SECONDS, stop=stop, variables={"GIT_EDITOR": ":"}
    )
    if result.status == git.TIMED_OUT:
        raise Refused(f"the {hook} hook did not finish in {trees.COMMIT_SECONDS} s")
    if not result.ok:
        raise Refused(f"the {hook} hook refused: {error_text(result)}".rstrip(": "))


def _lend(tools: Path, copy: Path) -> None:
    """Link each entry, so that a hook which clears the folder deletes only the links."""
    if tools.is_dir() and not os.path.lexists(copy):
        copy.mkdir()
        for tool in tools.iterdir():
            (copy / tool.name).symlink_to(tool)
