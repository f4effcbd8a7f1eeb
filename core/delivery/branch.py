"""The branch that carries signs: where it starts, committing to it, and pushing it."""

import re
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from ..agents.loading import AGENTS_MD, read_or_empty
from ..domain.duplicates import normalised
from ..domain.errors import UserError
from ..domain.session import AgentId
from ..domain.sign import Sign
from ..instructions import changes, git, targets
from ..instructions.changes import Change
from ..instructions.commits import commit_of, error_text, holds, regenerated_by_hook
from ..instructions.outline import FILE_MARK
from ..instructions.signs import marked_signs
from . import hooks, merging, trees
from .errors import DeliveryError, Refused, RemoteMoved, WordedOtherwise
from .merging import MergeConflict
from .remote import NETWORK_SECONDS, NO_PROMPTS, Remote

_NO_FORCE = re.compile(r"non-fast-forward|force.?push", re.IGNORECASE)


@dataclass(frozen=True)
class Edit:
    """What one commit is to do."""

    name: str  # The file, relative to the project.
    changes: Sequence[Change]
    message: str
    made: Collection[str] = ()  # The commits of earlier tries, which a hook may have reworded.


def _words(sign: Sign) -> str:
    return normalised(sign.solution.replace("_", " "))  # A formatter may turn `*` into `_`.


class SignBranch:
    """`tip` is the commit that the branch should be at. Only `save` and `push` move a ref."""

    def __init__(self, remote: Remote, scratch: Path, stop: Event, *, pushes: bool) -> None:
        self._remote, self._root = remote, remote.root
        self._scratch, self._stop, self._pushes = scratch, stop, pushes
        self._ref = f"refs/heads/{remote.branch}"
        # Where we last put the branch, and what the remote's copy was at that time.
        self._saved_ref = f"{git.OUR_REFS}/saved/{remote.branch}"
        self._seen_ref = f"{git.OUR_REFS}/seen/{remote.branch}"
        self.base = remote.base_commit()
        if not self.base:
            raise DeliveryError(f"the branch {remote.base or 'to merge into'} was not found")
        self.shared = remote.shared_commit() if pushes else ""
        self._local = git.resolve(self._root, self._ref)
        self._ended = ""  # The last commit of a pull request that is over.
        self._base_tree = trees.tree_of(self._root, self.base)
        self._merged_trees = {(self.base, ""): self._base_tree}
        self._conflicting: set[str] = set()
        self.tip = self._local or self.base
        # Once the remote has moved, our unpushed commits are made again on top of it.
        if pushes and not (self._is_ahead_of_shared() and self.has_changes()):
            self.tip = self.shared or self.base

    def leave_behind(self, ended: str) -> None:
        """Disregard the commits of a pull request that is over."""
        is_on_branch = self.shared and git.is_ancestor(self._root, ended, self.shared)
        if is_on_branch and not git.is_ancestor(self._root, ended, self.base):
            self._ended, self.tip = ended, self.shared

    def tree_if_merged(self, tip: str = "") -> str:
        """What the base would hold after a merge. With a conflict, what the branch holds."""
        key = tip or self.tip, self._ended
        if key not in self._merged_trees:
            self._merged_trees[key] = self._merged_tree(key[0])
        return self._merged_trees[key]

    def has_changes(self, tip: str = "") -> bool:
        return self.tree_if_merged(tip) != self._base_tree

    def is_in_conflict(self) -> bool:
        """People changed the same lines here and on the base, and only a person can choose."""
        return self.has_changes() and self.tip in self._conflicting

    def catch_up(self, names: Collection[str], *, may_rewrite: bool) -> None:
        """Take in the base's changes to the branch's files and to `names`, so none conflicts."""
        if not self.has_changes():
            self.tip = self.base
        elif self._ended:
            try:
                self.tip = merging.rebase(self._root, self.tip, self._ended, self.base, self._stop)
            except MergeConflict:
                cure = "open a pull request for them, or delete the branch"
                raise DeliveryError(
                    f"{self._remote.branch} has commits in conflict with the base; {cure}"
                ) from None
        else:
            with suppress(MergeConflict):  # `is_in_conflict` tells.
                self._take_in_base(names, may_rewrite=may_rewrite)

    def check_movable(self) -> None:
        """Raises if moving the branch would disturb a person's checkout or drop their commit."""
        root, name = self._root, self._remote.branch
        checkouts = git.run(root, "worktree", "list", "--porcelain").text
        if f"branch {self._ref}" in checkouts.split("\n"):
            raise DeliveryError(f"{name} is checked out; switch to another branch")
        is_ours = not self._pushes or self._local in ("", git.resolve(root, self._saved_ref))
        kept = (git.is_ancestor(root, self._local, other) for other in (self.shared, self.base))
        if not (is_ours or any(kept)):
            raise DeliveryError(
                f"{name} has a commit of yours; push it, or delete the local branch"
            )

    def commit(self, edit: Edit, agents: Collection[AgentId]) -> str:
        """Returns the commit that makes the edit. It may be an earlier one, or a teammate's."""
        root = self._root
        name = trees.real_name(root, self.tip, edit.name)
        wanted = changes.net_effect(edit.changes)
        before = trees.entry(root, self.tip, name)
        old = trees.read(root, before)
        found = marked_signs(old or "")
        if taken := {
            each
            for each, sign in wanted.items()
            if sign and each in found and _words(found[each]) != _words(sign)
            if commit_of(root, name, {each: sign}, self.tip) not in edit.made
        }:
            raise WordedOtherwise(taken)
        if holds(old, wanted):
            return commit_of(root, name, wanted, self.tip)
        self._check_file(name, old)
        path = root / edit.name
        with suppress(UserError):  # The checkout may not show the link that leads to this file.
            path = targets.resolve(root, name)
        new = changes.edited(root, path, old, edit.changes, agents=agents)
        file, message = trees.store(root, new, before), edit.message
        if hooks.installed(root, *hooks.COMMIT_HOOKS):
            with self._checkout() as scratch:
                file, message = hooks.before_commit(root, scratch, name, file, message, self._stop)
            if not holds(trees.read(root, file), wanted):
                raise Refused(regenerated_by_hook(name))
        tree = trees.with_files(root, self.tip, {name: file})
        self.tip = trees.commit(root, tree, [self.tip], message, self._stop)
        self.save()
        return self.tip

    def save(self, *, create: bool = False) -> None:
        """Point the local branch at the tip, unless someone has just moved it."""
        if not (create or self._local or self.tip != self.base):
            return
        updates = [
            f"update {self._ref} {self.tip} {self._local}",
            f"update {self._saved_ref} {self.tip}",
            f"update {self._seen_ref} {self.shared}" if self.shared else f"delete {self._seen_ref}",
        ]
        given = "".join(f"{update}\n" for update in updates)
        trees.output(self._root, "update-ref", "-m", "signkeeper", "--stdin", given=given)
        self._local = self.tip

    def push(self) -> str:
        """Push the tip, if the remote needs it. Returns what the remote printed."""
        is_live = self.shared and self.has_changes(self.shared)
        if self.tip == self.shared or not (is_live or self.has_changes()):
            return ""
        result = self._push()
        rewrites = self.shared and not git.is_ancestor(self._root, self.shared, self.tip)
        if not result.ok and rewrites and _NO_FORCE.search(result.errors):
            # The remote forbids rewriting, so keep the old commits as ancestors, without effect.
            self._merge(trees.tree_of(self._root, self.tip), self.shared, self.tip)
            result = self._push()
        if result.ok:
            self.shared = self.tip
            self._remote.record_pushed(self.tip)
            self.save()
            return result.errors
        if "(stale info)" in result.errors or "cannot lock ref" in result.errors:
            raise RemoteMoved(f"someone else pushed to {self._remote.branch} just then")
        lines = (line.removeprefix("remote:") for line in result.errors.splitlines())
        cause = "\n".join(line for line in lines if not line.startswith(("To ", "error: failed")))
        said = error_text(git.GitResult(result.status, errors=cause)) or "no reason was given"
        raise Refused(f"the push to {self._remote.name} was refused: {said}")

    def _merged_tree(self, tip: str) -> str:
        root = self._root
        fork = merging.fork_point(root, self.base, tip)
        start = self._ended if self._ended and git.is_ancestor(root, self._ended, tip) else fork
        try:
            settled_in = f"{fork}..{self.base}"
            return merging.merged_tree(root, start, tip, self.base, settled_in=settled_in)
        except MergeConflict:
            self._conflicting.add(tip)
            return trees.tree_of(root, tip)

    def _is_ahead_of_shared(self) -> bool:
        return bool(self._local) and git.resolve(self._root, self._seen_ref) == self.shared

    def _take_in_base(self, names: Collection[str], *, may_rewrite: bool) -> None:
        root, base, tip = self._root, self.base, self.tip
        fork = merging.fork_point(root, base, tip)
        files = map(git.literal, {*names, *trees.changed_files(root, fork, tip)})
        if not trees.output(root, "rev-list", "-1", f"{fork}..{base}", "--", *files):
            return
        commits = f"{base}..{tip}"
        authors = trees.output(root, "log", "--no-show-signature", "--format=%ae", commits).split()
        is_all_mine = {*authors} == {git.run(root, "config", "user.email").text}
        if may_rewrite and is_all_mine and not trees.output(root, "rev-list", "--merges", commits):
            with suppress(MergeConflict):  # A later commit may undo the one that conflicts.
                self.tip = merging.rebase(root, tip, fork, base, self._stop)
                return
        # Other people's commits are never rewritten.
        tree = merging.merged_tree(root, fork, tip, base, settled_in=f"{fork}..{base}")
        self._merge(tree, tip, base)

    def _merge(self, tree: str, *parents: str) -> None:
        message = f"Merge branch '{self._remote.base}' into {self._remote.branch}"
        self.tip = trees.commit(self._root, tree, parents, message, self._stop)

    def _check_file(self, name: str, old: str | None) -> None:
        """The card was drawn up from the checkout, whose files may differ from the base's."""
        root, base = self._root, self._remote.base
        if old is not None:
            if re.search("[\0\udc80-\udcff]", old):
                raise DeliveryError(f"{name} on {base} is not UTF-8; save it as UTF-8")
            return
        here = read_or_empty(root / name)
        if here.strip() and FILE_MARK not in here:
            raise DeliveryError(f"{base} has no {name}; get yours merged first")
        beside = Path(name).with_name(AGENTS_MD).as_posix()
        if trees.entry(root, self.tip, beside) and not (root / beside).exists():
            raise DeliveryError(f"a new {name} could hide the {beside} on {base}; pull that first")

    def _checkout(self) -> AbstractContextManager[Path]:
        root = self._root
        changed = trees.changed_files(root, merging.fork_point(root, self.base, self.tip), self.tip)
        # Hooks run the project's own scripts, and anyone who can push could have changed those.
        if code := next((name for name in changed if not name.lower().endswith(".md")), ""):
            raise DeliveryError(
                f"{self._remote.branch} also changes {code}, and git hooks are not run on "
                "unreviewed code; merge or close its pull request"
            )
        self.save(create=True)
        return hooks.checkout(root, self._remote.branch, self._scratch, self._stop)

    def _push(self) -> git.GitResult:
        """The lease makes git refuse if the remote holds a commit that we have not fetched."""
        root = self._root
        with self._checkout() if hooks.installed(root, "pre-push") else nullcontext(root) as folder:
            return git.run(
                folder,
                *("-c", f"core.hooksPath={hooks.folder(root)}", "push", "--no-follow-tags"),
                *("--recurse-submodules=no", f"--force-with-lease={self._ref}:{self.shared}"),
                *("--", self._remote.name, f"{self.tip}:{self._ref}"),
                timeout=NETWORK_SECONDS,
                stop=self._stop,
                variables=NO_PROMPTS,
            )
