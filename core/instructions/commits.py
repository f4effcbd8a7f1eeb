"""Commits our edit of one file, and nothing of anyone else's."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from ..domain.sign import Sign
from ..text.redact import redact
from . import editor, git
from .outline import FILE_MARK
from .signs import marked_signs, render

_COMPLAINT_LENGTH = 300


@dataclass(frozen=True)
class WriteResult:
    written: bool
    commit: str = ""
    branch: str = ""
    reason: str = ""  # Reads after "not committed, because" or "waiting, because".
    retry: bool = False
    warning: str = ""
    attempted: bool = False  # `git commit` ran, and made no commit.


@dataclass(frozen=True)
class Edit:
    """A file that already holds our changes."""

    root: Path
    name: str
    text: str | None
    wanted: dict[str, Sign | None]  # What each sign that we touched should be; None is gone.


def commit_edit(edit: Edit, message: str, timeout: float, stop: Event | None) -> WriteResult:
    try:
        if done := _already_committed(edit):
            _catch_index_up(edit)
            return done
        if git.is_ignored(edit.root, edit.name):
            return _uncommitted(edit, f"git ignores {edit.name}", retry=False)
        if reason := git.cannot_commit(edit.root) or _foreign_work(edit):
            return _uncommitted(edit, reason)
        return _commit(edit, message, timeout, stop)
    finally:
        _drop_intent_to_add(edit)


def is_bare(text: str) -> bool:
    """Whether this is a file of our making with nothing left in it."""
    return text.strip() == FILE_MARK


def _words(sign: Sign) -> str:
    """A sign's text, without what a formatter might change."""
    return re.sub(r"[\s\\*_]", "", render(sign))


def _uncommitted(edit: Edit, reason: str, *, retry: bool = True) -> WriteResult:
    return WriteResult(
        written=True, branch=git.current_branch(edit.root), reason=reason, retry=retry
    )


def _already_committed(edit: Edit) -> WriteResult | None:
    """The receipt if HEAD has the signs as the file has them: a crash or a person got there."""
    if not git.run(edit.root, "rev-parse", "--git-dir").ok:
        return None
    in_file = marked_signs(edit.text or "")
    in_head = marked_signs(git.stored_text(edit.root, "HEAD", edit.name) or "")
    if any(in_file.get(one) != in_head.get(one) for one in edit.wanted):
        return None
    added = [one for one, sign in edit.wanted.items() if sign]
    if added and not any(one in in_file for one in added):
        return _gone_from_file(edit, added)
    if not added and any(one in in_file for one in edit.wanted):
        return _uncommitted(edit, f"the sign was put back into {edit.name}", retry=False)
    commit = git.last_commit(edit.root, edit.name, list(edit.wanted))
    if not commit:
        return _uncommitted(edit, "no commit ever held the sign", retry=False)
    # A rewording keeps its mark, so the search by mark finds only the first wording.
    then = marked_signs(git.stored_text(edit.root, commit, edit.name) or "")
    if any(then.get(one) != in_head.get(one) for one in added):
        commit = git.last_commit(edit.root, edit.name, [])
    return WriteResult(written=True, commit=commit, branch=git.current_branch(edit.root))


def _catch_index_up(edit: Edit) -> None:
    """git moves the branch first. Killed then, it leaves an index that would undo our commit."""
    committed = git.stored_text(edit.root, "HEAD", edit.name)
    staged = git.stored_text(edit.root, ":0", edit.name)
    ours = {*edit.wanted}
    if staged != committed and _apart_from(ours, staged) == _apart_from(ours, committed):
        git.run(edit.root, "reset", "--quiet", "--", git.literal(edit.name))


def _gone_from_file(edit: Edit, sign_ids: list[str]) -> WriteResult:
    for branch in git.branches_with(edit.root, edit.name, sign_ids[-1]):
        if commit := git.last_commit(edit.root, edit.name, sign_ids, among=f"refs/heads/{branch}"):
            return WriteResult(written=True, commit=commit, branch=branch)
    if git.is_stashed(edit.root, edit.name, sign_ids[-1]):
        return _uncommitted(edit, "the sign is in your stash")
    return _uncommitted(edit, f"the sign is no longer in {edit.name}", retry=False)


def _foreign_work(edit: Edit) -> str:
    """What a commit of the whole file would take that is not ours, if anything."""
    committed = git.stored_text(edit.root, "HEAD", edit.name)
    staged = git.stored_text(edit.root, ":0", edit.name)
    in_file = marked_signs(edit.text or "")
    ours = {*edit.wanted, *(in_file.keys() - marked_signs(committed or "").keys())}
    theirs = _apart_from(ours, edit.text)
    if committed is None and theirs.strip():
        return f"{edit.name} holds text that was never committed; commit it yourself"
    if _apart_from(ours, staged) != _apart_from(ours, committed):
        return f"{edit.name} has staged changes; commit or unstage them"
    checked_out = git.stored_text(edit.root, "HEAD", edit.name, checked_out=True)
    originals = (_apart_from(ours, committed), _apart_from(ours, checked_out))
    edited = committed is not None and theirs not in originals
    reworded = any(
        sign and one in in_file and _words(sign) != _words(in_file[one])
        for one, sign in edit.wanted.items()
    )
    summary = git.run(edit.root, "diff", "--summary", "HEAD", "--", git.literal(edit.name)).text
    if edited or reworded or "mode change" in summary:
        return f"{edit.name} has other uncommitted changes; commit them, or take out only those"
    return ""


def _apart_from(sign_ids: set[str], text: str | None) -> str:
    text = editor.remove(text or "", *sign_ids)
    return "" if is_bare(text) else text


def _commit(edit: Edit, message: str, timeout: float, stop: Event | None) -> WriteResult:
    root, file = edit.root, git.literal(edit.name)
    before = git.head(root)
    staged = git.run(root, "diff", "--cached", "--name-only", "--no-renames", "-z").names
    if edit.text is not None and git.stored_text(root, ":0", edit.name) is None:
        git.run(root, "add", "--intent-to-add", "--", file)
    words = message.replace("\0", "").encode(errors="replace").decode()
    # Without `--cleanup`, a user's setting could strip a line that starts with `#12`.
    command = ("commit", "--only", "--quiet", "--cleanup=whitespace", "-m", words)
    outcome = git.run(root, *command, "--", file, timeout=timeout, stop=stop)
    # The status cannot tell: a post-commit hook may hang after the commit was made.
    made = git.head(root) != before and (outcome.ok or _already_committed(edit))
    if not made:
        return replace(_uncommitted(edit, _why_not(outcome, timeout)), attempted=True)
    commit = git.last_commit(root, edit.name, []) or git.head(root)
    listing = ("diff-tree", "--root", "--no-commit-id", "--name-only", "-r", "-z", commit)
    extra = [name for name in git.run(root, *listing).names if name != edit.name]
    # What a hook stages reaches the commit but not the index, which would then undo it.
    stale = [edit.name, *(name for name in extra if name not in staged)]
    git.run(root, "reset", "--quiet", "--", *map(git.literal, stale))
    warning = f"A git hook added other files to the commit: {', '.join(extra)}." if extra else ""
    return WriteResult(
        written=True, commit=commit, branch=git.current_branch(root), warning=warning
    )


def _why_not(outcome: git.Outcome, timeout: float) -> str:
    if outcome.status == git.TIMED_OUT:
        return f"git did not finish in {timeout:g} s; a hook or a signing prompt may be waiting"
    said = redact(outcome.errors or outcome.data.decode(errors="replace"))
    complaint = " ".join(said.split())[-_COMPLAINT_LENGTH:]
    if "failed to sign" in said or "failed to write commit object" in said:
        who = "git could not sign the commit"
    elif outcome.status == 1 and not outcome.data:  # git sends a hook's output to stderr.
        who = "a git hook refused"
    else:
        who = "git refused"
    return f"{who}: {complaint}" if complaint else who


def _drop_intent_to_add(edit: Edit) -> None:
    """Takes back our `add --intent-to-add`, which would break the user's `git stash`."""
    if edit.text and FILE_MARK not in edit.text and _apart_from({*edit.wanted}, edit.text).strip():
        return
    is_announced = git.stored_text(edit.root, ":0", edit.name) == ""
    if is_announced and git.stored_text(edit.root, "HEAD", edit.name) is None:
        git.run(edit.root, "update-index", "--force-remove", "--", edit.name)
