"""Run git, and find out what state a repository is in."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from ..text.files import real_path
from .editor import has_sign

NOT_RUN, TIMED_OUT = -1000, -1001  # Exit statuses that no process can have.
LINK_MODE = "120000"
OUR_REFS = "refs/signkeeper"  # What signkeeper has fetched. None of them is a branch.
_GRACE_SECONDS = 3
_POLL_SECONDS = 0.5
_LOCK_WAIT_SECONDS = 0.5
# git sets these for its hooks and aliases. If inherited, they would point at another repository.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(?:DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|GRAFT_FILE|SHALLOW_FILE"
    r"|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|\w+_PATHSPECS"
    r"|AUTHOR_DATE|COMMITTER_DATE|IMPLICIT_WORK_TREE|REFLOG_ACTION)"
)
# git allows a commit during several of these, but `--abort` would then erase it.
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
class GitResult:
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


@dataclass(frozen=True)
class IndexEntry:
    is_link: bool = False
    is_skipped: bool = False  # git does not look at the working copy, as in a sparse checkout.


def run(
    root: Path,
    *arguments: str,
    timeout: float = 30,
    stop: Event | None = None,
    given: str = "",
    variables: Mapping[str, str] | None = None,
) -> GitResult:
    """Run git without prompts. Never raises: if git cannot start, the status is `NOT_RUN`."""
    command = ["git", "-C", str(root), *arguments]
    return run_program(command, timeout=timeout, stop=stop, given=given, variables=variables)


def run_program(
    command: Sequence[str],
    folder: Path | None = None,
    *,
    timeout: float,
    stop: Event | None = None,
    given: str = "",
    variables: Mapping[str, str] | None = None,
) -> GitResult:
    """Run git, or a program that runs it, such as a hook. `given` is its standard input."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not _REPOSITORY_VARIABLES.fullmatch(name)
    }
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
    environment |= variables or {}
    try:
        # Files, not pipes: a hook's background process would keep a pipe open, and git would
        # die of a broken pipe if we crashed.
        with (
            tempfile.TemporaryFile() as source,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            source.write(given.encode(errors="surrogateescape"))
            source.seek(0)
            process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=source,
                stdout=output,
                stderr=errors,
                env=environment,
                start_new_session=True,
            )
            status = _wait(process, timeout, stop or Event())
            output.seek(0)
            errors.seek(0)
            return GitResult(status, output.read(), errors.read().decode(errors="replace"))
    except OSError as error:
        return GitResult(NOT_RUN, errors=str(error))


def _wait(process: subprocess.Popen[bytes], timeout: float, stop: Event) -> int:
    """The process's exit status. After the timeout or `stop`, end it and its hooks."""
    deadline = time.monotonic() + timeout
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(min(timeout, _POLL_SECONDS))
        if stop.is_set() or time.monotonic() >= deadline:
            break
    # Hook runners set unstaged work aside, and put it back on Ctrl-C but not on SIGTERM.
    # git releases its lock on either. SIGKILL is for a hook that ignores both.
    with suppress(ProcessLookupError, PermissionError):
        for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            os.killpg(process.pid, signal_number)
            deadline = time.monotonic() + _GRACE_SECONDS
            while time.monotonic() < deadline:
                process.poll()
                os.killpg(process.pid, 0)  # Raises once the whole group has gone.
                time.sleep(0.02)
    process.poll()
    return TIMED_OUT


def literal(name: str) -> str:
    """Mark a path as literal, or git would read `[id]/CLAUDE.md` as a pattern."""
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


def changing_folders(root: Path) -> list[Path]:
    """The folders in which git renames a file whenever the index or a branch changes."""
    if not (own := git_folder(root)):
        return []
    shared = own
    with suppress(OSError):  # A worktree's branches are in the main checkout's folder.
        shared = own / (own / "commondir").read_text(errors="replace").strip()
    refs = (Path(folder) for folder, _, _ in os.walk(shared / "refs"))
    return [own, own / "reftable", shared, shared / "reftable", *refs]


def current_branch(root: Path) -> str:
    folder = git_folder(root)
    return branch_in(folder) if folder else ""


def branch_in(folder: Path) -> str:
    """The branch that a git folder's HEAD names, or ""."""
    try:
        pointer = (folder / "HEAD").read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
    if pointer.endswith("/.invalid"):  # The reftable format keeps only this stub in HEAD.
        return run(folder, "--git-dir=.", "branch", "--show-current").text
    return pointer.removeprefix("ref: refs/heads/") if pointer.startswith("ref: ") else ""


def head(root: Path) -> str:
    return resolve(root, "HEAD") if git_folder(root) else ""


def resolve(root: Path, revision: str) -> str:
    """A revision's id, or "" if there is no such revision."""
    return run(root, "rev-parse", "--verify", "-q", "--end-of-options", revision).text


def is_ancestor(root: Path, earlier: str, later: str) -> bool:
    """A commit counts as its own ancestor."""
    return run(root, "merge-base", "--is-ancestor", "--end-of-options", earlier, later).ok


def index_entry(root: Path, name: str) -> IndexEntry:
    """What the index knows of a file that its working copy may not show."""
    listed = run(root, "ls-files", "-v", "--stage", "--", literal(name)).text.split()
    if not listed:
        return IndexEntry()
    return IndexEntry(is_link=listed[1] == LINK_MODE, is_skipped=listed[0] in "Ssh")


def add(root: Path, name: str, option: str) -> bool:
    """`git add`, also outside a sparse checkout's patterns. Before 2.34 that takes no flag."""
    tries = ((option,), (option, "--sparse"))
    return any(run(root, "add", *options, "--", literal(name)).ok for options in tries)


def stored_text(root: Path, revision: str, name: str, *, checked_out: bool = False) -> str | None:
    """A file's text in a revision (":0" is the index), or None if it is not there.

    With `checked_out`, git's filters and line-end conversion are applied.
    """
    mode = "--filters" if checked_out else "blob"
    result = run(root, "cat-file", mode, "--end-of-options", f"{revision}:{name}")
    return result.data.decode(errors="replace") if result.ok else None


def name_in(root: Path, path: Path) -> str:
    """A file's name in the repository at `root`, or "" if it lies outside or in another one."""
    root = root.resolve()
    path = real_path(root / path)
    owner = next((folder for folder in path.parents if git_folder(folder)), None)
    return path.relative_to(root).as_posix() if owner == root else ""


def branch_has(root: Path, branch: str, path: Path, sign_id: str) -> bool:
    name = name_in(root, path)
    return bool(name and branch) and has_sign(stored_text(root, branch, name) or "", sign_id)


def branches_with(root: Path, name: str, sign_id: str, *, remote: bool = False) -> tuple[str, ...]:
    """The local branches, or the remote ones, on which the file has this sign's mark."""
    places = ("refs/remotes", f"{OUR_REFS}/remotes") if remote else ("refs/heads",)
    listing = ("for-each-ref", "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)")
    branches = run(root, *listing, *places).text.split()
    if not branches:
        return ()
    search = ("grep", "-lzF", "--no-color", f"<!-- sign:{sign_id} ")
    hits = run(root, *search, *branches, "--", literal(name)).names
    names = (re.sub(f"^({'|'.join(places)})/", "", hit.partition(":")[0]) for hit in hits)
    return tuple(dict.fromkeys(names))


def is_ignored(root: Path, name: str) -> bool:
    # This command takes no `:(literal)`; the `./` keeps a leading colon from being read as magic.
    return run(root, "check-ignore", "-q", "--", f"./{name}").ok


def is_stashed(root: Path, name: str, sign_id: str) -> bool:
    stashes = run(root, "stash", "list", "--format=%H").text.split()
    # A stash keeps untracked files in its third parent.
    revisions = (stash + parent for stash in stashes for parent in ("", "^3"))
    return any(has_sign(stored_text(root, revision, name) or "", sign_id) for revision in revisions)


def last_commit(root: Path, name: str, sign_ids: list[str], *, among: str = "HEAD") -> str:
    """The latest commit that added or removed one of these signs.

    With no ids, the latest commit that changed the file.
    """
    marks = f"-G^<!-- sign:({'|'.join(sign_ids)}) " if sign_ids else "--no-merges"
    log = ("log", "-1", "--format=%H", "--no-show-signature", "--no-follow")
    return run(root, *log, marks, among, "--", literal(name)).text


def operation(root: Path) -> str:
    """The name of the merge, rebase or similar operation that is in progress, or ""."""
    folder = git_folder(root)
    if folder is None:
        return ""
    # The reftable format keeps these two in its tables, and has no file for them.
    refs = ("REVERT_HEAD", "CHERRY_PICK_HEAD") if (folder / "reftable").is_dir() else ()
    in_progress = (
        name
        for mark, name in _OPERATIONS.items()
        if (folder / mark).exists() or (mark in refs and resolve(root, mark))
    )
    return next(in_progress, "")


def locks(root: Path) -> list[Path]:
    """The lock files that would stop a commit, and those that a killed commit left with them."""
    folder = git_folder(root)
    if folder is None:
        return []
    if (folder / "reftable").is_dir():
        names = ["index.lock", "reftable/tables.list.lock"]
    else:
        names = ["index.lock", "HEAD.lock", f"refs/heads/{current_branch(root)}.lock"]
    held = [folder / name for name in names if (folder / name).exists()]
    return [*held, *folder.glob("next-index-*.lock")] if held else []


def _lasting_locks(root: Path) -> list[Path]:
    """The locks that are still held after a short wait. Editors often take one for a moment."""
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while (held := locks(root)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return held


def cannot_commit(root: Path) -> str:
    """Why git cannot commit here at all, and how to fix that; or ""."""
    result = run(root, "rev-parse", "--git-dir")
    if result.status == NOT_RUN:
        return f"git could not be run ({result.errors}); install it, or put it on the PATH"
    if "dubious ownership" in result.errors:
        return (
            "the repository belongs to another user; "
            f"run `git config --global --add safe.directory {root}`"
        )
    if not result.ok:
        return f"git cannot read the repository; see `git status` ({result.errors.strip()})"
    if not all(run(root, "var", f"GIT_{role}_IDENT").ok for role in ("AUTHOR", "COMMITTER")):
        return "git has no identity; set `git config user.name` and `git config user.email`"
    return ""


def busy(root: Path) -> str:
    """What a person must finish before we commit, and how; or ""."""
    if name := operation(root):
        return f"a {name} is in progress; finish or abort it"
    if held := " and ".join(map(str, _lasting_locks(root))):
        return f"git is locked; if no git command is running, delete {held}"
    if not current_branch(root) and head(root):
        return "HEAD is detached; check out a branch"
    return ""


def commit_problem(root: Path) -> str:
    """A sentence on why signs cannot be committed now, or "". Always "" without git."""
    problem = (cannot_commit(root) or busy(root)) if git_folder(root) else ""
    return f"Signs cannot be committed, because {problem}." if problem else ""
