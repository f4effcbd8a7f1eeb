"""Add signs to a file or remove them, commit that, and find out later if a sign is still there."""

import difflib
import fcntl
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Literal

from ..agents.loading import read_or_empty
from ..agents.registry import is_global_file, is_personal_file
from ..domain.errors import UserError
from ..domain.session import AgentId
from ..domain.sign import Sign
from ..text.files import real_path
from . import corrections, editor, files, generators, git, targets
from .commits import (
    FileEdit,
    WriteResult,
    commit_edit,
    is_empty_file_of_ours,
    signs_held,
    wrong_branch,
)
from .exclude import keep_out_of_git
from .outline import FILE_MARK, outline
from .signs import marked_signs, render


@dataclass(frozen=True)
class Change:
    """A sign to add, the id of one to remove, or both to replace it.

    A sign with a correction edits the user's lines. It is undone by adding the reverse.
    """

    add: Sign | None = None
    remove: str = ""
    written: bool = False  # Already made in the file. Only its commit is still to do.


@dataclass(frozen=True)
class Presence:
    """Where a sign is now.

    "deleted": a person took it out. "lost": it went with something else, such as a deleted branch,
    and nothing holds it. "elsewhere": neither is proven; it may be on one of `branches`.
    """

    state: Literal["present", "deleted", "lost", "elsewhere"]
    sign: Sign | None = None
    branches: tuple[str, ...] = ()
    why: str = ""  # Completes "lost, because".


def write_and_commit(
    root: Path,
    path: Path,
    changes: Sequence[Change],
    *,
    commit: bool,
    message: str,
    branch: str = "",
    timeout: float = 120,
    stop: Event | None = None,
    agents: Collection[AgentId] = (),
) -> WriteResult:
    """Make the changes to one file and commit them. Safe to repeat after a crash.

    `agents` are the project's agents, whose size limits are checked. If empty, all are checked.
    Setting `stop` ends a commit that hangs, as its timeout would.
    """
    root = real_path(root)
    # A global file is shared by all projects.
    with _locked(Path.home() if is_global_file(real_path(root / path)) else root):
        path = targets.resolve(root, path, allow_global=True)
        files.discard_temporary(path)
        no_commit_reason = reason_never_to_commit(root, path)
        written = all(change.written for change in changes)
        # Where only the commit is left, a person may have made it on any branch.
        needed = "" if written else branch
        if not no_commit_reason and (reason := _reason_to_wait(root, path, needed, commit=commit)):
            return WriteResult(written, branch=branch, reason=reason, retry=True)
        old, new = _before_and_after(root, path, changes, agents=agents)
        if new != old:
            files.replace(path, old, new)
        if no_commit_reason:
            return WriteResult(written=True, reason=no_commit_reason, warning=keep_out_of_git(path))
        if not commit or not changes:
            reason = "commits are switched off" if changes else "nothing was changed"
            return WriteResult(written=True, branch=git.current_branch(root), reason=reason)
        edit = FileEdit(root, git.name_in(root, path), new, net_effect(changes))
        return commit_edit(edit, message, branch, timeout, stop)


def uncommitted_signs(root: Path, path: Path, ours: Sequence[Sign] = ()) -> set[str]:
    """The ids of the signs that were added to the file, or removed from it, since HEAD.

    A correction has no mark, so it is found only if it is one of `ours`.
    """
    name = git.name_in(root, path)
    try:
        text = files.read(real_path(root / path))
    except UserError:
        return set()
    committed = git.stored_text(root, "HEAD", name)
    return signs_held(text, ours).keys() ^ signs_held(committed, ours).keys()


def diff(
    root: Path, path: Path, changes: Sequence[Change], *, agents: Collection[AgentId] = ()
) -> str:
    """What `write_and_commit` would write, as a unified diff. Raises the same errors."""
    root = real_path(root)
    path = targets.resolve(root, path, allow_global=True)
    old, new = _before_and_after(root, path, changes, agents=agents)
    name = path.relative_to(root if path.is_relative_to(root) else path.anchor).as_posix()
    lines = difflib.unified_diff(
        outline(old or "").raw,
        outline(new or "").raw,
        "/dev/null" if old is None else f"a/{name}",
        "/dev/null" if new is None else f"b/{name}",
    )
    no_newline = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith(("\n", "\r")) else line + no_newline for line in lines)


def reason_to_refuse(
    root: Path, path: Path, sign: Sign, *, agents: Collection[AgentId] = (), by_branch: bool = False
) -> str:
    """Why this sign would be refused, or "". If it goes by a branch, only the text counts."""
    try:
        target = targets.resolve(root, path, allow_global=True)
        if by_branch:
            edited(real_path(root), target, files.read(target), [Change(add=sign)], agents=agents)
        else:
            _before_and_after(real_path(root), target, [Change(add=sign)], agents=agents)
    except UserError as error:
        return str(error)
    return ""


def presence(root: Path, path: Path, sign_id: str, commit: str) -> Presence:
    """Find out whether a sign that was written is still there. If unsure, say "elsewhere"."""
    root = real_path(root)
    path = real_path(root / path)
    try:
        text = files.read(path)
    except UserError:
        return Presence("elsewhere")
    if sign := marked_signs(text or "").get(sign_id):
        return Presence("present", sign)
    if not root.is_dir():  # Moved, or on a disk that is not mounted.
        return Presence("elsewhere")
    if reason_never_to_commit(root, path):
        return _deleted_or_regenerated(root, path, text)
    return _presence_in_git(root, path, text, sign_id, commit)


def stamp(root: Path, paths: Iterable[Path]) -> list[tuple[int, int, int]]:
    """It changes whenever `presence` may, for a sign in one of these files. It runs no git."""
    found = []
    for path in (*paths, *git.changing_folders(root)):
        with suppress(OSError):
            stat = (root / path).stat()
            found.append((stat.st_ino, stat.st_size, stat.st_ctime_ns))
    return found


def only_on_their_branches(root: Path, path: Path, branches: Mapping[str, str]) -> set[str]:
    """Of signs' ids with their branches, those whose `presence` is surely "elsewhere".

    That is every sign, on a branch that is older than they are. Asking about each would be slow.
    """
    try:
        missing = branches.keys() - marked_signs(files.read(real_path(root / path)) or "").keys()
    except UserError:
        return set()
    name = git.name_in(root, path) if missing else ""
    if not name or git.last_commit(root, name, sorted(missing)):
        return set()
    return {
        sign_id
        for branch in {branches[sign_id] for sign_id in missing} - {""}
        for sign_id in marked_signs(git.stored_text(root, f"refs/heads/{branch}", name) or "")
        if sign_id in missing
    }


def presence_of(root: Path, path: Path, sign: Sign, commit: str) -> Presence:
    """The same for any sign. A correction is present unless its old lines are back."""
    if not (edit := sign.edit):
        return presence(root, path, sign.id, commit)
    root = real_path(root)
    if not corrections.can_make(read_or_empty(root / path), edit):
        return Presence("present", sign)
    if reason_never_to_commit(root, path):
        return Presence("deleted")
    if git.operation(root) or git.locks(root):
        return Presence("elsewhere")
    if not commit or git.is_ancestor(root, commit, "HEAD"):
        return Presence("deleted")
    holding = git.run(root, "for-each-ref", "--format=%(refname:short)", "--contains", commit)
    if holding.ok and not holding.text:
        return Presence("lost", why="no branch holds its commit")
    return Presence("elsewhere", branches=tuple(holding.text.split()))


def _presence_in_git(
    root: Path, path: Path, text: str | None, sign_id: str, commit: str
) -> Presence:
    """What became of a sign that the working copy lacks."""
    name = git.name_in(root, path)
    branches = git.branches_with(root, name, sign_id)
    # While git switches branches or rebases, a file may be missing for a moment.
    if git.operation(root) or git.locks(root) or not git.run(root, "rev-parse", "--git-dir").ok:
        return Presence("elsewhere", branches=branches)
    if text is None and git.index_entry(root, name).is_skipped:
        return Presence("elsewhere", branches=branches)

    def had_it(among: str) -> bool:
        # A squash or a rebase replaces our commit, so search for the sign itself. What came
        # before our commit is an earlier sign for the same lesson.
        last = git.last_commit(root, name, [sign_id], among=among)
        return bool(last) and (last == commit or not git.is_ancestor(root, last, commit))

    if had_it("HEAD"):
        return _deleted_or_regenerated(root, path, text)
    branches = branches or git.branches_with(root, name, sign_id, remote=True)
    if branches or git.is_stashed(root, name, sign_id):
        return Presence("elsewhere", branches=branches)
    # A person who deletes a sign leaves our heading or our other signs. `git checkout` does not.
    was_edited = not commit and _marks(text) - _marks(git.stored_text(root, ":0", name))
    if was_edited or had_it("--branches"):
        return Presence("deleted")
    why = "no branch holds its commit" if commit else f"the change to {name} was discarded"
    return Presence("lost", why=why)


def _deleted_or_regenerated(root: Path, path: Path, text: str | None) -> Presence:
    if generators.is_generated(root, path, text or ""):
        return Presence("lost", why=f"a tool regenerated {path.name}")
    return Presence("deleted")


def _marks(text: str | None) -> set[str]:
    return set(re.findall(r"^<!-- /?sign.*-->", text or "", re.MULTILINE))


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    """Make the daemon and the command line take turns. Locking a folder needs no lock file."""
    try:
        handle = os.open(root, os.O_RDONLY)
    except OSError as error:
        raise UserError(
            f"{root} cannot be opened ({error.strerror}). "
            "If it moved, run `signkeeper apply` in its new folder, or move it back."
        ) from error
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def reason_never_to_commit(root: Path, path: Path) -> str:
    """Why this file is never committed, or ""."""
    if is_global_file(path):
        return "it is your global file"
    if is_personal_file(path):
        return "it is your personal file"
    if not git.git_folder(root):
        return "the project is not a git repository"
    return "" if git.name_in(root, path) else "the file belongs to another repository"


def _reason_to_wait(root: Path, path: Path, branch: str, *, commit: bool) -> str:
    # Even an edit that is not to be committed would block a rebase, or be lost with its abort.
    if (commit or git.operation(root)) and (reason := git.busy(root)):
        return reason
    if reason := wrong_branch(root, branch):
        return reason
    name = git.name_in(root, path)
    if git.run(root, "ls-files", "--unmerged", "--", git.literal(name)).text:
        return f"{name} is in conflict; resolve it"
    return ""


def net_effect(changes: Sequence[Change]) -> dict[str, Sign | None]:
    """Each sign's final form by id, or None if it is removed. Applying this twice is harmless."""
    wanted: dict[str, Sign | None] = {}
    for change in changes:
        if change.remove:
            wanted[change.remove] = None
        if change.add:
            wanted[change.add.id] = change.add
    return wanted


def _before_and_after(
    root: Path, path: Path, changes: Sequence[Change], *, agents: Collection[AgentId]
) -> tuple[str | None, str | None]:
    """The file's text before and after the changes. None means that there is no file."""
    old = files.read(path)
    if old is None and (name := git.name_in(root, path)) and git.index_entry(root, name).is_skipped:
        cure = "Bring it in with `git sparse-checkout add`, or choose another file"
        raise files.Refusal(path, "is tracked, but left out of this sparse checkout", cure)
    new = edited(root, path, old, changes, agents=agents)
    if new != old:
        if any(change.add for change in changes) and (linked := targets.behind_link(root, path)):
            problem = "is a link, which git has checked out as a plain file (`core.symlinks`)"
            cure = f"Put the sign in {os.path.relpath(linked, root)[:100]}, which it links to"
            raise files.Refusal(path, problem, cure)
        files.refuse_if_unwritable(path)
    return old, new


def edited(
    root: Path,
    path: Path,
    old: str | None,
    changes: Sequence[Change],
    *,
    agents: Collection[AgentId],
) -> str | None:
    """A file's text after the changes, or None for no file. Raises if they would do harm."""
    start = FILE_MARK + "\n" if old is None else old
    text = with_changes(start, [change for change in changes if not change.written])
    if text == start:
        return old
    files.refuse_if_in_conflict(path, start)
    if any(change.add and change.add.correction for change in changes):
        generators.refuse_if_generated(root, path, start)
    before = marked_signs(start)
    if added := [
        sign_id for sign_id, sign in marked_signs(text).items() if sign != before.get(sign_id)
    ]:
        targets.resolve_for_adding(root, path, agents, allow_global=True)
        generators.refuse_if_generated(root, path, start)
        files.refuse_if_too_big(path, text.encode())
        files.refuse_if_cut_off(root, path, text, added[-1], agents)
    return None if is_empty_file_of_ours(text) else text


def with_changes(text: str, changes: Sequence[Change]) -> str:
    removed = {change.remove for change in changes}
    additions: list[Sign] = []
    for sign_id, sign in net_effect(changes).items():
        if sign and sign.edit:
            text = corrections.make(text, sign.edit)
            continue
        if sign_id in removed and not (sign and _has_same_sign(text, sign)):
            # Add the earlier signs first, or the removal might delete a heading that they need.
            text = editor.remove(editor.add(text, *additions), sign_id)
            additions = []
        if sign:
            additions.append(sign)
    return editor.add(text, *additions)


def _has_same_sign(text: str, sign: Sign) -> bool:
    """Whether the text already has this sign, with the same wording."""
    found = marked_signs(text).get(sign.id)
    return found is not None and render(found) == render(sign)
