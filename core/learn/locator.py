"""Which checkout a session ran in, though its folder may be gone or on another machine."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from ..config.schema import TranscriptSettings
from ..domain.project import (
    MAIN_BRANCHES,
    Checkout,
    Clone,
    CloneState,
    Origin,
    repository_name,
)
from ..domain.session import Session
from ..instructions.git import git_folder
from ..instructions.repository import side_branches
from ..projects import NOT_HERE, NoProject, followed, locate, shared_folders
from ..text.remotes import remote_identity

_WORKTREES = re.compile(r"(?i)(?P<name>.*?)[._-]*worktrees?")  # `worktrees`, `shop.worktrees`
# These hold worktrees too, but only if they are on this machine: containers use the same names.
_WORKSPACES = ("workspaces", "wt", "trees")
# Many repositories have these, so they do not show which one a session ran in.
_COMMON_BRANCHES = {*MAIN_BRANCHES, "dev", "next", "staging", "production", "release", "test"}


def origin_of(session: Session) -> Origin:
    return Origin(session.cwd, session.cwd_hash, session.branch, remote_identity(session.remote))


class Locator:
    """It serves one scan, and looks at each folder once."""

    def __init__(
        self,
        settings: TranscriptSettings,
        clones: Sequence[Clone],
        remembered: Mapping[str, Checkout],
    ) -> None:
        """`remembered` are the checkouts that were seen earlier, some of which are gone by now."""
        self._remembered = dict(remembered)
        self._paths = {there: followed(here, remembered) for there, here in settings.paths.items()}
        self._clones = [clone for clone in clones if clone.state == CloneState.HERE]
        self._found: dict[str, Checkout | str] = {}  # or the reason why there is none

    def remember(self, checkout: Checkout) -> None:
        if not checkout.inferred:
            self._remembered[checkout.top] = checkout

    def folder(self, origin: Origin) -> str:
        """Some transcripts record only a hash of their folder."""
        if origin.folder or not origin.folder_hash:
            return origin.folder
        known = (*self._remembered, *self._paths)
        return next((top for top in known if _hash(top) == origin.folder_hash), "")

    def start(self, origin: Origin) -> Checkout:
        """The checkout that a session began in. Raises `NoProject`."""
        folder = self.folder(origin)
        if self._mapping(folder):
            return self.checkout(folder)
        by_remote = [clone for clone in self._clones if clone.identity == origin.remote != ""]
        try:
            checkout = self.checkout(folder)
        except NoProject as reason:
            if by_remote:
                return _inferred(by_remote[0], folder)
            if str(reason) == NOT_HERE and (guess := self._deleted_worktree(origin, folder)):
                return guess
            raise
        # Another machine can have another repository at the same path.
        is_other = by_remote and checkout.root not in (clone.path for clone in by_remote)
        is_known = any(clone.path == checkout.root for clone in self._clones)
        if is_other and (is_known or not git_folder(checkout.root)):
            return _inferred(by_remote[0], folder)
        return checkout

    def checkout(self, folder: str) -> Checkout:
        """The checkout that holds a folder, as a session names it. Raises `NoProject`."""
        if folder not in self._found:
            try:
                self._found[folder] = self._locate(folder)
            except NoProject as reason:
                self._found[folder] = str(reason)
        if isinstance(found := self._found[folder], str):
            raise NoProject(found)
        return found

    def here(self, folder: str) -> str:
        """The folder on this machine, for one that a session names."""
        there = self._mapping(folder)
        return f"{self._paths[there]}{folder[len(there) :]}" if there else folder

    def _locate(self, folder: str) -> Checkout:
        checkout = locate(self.here(folder), self._remembered)
        if not (there := self._mapping(folder)):
            return checkout
        here = Path(self._paths[there])
        # The top as the session spells it, since its commands and errors do too.
        top, local = PurePosixPath(folder[: len(there)]), Path(checkout.top)
        if local.is_relative_to(here):
            top /= local.relative_to(here)
        elif here.is_relative_to(local) and top.match(str(below := here.relative_to(local))):
            top = top.parents[len(below.parts) - 1]
        return Checkout(checkout.root, str(top), inferred=True)

    def _mapping(self, folder: str) -> str:
        """The longest key of `paths` that holds the folder. On Windows, case does not count."""
        spelt = str.lower if folder[1:2] == ":" else str
        keys = (key for key in self._paths if spelt(f"{folder}/").startswith(spelt(f"{key}/")))
        return max(keys, key=len, default="")

    def _deleted_worktree(self, origin: Origin, folder: str) -> Checkout | None:
        """For one that no scan ever saw: the only project that its path, or its branch, names."""
        clones = [clone for clone in self._clones if not _has_other_remote(clone, origin)]
        names = set(_names_in(Path(folder)))
        by_path = [c for c in clones if c.identity and repository_name(c.path) in names]
        by_path = by_path or list(self._beside_its_worktrees(Path(folder), clones))
        by_branch = [clone for clone in clones if self._has_branch(clone, origin.branch)]
        both = [clone for clone in by_path if clone in by_branch]
        found = both or by_path or by_branch
        return _inferred(found[0], folder) if len({c.project for c in found}) == 1 else None

    def _beside_its_worktrees(self, folder: Path, clones: Iterable[Clone]) -> Iterator[Clone]:
        """`shop/fix` was a worktree, if `shop/` is named for a project and has others."""
        for clone in clones:
            homes = self._worktree_homes.get(clone.path, ())
            if any(home in homes for home in folder.parents):
                yield clone

    @cached_property
    def _worktree_homes(self) -> dict[Path, set[Path]]:
        homes, shared = defaultdict(set), shared_folders()
        for top, checkout in self._remembered.items():
            home = Path(top).parent
            is_worktree = Path(top) != checkout.root or checkout.root.name in MAIN_BRANCHES
            if is_worktree and home.name == repository_name(checkout.root) and home not in shared:
                homes[checkout.root].add(home)
        return homes

    def _has_branch(self, clone: Clone, branch: str) -> bool:
        return bool(branch) and branch not in _COMMON_BRANCHES and branch in self._branches[clone]

    @cached_property
    def _branches(self) -> dict[Clone, set[str]]:
        return {clone: side_branches(clone.path) for clone in self._clones}


def _hash(folder: str) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()


def _has_other_remote(clone: Clone, origin: Origin) -> bool:
    return bool(origin.remote) and clone.identity != origin.remote


def _names_in(folder: Path) -> Iterator[str]:
    """`shop` for `shop.worktrees/fix`, `worktrees/shop/fix` and `worktrees/9a6a/shop`."""
    for parent in folder.parents:
        found = _WORKTREES.fullmatch(parent.name)
        with suppress(OSError):
            if found and found["name"]:
                yield found["name"]
            elif found or (parent.name in _WORKSPACES and parent.parents[1:] and parent.is_dir()):
                yield from folder.relative_to(parent).parts[:2]


def _inferred(clone: Clone, folder: str) -> Checkout:
    """The session may have begun in a subfolder. If so, the clone has that subfolder too."""
    path = PurePosixPath(folder)
    with suppress(OSError, ValueError):
        for top in reversed(path.parents[:-1]):
            below = path.relative_to(top)
            if below.parts != (clone.path.name,) and (clone.path / below).is_dir():
                return Checkout(clone.path, str(top), inferred=True)
    return Checkout(clone.path, folder, inferred=True)
