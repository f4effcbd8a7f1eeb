"""Commit signkeeper's edit of one file, without committing anyone else's work."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from ..domain.sign import Sign
from ..text.redact import redact
from . import corrections, editor, git
from .outline import FILE_MARK
from .signs import marked_signs, render

_MAX_ERROR_LENGTH = 300


@dataclass(frozen=True)
class WriteResult:
    """How far a change got: into the file, and into a commit."""

    written: bool
    commit: str = ""
    branch: str = ""
    reason: str = ""  # Completes "not committed, because" or "waiting, because".
    retry: bool = False  # Worth trying again later.
    warning: str = ""
    attempted: bool = False  # `git commit` ran, but made no commit.


@dataclass(frozen=True)
class FileEdit:
    """A file that our changes have been written to."""

    root: Path
    name: str  # Relative to `root`.
    text: str | None  # None if the edit deleted the file.
    wanted: dict[str, Sign | None]  # The changed signs by id. None for one that was removed.

    def signs_in(self, text: str | None) -> dict[str, Sign]:
        return signs_held(text, self.wanted.values())

    def without_ours(self, text: str | None, others: Iterable[str] = ()) -> str:
        """A text without the changed signs, or those with the `others` ids."""
        text = editor.remove(text or "", *self.wanted, *others)
        for sign in reversed(self.wanted.values()):
            if sign and sign.edit and corrections.is_made(text, sign.edit):
                text = corrections.make(text, sign.edit.reversed())
        return "" if is_empty_file_of_ours(text) else text


def commit_edit(
    edit: FileEdit, message: str, branch: str, timeout: float, stop: Event | None
) -> WriteResult:
    """Commit the file, unless that is done already or would include someone else's changes.

    If `branch` is given, the commit waits until that is checked out.
    """
    try:
        if done := _already_committed(edit):
            _repair_index(edit)
            return done
        if git.is_ignored(edit.root, edit.name):
            return _not_committed(edit, f"git ignores {edit.name}", retry=False)
        if reason := wrong_branch(edit.root, branch):
            return WriteResult(written=True, branch=branch, reason=reason, retry=True)
        if reason := git.cannot_commit(edit.root) or _other_changes(edit):
            return _not_committed(edit, reason)
        return _commit(edit, message, timeout, stop)
    finally:
        _drop_intent_to_add(edit)


def wrong_branch(root: Path, branch: str) -> str:
    """Why a change for this branch must wait, or "". With no branch, any will do."""
    is_wrong = branch and branch != git.current_branch(root)
    return f"the branch {branch} is not checked out" if is_wrong else ""


def signs_held(text: str | None, ours: Iterable[Sign | None]) -> dict[str, Sign]:
    """By id: the text's marked signs, and those of our corrections that it has."""
    made = (sign for sign in ours if sign and sign.edit and corrections.is_made(text, sign.edit))
    return {**marked_signs(text or ""), **{sign.id: sign for sign in made}}


def commit_of(root: Path, name: str, wanted: dict[str, Sign | None], among: str = "HEAD") -> str:
    """The latest commit that made one of these changes, or ""."""
    for sign in wanted.values():
        if sign and sign.edit:
            return corrections.commit_that_made(root, name, sign.edit, among)
    return git.last_commit(root, name, list(wanted), among=among)


def holds(text: str | None, wanted: dict[str, Sign | None]) -> bool:
    """Whether a text has the signs that were added, and none that was removed."""
    found = signs_held(text, wanted.values())
    return all((sign_id in found) == bool(sign) for sign_id, sign in wanted.items())


def regenerated_by_hook(name: str) -> str:
    return (
        f"a git hook regenerates {name}, which undid the change; "
        "make it in that file's source, or undo this and choose another file"
    )


def is_empty_file_of_ours(text: str) -> bool:
    """Whether signkeeper created this file, and nothing is left in it."""
    return text.strip() == FILE_MARK


def _unformatted(sign: Sign) -> str:
    """A sign's text without the spaces and emphasis that a Markdown formatter might change."""
    return re.sub(r"[\s\\*_]", "", render(sign))


def _not_committed(edit: FileEdit, reason: str, *, retry: bool = True) -> WriteResult:
    return WriteResult(
        written=True, branch=git.current_branch(edit.root), reason=reason, retry=retry
    )


def _already_committed(edit: FileEdit) -> WriteResult | None:
    """The result if nothing is left to commit, because HEAD and the file agree on the signs.

    That happens after a crash, or when a person has committed the file.
    """
    if not git.run(edit.root, "rev-parse", "--git-dir").ok:
        return None
    in_file = edit.signs_in(edit.text)
    in_head = edit.signs_in(git.stored_text(edit.root, "HEAD", edit.name))
    if any(in_file.get(sign_id) != in_head.get(sign_id) for sign_id in edit.wanted):
        return None
    added = [sign_id for sign_id, sign in edit.wanted.items() if sign]
    if added and not any(sign_id in in_file for sign_id in added):
        return _gone_from_file(edit, added)
    if not added and any(sign_id in in_file for sign_id in edit.wanted):
        return _not_committed(edit, f"the sign was put back into {edit.name}", retry=False)
    commit = commit_of(edit.root, edit.name, edit.wanted)
    if not commit:
        return _not_committed(edit, "no commit ever held the sign", retry=False)
    # A reworded sign keeps its mark, so that search found the commit of the first wording.
    in_commit = edit.signs_in(git.stored_text(edit.root, commit, edit.name))
    if any(in_commit.get(sign_id) != in_head.get(sign_id) for sign_id in added):
        commit = git.last_commit(edit.root, edit.name, [])
    return WriteResult(written=True, commit=commit, branch=git.current_branch(edit.root))


def _repair_index(edit: FileEdit) -> None:
    """Repair the index if git was killed after moving the branch but before updating the index.

    Otherwise the user's next commit would undo ours.
    """
    committed = git.stored_text(edit.root, "HEAD", edit.name)
    staged = git.stored_text(edit.root, ":0", edit.name)
    if staged != committed and edit.without_ours(staged) == edit.without_ours(committed):
        git.run(edit.root, "reset", "--quiet", "--", git.literal(edit.name))


def _gone_from_file(edit: FileEdit, sign_ids: list[str]) -> WriteResult:
    """The result for signs that were written, but are in neither the file nor HEAD."""
    for branch in git.branches_with(edit.root, edit.name, sign_ids[-1]):
        if commit := git.last_commit(edit.root, edit.name, sign_ids, among=f"refs/heads/{branch}"):
            return WriteResult(written=True, commit=commit, branch=branch)
    if git.is_stashed(edit.root, edit.name, sign_ids[-1]):
        return _not_committed(edit, "the sign is in your stash")
    return _not_committed(edit, f"the sign is no longer in {edit.name}", retry=False)


def _other_changes(edit: FileEdit) -> str:
    """Why committing the file would also commit someone else's changes, or ""."""
    committed = git.stored_text(edit.root, "HEAD", edit.name)
    staged = git.stored_text(edit.root, ":0", edit.name)
    in_file = marked_signs(edit.text or "")
    ours = in_file.keys() - marked_signs(committed or "").keys()
    theirs = edit.without_ours(edit.text, ours)
    if git.index_entry(edit.root, edit.name).is_skipped:
        return f"git is set to skip changes to {edit.name}; see `git ls-files -v`"
    if committed and FILE_MARK not in committed and FILE_MARK in (edit.text or ""):
        # It was deleted, or the first release did not see it in a sparse checkout.
        cure = f"restore that with `git checkout HEAD -- {edit.name}`"
        return f"{edit.name} is a new file in place of the tracked one; {cure}"
    if committed is None and theirs.strip():
        return f"{edit.name} holds text that was never committed; commit it yourself"
    if edit.without_ours(staged, ours) != edit.without_ours(committed, ours):
        return f"{edit.name} has staged changes; commit or unstage them"
    checked_out = git.stored_text(edit.root, "HEAD", edit.name, checked_out=True)
    originals = (edit.without_ours(committed, ours), edit.without_ours(checked_out, ours))
    edited = committed is not None and theirs not in originals
    reworded = any(
        sign and sign_id in in_file and _unformatted(sign) != _unformatted(in_file[sign_id])
        for sign_id, sign in edit.wanted.items()
    )
    summary = git.run(edit.root, "diff", "--summary", "HEAD", "--", git.literal(edit.name)).text
    if edited or reworded or "mode change" in summary:
        return f"{edit.name} has other uncommitted changes; commit them, or take out only those"
    return ""


def _commit(edit: FileEdit, message: str, timeout: float, stop: Event | None) -> WriteResult:
    root, file = edit.root, git.literal(edit.name)
    before = git.head(root)
    staged = git.run(root, "diff", "--cached", "--name-only", "--no-renames", "-z").names
    if edit.text is not None and git.stored_text(root, ":0", edit.name) is None:
        git.add(root, edit.name, "--intent-to-add")
    # Without `--cleanup`, a user's setting could strip a line that starts with `#12`.
    command = ("commit", "--only", "--quiet", "--cleanup=whitespace", "-m", printable(message))
    result = git.run(root, *command, "--", file, timeout=timeout, stop=stop)
    # The exit status is not enough: a post-commit hook may hang after the commit was made.
    moved = git.head(root) != before
    if result.status != git.TIMED_OUT and not holds(_read(root / edit.name), edit.wanted):
        _take_back(edit, before)
        return WriteResult(written=False, reason=regenerated_by_hook(edit.name), attempted=True)
    if not (moved and holds(git.stored_text(root, "HEAD", edit.name), edit.wanted)):
        reason = failure_reason(result, timeout)
        if result.ok:
            _take_back(edit, before)
            reason = f"a git hook left {edit.name} out of the commit"
        return replace(_not_committed(edit, reason), attempted=True)
    commit = git.last_commit(root, edit.name, []) or git.head(root)
    listing = ("diff-tree", "--root", "--no-commit-id", "--name-only", "-r", "-z", commit)
    extra = [name for name in git.run(root, *listing).names if name != edit.name]
    # Files that a hook staged are in the commit but not in the index. Bring the index up to date.
    stale = [edit.name, *(name for name in extra if name not in staged)]
    git.run(root, "reset", "--quiet", "--", *map(git.literal, stale))
    warning = f"A git hook added other files to the commit: {', '.join(extra)}." if extra else ""
    return WriteResult(
        written=True, commit=commit, branch=git.current_branch(root), warning=warning
    )


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def _take_back(edit: FileEdit, before: str) -> None:
    """Drop the commit just made, since it does not do what its message says."""
    made = git.head(edit.root)
    if before and made != before and git.resolve(edit.root, f"{made}^") == before:
        git.run(edit.root, "update-ref", "-m", "signkeeper: take back", "HEAD", before, made)
        git.run(edit.root, "reset", "--quiet", "--", git.literal(edit.name))


def printable(message: str) -> str:
    """A message that git will take."""
    return message.replace("\0", "").encode(errors="replace").decode()


def error_text(result: git.GitResult) -> str:
    """The end of what a command printed, on one line and without secrets."""
    output = redact(result.errors or result.data.decode(errors="replace"))
    return " ".join(output.split())[-_MAX_ERROR_LENGTH:]


def failure_reason(result: git.GitResult, timeout: float) -> str:
    if result.status == git.TIMED_OUT:
        return f"git did not finish in {timeout:g} s; a hook or a signing prompt may be waiting"
    output, error = result.errors, error_text(result)
    if "failed to sign" in output or "failed to write commit object" in output:
        summary = "git could not sign the commit"
    elif result.status == 1 and not result.data:  # git sends a hook's output to stderr.
        summary = "a git hook refused"
    else:
        summary = "git refused"
    return f"{summary}: {error}" if error else summary


def _drop_intent_to_add(edit: FileEdit) -> None:
    """Undo our `git add --intent-to-add`, which would break the user's `git stash`."""
    if edit.text and FILE_MARK not in edit.text and edit.without_ours(edit.text).strip():
        return
    has_intent_to_add = git.stored_text(edit.root, ":0", edit.name) == ""
    if has_intent_to_add and git.stored_text(edit.root, "HEAD", edit.name) is None:
        git.run(edit.root, "update-index", "--force-remove", "--", edit.name)
