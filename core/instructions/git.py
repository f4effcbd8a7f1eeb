"""Runs git, and says what state a repository is in."""

import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from ..text.files import real_path
from .editor import has_sign

NOT_RUN, TIMED_OUT = -1000, -1001
_GRACE_SECONDS = 3
_GLANCE_SECONDS = 0.5
_LOCK_PATIENCE_SECONDS = 0.5
# Set when we are called from a hook or an alias, where they would aim git at another repository.
_INHERITED = re.compile(
    r"GIT_(?:DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|GRAFT_FILE|SHALLOW_FILE"
    r"|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|\w+_PATHSPECS"
    r"|AUTHOR_DATE|COMMITTER_DATE|IMPLICIT_WORK_TREE|REFLOG_ACTION)"
)
# git commits happily in several of these, and `--abort` then erases the commit.
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "REVERT_HEAD": "revert",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}


@dataclass(frozen=True)
class Outcome:
    status: int
    data: bytes = b""
    errors: str = ""

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def text(self) -> str:
        return os.fsdecode(self.data).strip() if self.ok else ""

    @property
    def names(self) -> list[str]:
        """The output of a command that was given `-z`."""
        return [os.fsdecode(name) for name in self.data.split(b"\0") if name]


def run(root: Path, *words: str, timeout: float = 30, stop: Event | None = None) -> Outcome:
    environment = {
        name: value for name, value in os.environ.items() if not _INHERITED.fullmatch(name)
    }
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
    try:
        # Files, not pipes: a hook's background child cannot hold us up, and git outlives our crash.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                ["git", "-C", root, *words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env=environment,
                start_new_session=True,
            )
            status = _wait(process, timeout, stop or Event())
            output.seek(0)
            errors.seek(0)
            return Outcome(status, output.read(), errors.read().decode(errors="replace"))
    except OSError as error:
        return Outcome(NOT_RUN, errors=str(error))


def _wait(process: subprocess.Popen[bytes], timeout: float, stop: Event) -> int:
    deadline = time.monotonic() + timeout
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(min(timeout, _GLANCE_SECONDS))
        if stop.is_set() or time.monotonic() >= deadline:
            break
    # Hook runners set unstaged work aside, and put it back on Ctrl-C but not on SIGTERM.
    # git releases its lock on either; SIGKILL is for a hook that ignores both.
    with suppress(ProcessLookupError, PermissionError):
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            os.killpg(process.pid, ending)
            deadline = time.monotonic() + _GRACE_SECONDS
            while time.monotonic() < deadline:
                process.poll()
                os.killpg(process.pid, 0)  # Raises once the whole group has gone.
                time.sleep(0.02)
    process.poll()
    return TIMED_OUT


def literal(name: str) -> str:
    """A path as git must be given it, or `[id]/CLAUDE.md` would be a pattern."""
    return f":(literal){name}"


def git_folder(root: Path) -> Path | None:
    """Where this checkout's HEAD and index are, or None for a plain folder."""
    entry = root / ".git"
    try:
        if entry.is_dir():
            return entry
        # In a worktree or a submodule, `.git` is a file that names the folder.
        return root / os.fsdecode(entry.read_bytes()).removeprefix("gitdir:").strip()
    except OSError:
        return None


def current_branch(root: Path) -> str:
    folder = git_folder(root)
    if folder is None:
        return ""
    try:
        pointer = (folder / "HEAD").read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
    if pointer.endswith("/.invalid"):  # The reftable format keeps only this stub in HEAD.
        return run(root, "branch", "--show-current").text
    return pointer.removeprefix("ref: refs/heads/") if pointer.startswith("ref: ") else ""


def head(root: Path) -> str:
    return run(root, "rev-parse", "--verify", "-q", "HEAD").text if git_folder(root) else ""


def stored_text(root: Path, revision: str, name: str, *, checked_out: bool = False) -> str | None:
    """A file as a revision has it (":0" is the index), or as a checkout would write it."""
    form = "--filters" if checked_out else "blob"
    outcome = run(root, "cat-file", form, "--end-of-options", f"{revision}:{name}")
    return outcome.data.decode(errors="replace") if outcome.ok else None


def name_in(root: Path, path: Path) -> str:
    """A file's name in the repository at `root`, or "" if it lies outside or in another one."""
    root = root.resolve()
    path = real_path(root / path)
    owner = next((folder for folder in path.parents if git_folder(folder)), None)
    return path.relative_to(root).as_posix() if owner == root else ""


def branch_has(root: Path, branch: str, path: Path, sign_id: str) -> bool:
    name = name_in(root, path)
    return bool(name and branch) and has_sign(stored_text(root, branch, name) or "", sign_id)


def branches_with(root: Path, name: str, sign_id: str) -> tuple[str, ...]:
    branches = run(root, "for-each-ref", "--format=%(refname)", "refs/heads").text.split()
    if not branches:
        return ()
    search = ("grep", "-lzF", "--no-color", f"<!-- sign:{sign_id} ")
    hits = run(root, *search, *branches, "--", literal(name)).names
    return tuple(hit.partition(":")[0].removeprefix("refs/heads/") for hit in hits)


def is_ignored(root: Path, name: str) -> bool:
    # This command takes no `:(literal)`; the `./` keeps a leading colon from being read as magic.
    return run(root, "check-ignore", "-q", "--", f"./{name}").ok


def is_stashed(root: Path, name: str, sign_id: str) -> bool:
    stashes = run(root, "stash", "list", "--format=%H").text.split()
    # A stash keeps untracked files in its third parent.
    revisions = (stash + parent for stash in stashes for parent in ("", "^3"))
    return any(has_sign(stored_text(root, one, name) or "", sign_id) for one in revisions)


def last_commit(root: Path, name: str, sign_ids: list[str], *, among: str = "HEAD") -> str:
    """The latest commit that added or removed one of these marks; with none, any to the file."""
    marks = f"-G^<!-- sign:({'|'.join(sign_ids)}) " if sign_ids else "--no-merges"
    log = ("log", "-1", "--format=%H", "--no-show-signature", "--no-follow")
    return run(root, *log, marks, among, "--", literal(name)).text


def operation(root: Path) -> str:
    """The merge, rebase or the like that is under way, if any."""
    folder = git_folder(root)
    under_way = (name for mark, name in _OPERATIONS.items() if folder and (folder / mark).exists())
    return next(under_way, "")


def locks(root: Path) -> list[Path]:
    """The locks that would stop a commit, and any other that a killed commit left beside them."""
    folder = git_folder(root)
    if folder is None:
        return []
    names = ("index.lock", "HEAD.lock", f"refs/heads/{current_branch(root)}.lock")
    held = [folder / name for name in names if (folder / name).exists()]
    return [*held, *folder.glob("next-index-*.lock")] if held else []


def _lasting_locks(root: Path) -> list[Path]:
    """Editors take a lock for a moment all the time, so we linger."""
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while (held := locks(root)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return held


def cannot_commit(root: Path) -> str:
    """Why git can make no commit here at all, with the cure; or ""."""
    outcome = run(root, "rev-parse", "--git-dir")
    if outcome.status == NOT_RUN:
        return f"git could not be run ({outcome.errors}); install it, or put it on the PATH"
    if "dubious ownership" in outcome.errors:
        return (
            "the repository belongs to another user; "
            f"run `git config --global --add safe.directory {root}`"
        )
    if not outcome.ok:
        return f"git cannot read the repository; see `git status` ({outcome.errors.strip()})"
    if not all(run(root, "var", f"GIT_{role}_IDENT").ok for role in ("AUTHOR", "COMMITTER")):
        return "git has no identity; set `git config user.name` and `git config user.email`"
    return ""


def busy(root: Path) -> str:
    """Why a commit must wait for a person, with the cure; or ""."""
    if name := operation(root):
        return f"a {name} is in progress; finish or abort it"
    if held := " and ".join(map(str, _lasting_locks(root))):
        return f"git is locked; if no git command is running, delete {held}"
    if not current_branch(root) and head(root):
        return "HEAD is detached; check out a branch"
    return ""


def commit_problem(root: Path) -> str:
    """What stands in the way of commits, as a sentence with its cure. A plain folder has none."""
    trouble = (cannot_commit(root) or busy(root)) if git_folder(root) else ""
    return f"Signs cannot be committed, because {trouble}." if trouble else ""
